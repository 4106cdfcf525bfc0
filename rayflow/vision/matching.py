"""Find the nearest features of many pairs of pictures at once, on a GPU. The homographies are left to the CPU."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from rayflow.vision.features import BITS, MOST_FEATURES, Comparisons, Features, Nearest, verify

PAIRS_AT_ONCE = 1024


def verify_on(device: str, comparisons: Comparisons) -> list[list[float]]:
    """The same strengths as `verify_all`: the products are small whole numbers, which bfloat16 holds exactly."""
    pairs, strengths = [(one, other) for one, others in comparisons for other in others], list[float]()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for first in range(0, len(pairs), PAIRS_AT_ONCE):
            sides = zip(*pairs[first : first + PAIRS_AT_ONCE], strict=True)
            ones, others = (list(map(Features.unpack, side)) for side in sides)
            strengths += threads.map(verify, ones, others, _nearest(ones, others, device))
    found = iter(strengths)
    return [[next(found) for _ in others] for _, others in comparisons]


def _nearest(ones: list[Features], others: list[Features], device: str) -> list[Nearest]:
    one, other = _padded(ones, device), _padded(others, device)
    real = (one[:, :, :1] != 0) & (other[:, None, :, 0] != 0)
    agreement = (one @ other.mT).where(real, -BITS - 1)
    best, partner = agreement.max(2)
    rows = zip(*(each.cpu().numpy() for each in (partner, best.float(), agreement.amax(1).float())), strict=True)
    return [
        Nearest(partners[: len(view.signs)], bests[: len(view.signs)], theirs)
        for view, (partners, bests, theirs) in zip(ones, rows, strict=True)
    ]


def _padded(views: list[Features], device: str) -> Tensor:
    signs = np.zeros((len(views), MOST_FEATURES, BITS), np.int8)
    for row, view in zip(signs, views, strict=True):
        row[: len(view.signs)] = view.signs
    return torch.from_numpy(signs).to(device).bfloat16()
