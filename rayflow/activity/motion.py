"""How the camera turned between two samples."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rayflow.footage.pictures import Pixels, to_grey
from rayflow.vision.boxes import Corners, mask

GREY_PIXELS = 384  # across
FEATURES, LEAST_CONTRAST, LEAST_INLIERS, TOLERANCE_PIXELS = 400, 0.01, 10, 3
DISTINCT = 0.8  # the distance to a feature's nearest, over that to its next
MOST_ZOOM = 3  # of area. More is a step through a door, or a wrong fit.
FULL_VIEW = np.array([[0, 0, 1, 1]], np.float32)
Homography = NDArray[np.float64]  # of positions as shares of the picture's width and height


class Motion:
    def __init__(self) -> None:
        self._sift = cv2.SIFT.create(FEATURES, contrastThreshold=LEAST_CONTRAST)
        self._last: tuple[NDArray[np.float32], Any] | None = None

    def __call__(self, picture: Pixels, moving: Corners) -> Homography | None:
        """From this picture to the last, by what lies outside the `moving` boxes. None if they share too little."""
        size = GREY_PIXELS, max(1, round(GREY_PIXELS * picture.shape[0] / picture.shape[1]))
        grey = cv2.resize(to_grey(picture), size, interpolation=cv2.INTER_AREA)
        points, features = self._sift.detectAndCompute(grey, (~mask(moving, *size[::-1])).view(np.uint8))
        now = (np.array([each.pt for each in points], np.float32), features) if len(points) > LEAST_INLIERS else None
        last, self._last = self._last, now
        if not now or not last:
            return None
        pairs = cv2.BFMatcher().knnMatch(now[1], last[1], 2)
        if len(matches := [best for best, other in pairs if best.distance < DISTINCT * other.distance]) < LEAST_INLIERS:
            return None
        here, there = now[0][[each.queryIdx for each in matches]], last[0][[each.trainIdx for each in matches]]
        found, inliers = cv2.findHomography(here, there, cv2.USAC_MAGSAC, TOLERANCE_PIXELS)
        if found is None or inliers.sum() < LEAST_INLIERS:
            return None
        turn = np.asarray(found, np.float64) * [*size, 1] / np.array([*size, 1])[:, None]
        return turn if 1 / MOST_ZOOM < cv2.contourArea(carried(FULL_VIEW, turn)[0], True) < MOST_ZOOM else None


def carried(corners: Corners, homography: Homography) -> NDArray[np.float32]:
    """Each box's four corners, in another picture."""
    points = corners[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) @ homography[:, :2].T + homography[:, 2]
    return np.asarray(points[..., :2] / np.maximum(points[..., 2:], 0.05), np.float32)
