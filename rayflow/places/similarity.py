"""How alike two views look as a whole. This finds the candidates; local features decide."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from rayflow.places.thresholds import LEAST_VARIANCE


def unit(vectors: NDArray[np.number], device: str) -> Tensor:
    return normalize(torch.from_numpy(vectors).to(device).float(), dim=-1)


def similarities(ones: Tensor, others: Tensor, typical: Tensor) -> Tensor:
    """For each pair of unit vectors, the cosine of their differences from the typical one."""
    shared = typical @ typical + LEAST_VARIANCE
    one, other = ones @ typical, others @ typical
    lengths = (1 - 2 * one + shared).sqrt()[:, None] * (1 - 2 * other + shared).sqrt()
    return (ones @ others.T - one[:, None] - other + shared) / lengths
