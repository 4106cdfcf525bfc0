"""Detect now and then, and track in between. The interval grows while the tracker is right, and falls if it isn't."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from rayflow.activity.kcf import SAME_COLOUR, Kcf
from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Boxes, Corners, grown, mask, overlaps, stacked

SHORTEST_SECONDS = 1.0
GROWTH = 4  # of the interval, when a detection bears the tracker out
SURE = 0.35  # the share of a box that must look as it did when it was detected. Hands may hide the rest.
SAME_TRACK, RIGHT = 0.3, 0.7  # overlaps of a tracked box with a detection
KEEPING = 0.5  # of the score that starts a track, which is enough to go on with one
CHANGE_CELLS, CHANGED = (64, 36), 0.004  # the share of a picture that a far hand covers
ARRIVED, ARRIVAL_SECONDS = 0.02, 5  # a still change of this share elsewhere may be a new thing, and waits no longer
EARLY_SECONDS = 0.1  # by which a sample may come before it is due


class Pace(NamedTuple):
    longest: float  # seconds between detections
    watchful: bool = False  # any change in the picture calls for one, since a hand may have come


class Tracked(NamedTuple):
    boxes: Boxes
    track: list[int]
    detected: bool


@dataclass
class _Track:
    number: int
    label: int
    score: float
    detected_at: Corners
    kcf: Kcf
    sureness: float = 1.0
    missed: bool = False  # by the last detection


class Follower:
    """Takes one recording's samples in order. `least` is the score that starts a track, for each label."""

    def __init__(self, detect: Callable[[Pixels], Boxes], least: NDArray[np.float32], pace: Pace) -> None:
        self._detect, self._least, self._pace = detect, least, pace
        self._tracks: list[_Track] = []
        self._numbers, self._interval, self._last = count(1), SHORTEST_SECONDS, -np.inf
        self._view = self._previous = np.zeros((*CHANGE_CELLS[::-1], 3), np.uint8)

    def __call__(self, offset: float, picture: Pixels) -> Tracked:
        for each in self._tracks:
            each.sureness = each.kcf.follow(picture)
        view = np.asarray(cv2.resize(picture, CHANGE_CELLS, interpolation=cv2.INTER_AREA), np.uint8)
        if detected := offset - self._last + EARLY_SECONDS >= self._patience(view):
            factor = GROWTH if self._renew(picture) else 1 / GROWTH
            self._interval = max(SHORTEST_SECONDS, min(self._interval * factor, self._pace.longest))
            self._last, self._view = offset, view
        self._previous = view
        boxes = Boxes(
            stacked([each.kcf.corners for each in self._tracks]).clip(0, 1),
            np.array([each.score for each in self._tracks], np.float32),
            np.array([each.label for each in self._tracks], np.int64),
        )
        return Tracked(boxes, [each.number for each in self._tracks], detected)

    def _patience(self, view: Pixels) -> float:
        """For how long after the last detection this picture can do without another."""
        changed, moving = (cv2.absdiff(view, each).max(axis=2) > SAME_COLOUR for each in (self._view, self._previous))
        waiting = self._pace.watchful or not self._tracks
        if (waiting and changed.mean() > CHANGED) or any(each.sureness < SURE for each in self._tracks):
            return SHORTEST_SECONDS
        known = stacked([box for each in self._tracks for box in (each.kcf.corners, each.detected_at)])
        put_down = changed & ~moving & ~mask(grown(known, 0.2), *changed.shape)
        return min(self._interval, ARRIVAL_SECONDS) if put_down.mean() > ARRIVED else self._interval

    def _renew(self, picture: Pixels) -> bool:
        """Start again from a detection, and say whether it held no surprise."""
        found, old = self._detect(picture), self._tracks
        found = found.where(found.score >= KEEPING * self._least[found.label])
        overlap = overlaps(found.corners, stacked([each.kcf.corners for each in old]))
        overlap *= found.label[:, None] == np.array([each.label for each in old])
        pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
        partner = {row: column for row, column in pairs if overlap[row, column] >= SAME_TRACK}
        self._tracks = [
            _Track(
                old[partner[row]].number if row in partner else next(self._numbers),
                label,
                score,
                box,
                Kcf(picture, box),
            )
            for row, (box, score, label) in enumerate(zip(*found, strict=True))
            if row in partner or score >= self._least[label]
        ]
        right = len(self._tracks) == len(partner) == len(old) and all(
            overlap[pair] >= RIGHT for pair in partner.items()
        )
        for number, each in enumerate(old):  # a hand on a thing can hide it from the detector
            stayed = each.sureness >= SURE and overlaps(each.kcf.corners[None], each.detected_at[None]) >= RIGHT
            if number not in partner.values() and stayed and not each.missed:
                each.missed = True
                self._tracks.append(each)
        return right
