"""Tell a view of a place from a dark, covered or featureless one, which looks the same everywhere."""

import cv2
import numpy as np

from rayflow.footage.pictures import PATCH_PIXELS, Pixels, to_grey

LEAST_DETAIL = 0.9  # grey levels of contrast at the scale of objects
DETAILED_SHARE = 0.05  # of the picture's patches must have that much
LEAST_LIGHT = 20  # grey level that the brightest twentieth of the picture must reach
GRAIN_LEAK = 0.3  # how much of the finest contrast (sensor noise, cloth) shows up at the scale of objects


def is_dark(pixels: Pixels) -> bool:
    return bool(np.quantile(to_grey(pixels[::4, ::4]), 0.95) < LEAST_LIGHT)


def is_usable(pixels: Pixels) -> bool:
    if is_dark(pixels):
        return False
    grey = to_grey(pixels).astype(np.float32)
    soft, softer = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1.0, 2.5))
    contrast = np.abs(soft - softer) - GRAIN_LEAK * np.abs(grey - soft)
    by_patch = cv2.resize(contrast, None, fx=1 / PATCH_PIXELS, fy=1 / PATCH_PIXELS, interpolation=cv2.INTER_AREA)
    return bool(np.mean(by_patch >= LEAST_DETAIL) >= DETAILED_SHARE)
