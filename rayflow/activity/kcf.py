"""A kernelised correlation filter (Henriques et al., 2015), which OpenCV's main package lacks."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Corners, centres, sizes

CELLS = 60  # across the window that is searched
CONTEXT = 2.5  # the window's size, in boxes
FOCUS = 0.55  # the spread of what is learnt, in boxes. With all of the window, it holds on to a still background.
KERNEL_WIDTH, PEAK_CELLS, RIDGE = 0.5, 2.0, 1e-4
GAIN = 0.05  # of likeness, that a move must bring
SAME_COLOUR = 24  # levels of 255 by which a cell may differ from how it was detected
Cells = NDArray[np.float32]

_TAPER = np.outer(*[np.hanning(CELLS)] * 2).astype(np.float32)[..., None]
_SPREAD = np.exp(-(np.linspace(-CONTEXT / 2, CONTEXT / 2, CELLS, dtype=np.float32) ** 2) / (2 * FOCUS**2))
_FOCUS = np.outer(_SPREAD, _SPREAD)[..., None]
_SHIFTS = fft.fftfreq(CELLS, 1 / CELLS)
_PEAK = fft.rfft2(np.exp(-(_SHIFTS[:, None] ** 2 + _SHIFTS**2) / (2 * PEAK_CELLS**2)))
_BOX = (slice(round(CELLS * (1 - 1 / CONTEXT) / 2), round(CELLS * (1 + 1 / CONTEXT) / 2)),) * 2


class Kcf:
    """It learns from the detection alone. Learning as it went, it would drift, and stay sure while it did."""

    def __init__(self, picture: Pixels, corners: Corners) -> None:
        self.corners = corners
        self._look = self._window(picture)
        self._template = _features(self._look) * _FOCUS
        self._weights = _PEAK / (_kernel(self._template, self._template) + RIDGE)

    def follow(self, picture: Pixels) -> float:
        """Move the box, and return the share of it that still looks as it did."""
        was, unmoved = self.corners, self._likeness(picture)
        for _ in range(2 * (unmoved < 1 - GAIN)):  # the taper makes one step fall short
            response = fft.irfft2(self._weights * _kernel(_features(self._window(picture)), self._template))
            row, column = np.unravel_index(response.argmax(), response.shape)
            shift = np.array([_summit(response[row], int(column)), _summit(response[:, column], int(row))])
            if np.abs(shift).max() < 0.25:
                break
            self.corners = self.corners + np.tile(shift * CONTEXT / CELLS * sizes(self.corners), 2).astype(np.float32)
        if (moved := self._likeness(picture)) < unmoved + GAIN:  # hands that move over a thing pull at the filter
            self.corners = was
        return max(moved, unmoved)

    def _likeness(self, picture: Pixels) -> float:
        change = cv2.blur(
            self._window(picture) - self._look, (3, 3)
        )  # or a fine pattern would differ by a pixel's slip
        return float((np.abs(change[_BOX]).max(axis=2) < SAME_COLOUR).mean())

    def _window(self, picture: Pixels) -> Cells:
        pixels = picture.shape[1::-1]
        step = np.maximum(sizes(self.corners) * pixels * CONTEXT, 8) / (2 * CELLS)
        left, top = centres(self.corners) * pixels - step * (CELLS - 0.5) - 0.5
        into_picture = np.array([[step[0], 0, left], [0, step[1], top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(picture, into_picture, (2 * CELLS,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.GaussianBlur(fine, (5, 5), 0)[::2, ::2], np.float32)


def _features(window: Cells) -> Cells:
    """Colour, and the strength of edges across and down."""
    edges = [np.abs(each) for each in np.gradient(window.mean(axis=2))]
    features = np.dstack([window, *(3 * each for each in edges)]) / 255
    return np.asarray((features - features.mean(axis=(0, 1))) * _TAPER, np.float32)


def _kernel(one: Cells, other: Cells) -> NDArray[np.complex64]:
    """The spectrum of the Gaussian kernel of one with each shift of the other."""
    products = fft.irfft2((fft.rfft2(one, axes=(0, 1)) * fft.rfft2(other, axes=(0, 1)).conj()).sum(axis=2))
    distances = np.maximum((one**2).sum() + (other**2).sum() - 2 * products, 0) / one.size
    return np.asarray(fft.rfft2(np.exp(-distances / KERNEL_WIDTH**2)))


def _summit(line: Cells, peak: int) -> float:
    """The shift of the parabola through a peak and its neighbours."""
    before, at, after = line[peak - 1], line[peak], line[(peak + 1) % CELLS]
    return float(_SHIFTS[peak] + (after - before) / max(2 * (2 * at - before - after), 1e-9))
