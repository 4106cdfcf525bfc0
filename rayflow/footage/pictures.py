"""Make a frame small, upright, in its true proportions and in ordinary colours."""

import math

import av
import cv2
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter
from numpy.typing import NDArray

PATCH_PIXELS = 14  # the descriptor model sees a picture as squares of this side
PATCHES = 144  # per picture: 224 x 126 pixels at 16:9
SHORT_SIDE_PIXELS, CROP_PIXELS = 256, 224  # for the published methods, which see the middle square of a picture
LARGE_PIXELS = 768  # on the longer side, for the detector
WIDEST = 8  # of proportions
WHITE_NITS = 203  # of paper, in high dynamic range
KNEE = 0.75  # of white, above which highlights are squeezed
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)

Pixels = NDArray[np.uint8]  # RGB, with height, width and colour as the last axes


class Shaper:
    def __init__(self, stream: av.VideoStream | None = None, *, square: bool = False, side: int = 0) -> None:
        """With a `side`, the longer one is that, or the frame's if that is less."""
        self._stream, self._square, self._side, self._scaler = stream, square, side, VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        aspect = min(max(frame.width / frame.height * self._pixel_aspect(), 1 / WIDEST), WIDEST)
        if self._side:
            side = min(self._side, max(frame.width, frame.height))
            return self._upright(frame, *(round(side * min(1, ratio)) for ratio in (aspect, 1 / aspect)))
        if not self._square:  # about `PATCHES` whole patches
            across, down = (round(math.sqrt(PATCHES * ratio)) for ratio in (aspect, 1 / aspect))
            return self._upright(frame, across * PATCH_PIXELS, down * PATCH_PIXELS)
        pixels = self._upright(frame, *(round(SHORT_SIDE_PIXELS * max(1, ratio)) for ratio in (aspect, 1 / aspect)))
        top, left = ((side - CROP_PIXELS) // 2 for side in pixels.shape[:2])
        return pixels[top : top + CROP_PIXELS, left : left + CROP_PIXELS]

    def _pixel_aspect(self) -> float:
        stream = self._stream
        return float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1) if stream else 1

    def _upright(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        is_wide = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
        small = self._scaler.reformat(
            frame, width, height, "rgb48le" if is_wide else "rgb24", interpolation="AREA", threads=1
        ).to_ndarray()
        pixels = _ordinary(small, frame.color_trc) if is_wide else small.astype(np.uint8, copy=False)
        return np.rot90(pixels, round(frame.rotation / 90))


def to_grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY), np.uint8)


def _ordinary(wide: NDArray[np.generic], transfer: int) -> Pixels:
    """From high dynamic range (ITU-R BT.2100). Read as it is, it is pale and flat."""
    signal = wide.astype(np.float32) / 65535
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene * (scene @ BT2020_LUMA)[..., None] ** 0.2
    light = np.maximum(nits / WHITE_NITS @ BT2020_TO_BT709.T, 0)
    light = np.where(light < KNEE, light, 1 - (1 - KNEE) ** 2 / (np.maximum(light, KNEE) + 1 - 2 * KNEE))
    return np.asarray(255 * light ** (1 / 2.4) + 0.5, np.uint8)
