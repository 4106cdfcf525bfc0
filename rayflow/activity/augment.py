"""Vary a picture with its boxes, and search for how much."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Boxes, sizes
from rayflow.vision.torchvision import transforms, tv_tensors

SCALES = (0.8, 1.2)
RANGES = {"shear": (2, 4, 8, 16), "rotation": (2, 4, 8, 16), "shift": (8, 20, 50, 128)}
PROBABILITIES = (0.25, 0.5, 0.75, 1.0)
LEAST_LEFT = 0.3  # of a box's area, for it to stay labelled


class Augmentation(NamedTuple):
    """The defaults are the thesis's."""

    shear: float = 3  # degrees, either way
    rotation: float = 7
    shift: float = 20  # pixels, of a picture up to 768 long
    probability: float = 0.5  # of each change
    flip_and_scale: bool = True

    def __call__(self, picture: Pixels, truth: Boxes) -> tuple[Pixels, Boxes]:
        height, width = picture.shape[:2]
        changes = [
            *([transforms.RandomHorizontalFlip(1), _affine(scale=SCALES)] if self.flip_and_scale else []),
            _affine(shear=self.shear),
            _affine(degrees=self.rotation),
            _affine(translate=(min(1, self.shift / width), min(1, self.shift / height))),
        ]
        vary = transforms.Compose([transforms.RandomApply([each], self.probability) for each in changes])
        scale = np.array([width, height] * 2, np.float32)
        boxes = tv_tensors.BoundingBoxes(truth.corners * scale, format="XYXY", canvas_size=(height, width))
        image, boxes = vary(tv_tensors.Image(torch.from_numpy(picture).permute(2, 0, 1)), boxes)
        moved = truth._replace(corners=boxes.numpy() / scale)
        kept = sizes(moved.corners).prod(axis=1) >= LEAST_LEFT * sizes(truth.corners).prod(axis=1)
        return np.ascontiguousarray(image.permute(1, 2, 0).numpy()), moved.where(kept)


def search(merit: Callable[[Augmentation], float]) -> Augmentation:
    """Each range alone, always applied; and then, with all of them, the probability. The mildest wins a tie."""

    def alone(shear: float = 0, rotation: float = 0, shift: float = 0) -> float:
        return merit(Augmentation(shear, rotation, shift, probability=1, flip_and_scale=False))

    shear, rotation, shift = (max(values, key=lambda it: alone(**{name: it})) for name, values in RANGES.items())
    return max((Augmentation(shear, rotation, shift, each) for each in PROBABILITIES), key=merit)


def _affine(degrees: float = 0, **others: object) -> object:
    return transforms.RandomAffine(degrees, interpolation=transforms.InterpolationMode.BILINEAR, **others)
