"""Make a picture that shows a place, and not who was in it."""

from pathlib import Path

import cv2
import numpy as np

from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import grown, mask, sizes
from rayflow.vision.detector import Detector, find

SHOWN_PIXELS = 320  # on the longer side: someone too far off to be detected is then too small to be known
BLUR_CELLS = 10  # along that side
PROMPTS = ("a person", "a human face", "a human hand", "a human head")
LEAST_SCORE = 0.02  # far below what counts as a detection, since a needless blur costs little
LEAST_FOR_WHOLE = 0.05  # of a box as large as the picture. A person in view gives a faint one.
MARGIN = 0.1


class Blurrer:
    """With no detector, it blurs the whole picture."""

    def __init__(self, detector: Path | None) -> None:
        self._detector = Detector(detector) if detector else None
        self._heads = self._detector.heads(PROMPTS) if self._detector else None

    def __call__(self, picture: Pixels) -> Pixels:
        shown = _shrunk(picture, SHOWN_PIXELS)
        height, width = shown.shape[:2]
        blurred = np.asarray(
            cv2.resize(_shrunk(shown, BLUR_CELLS), (width, height), interpolation=cv2.INTER_CUBIC), np.uint8
        )
        if not self._detector or not self._heads:
            return blurred
        found = find(self._heads, self._detector.patches(picture), self._detector.bias, LEAST_SCORE)
        least = np.interp(sizes(found.corners).prod(axis=1), [0, 1], [LEAST_SCORE, LEAST_FOR_WHOLE])
        people = mask(grown(found.corners[found.score >= least], MARGIN), height, width)
        return np.where(people[..., None], blurred, shown)


def _shrunk(picture: Pixels, side: int) -> Pixels:
    size = [max(1, round(each * side / max(picture.shape))) for each in picture.shape[1::-1]]
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
