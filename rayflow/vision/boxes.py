"""Boxes in a picture. Corners are left, top, right and bottom, as shares of its width and height."""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Corners = NDArray[np.float32]
SAME_OBJECT = 0.4  # the overlap above which two boxes of one label are one thing


class Boxes(NamedTuple):
    corners: Corners
    score: NDArray[np.float32]
    label: NDArray[np.int64]  # which of the detector's prompts

    def where(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> Self:
        return type(self)._make(column[rows] for column in self)

    def distinct(self) -> Self:
        """The best box of each thing, the best first."""
        sized = np.hstack([self.corners[:, :2], sizes(self.corners)]).tolist()
        kept = cv2.dnn.NMSBoxesBatched(sized, self.score.tolist(), self.label.tolist(), 0, SAME_OBJECT)
        return self.where(np.array(kept, np.int64))


def sizes(corners: Corners) -> Corners:
    return corners[..., 2:] - corners[..., :2]


def centres(corners: Corners) -> Corners:
    return (corners[..., :2] + corners[..., 2:]) / 2


def stacked(boxes: ArrayLike) -> Corners:
    """Even of none."""
    return np.array(boxes, np.float32).reshape(-1, 4)


def bounding(points: NDArray[np.float32]) -> Corners:
    """The box round each row's points."""
    return np.hstack([points.min(axis=1), points.max(axis=1)])


def overlaps(some: Corners, others: Corners) -> NDArray[np.float32]:
    """Of each with each: the intersection over the union."""
    both = _intersections(some, others)
    return np.asarray(both / (_areas(some)[:, None] + _areas(others) - both))


def shares(some: Corners, others: Corners) -> NDArray[np.float32]:
    """How much of each of some is in each of the others."""
    return _intersections(some, others) / _areas(some)[:, None]


def grown(corners: Corners, share: float) -> Corners:
    """By a share of their own size on each side."""
    margin = sizes(corners) * share
    return np.hstack([corners[:, :2] - margin, corners[:, 2:] + margin])


def mask(corners: Corners, height: int, width: int) -> NDArray[np.bool_]:
    """The pixels that any of the boxes has."""
    covered = np.zeros((height, width), bool)
    for left, top, right, bottom in (corners.clip(0, 1) * [width, height, width, height]).round().astype(int):
        covered[top:bottom, left:right] = True
    return covered


def _areas(corners: Corners) -> NDArray[np.float32]:
    return np.asarray(sizes(corners).prod(axis=-1).clip(1e-9))


def _intersections(some: Corners, others: Corners) -> NDArray[np.float32]:
    sides = np.minimum(some[:, None, 2:], others[:, 2:]) - np.maximum(some[:, None, :2], others[:, :2])
    return np.asarray(sides.clip(0).prod(axis=-1))
