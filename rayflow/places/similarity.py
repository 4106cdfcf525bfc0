"""How alike two views are."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rayflow.places.thresholds import LEAST_SHARED, PLACE_VARIANCE


def unit(vectors: Tensor) -> Tensor:
    return normalize(vectors.float(), dim=-1)


def distinctive(vectors: Tensor, typical: Tensor, expected_variance: float = PLACE_VARIANCE) -> Tensor:
    """What sets each view apart from the typical one. The dot product of two results is their similarity, up to 1."""
    variance = 1 - typical @ typical  # of unit vectors about their mean
    shared = (expected_variance - variance).clamp_min(LEAST_SHARED).sqrt()
    return normalize(torch.cat([unit(vectors) - typical, shared.expand(len(vectors), 1)], dim=1), dim=1)
