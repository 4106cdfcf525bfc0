"""Where hands were at work: their boxes summed over 12 seconds, thresholded by ISODATA and cleared of small regions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rayflow.activity.motion import FULL_VIEW, Homography, carried
from rayflow.activity.sightings import HAND, Sighting
from rayflow.vision.boxes import Corners, bounding, centres, stacked

WINDOW_SECONDS = 12
VIEW_CELLS = 96  # across a picture. The canvas is three pictures wide, with the window's first in the middle.
LEAST_SECONDS = 1.5  # a hand that was seen once is passing, or was never there
LEAST_AREA = 0.002  # of a picture


class Window(NamedTuple):
    """Samples between which the head's motion is known. Regions are placed as in the first."""

    sightings: Sequence[Sighting]
    to_first: Sequence[Homography]


class Projection(NamedTuple):
    regions: Corners
    member: list[NDArray[np.int64]]  # for each hand of each sample, its region; or -1


def windows(sightings: Sequence[Sighting]) -> Iterator[Window]:
    first, to_first = 0, [np.eye(3)]
    for number, each in enumerate(sightings[1:], 1):
        turn = None if each.motion is None else to_first[-1] @ each.motion
        astray = turn is None or np.abs(centres(bounding(carried(FULL_VIEW, turn))) - 0.5).max() > 1
        if turn is None or astray or each.start - sightings[first].start > WINDOW_SECONDS - 0.01:
            yield Window(sightings[first:number], to_first)
            first, to_first = number, [np.eye(3)]
        else:
            to_first.append(turn / turn[2, 2])
    if sightings:
        yield Window(sightings[first:], to_first)


def project(window: Window) -> Projection:
    """Each blob has its own threshold, or long work at a keyboard would drown three seconds at a tap."""
    hands = [[_cells(quad) for quad in carried(each.of(HAND), turn)] for each, turn in zip(*window, strict=True)]
    if not any(hands):
        return Projection(stacked([]), [np.zeros(0, np.int64)] * len(hands))
    seconds = np.zeros((3 * VIEW_CELLS,) * 2)
    for each, own in zip(window.sightings, hands, strict=True):
        seconds += np.any(own, axis=0) * (each.end - each.start)
    blobs, kept = ndimage.label(seconds >= LEAST_SECONDS)[0], np.zeros(seconds.shape, bool)
    for number, around in enumerate(ndimage.find_objects(blobs), 1):
        blob = blobs[around] == number
        kept[around] |= blob & (seconds[around] >= isodata(seconds[around][blob]) / 2)
    parts = ndimage.label(kept)[0]
    is_large = np.bincount(parts.ravel()) >= LEAST_AREA * VIEW_CELLS**2
    parts = ndimage.label(kept & is_large[parts])[0]
    regions = [[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(parts)]
    member = [
        np.array([np.bincount(parts[cells & (parts > 0)], minlength=1).argmax() - 1 for cells in own], np.int64)
        for own in hands
    ]
    return Projection(stacked(np.array(regions) / VIEW_CELLS - 1), member)


def isodata(values: NDArray[np.float64]) -> float:
    """The level that lies midway between the means of the values on either side of it."""
    level, last = float(values.mean()), None
    while level != last and (above := values > level).any() and not above.all():
        level, last = float(values[above].mean() + values[~above].mean()) / 2, level
    return level


def _cells(quad: NDArray[np.float32]) -> NDArray[np.bool_]:
    canvas = np.zeros((3 * VIEW_CELLS,) * 2, np.uint8)
    cv2.fillConvexPoly(canvas, ((quad + 1) * VIEW_CELLS).round().astype(np.int32), 1)
    return canvas.view(bool)
