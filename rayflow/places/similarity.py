"""How alike two views look as a whole. This finds the candidates; local features decide."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from rayflow.places.thresholds import LEAST_VARIANCE


def floats(vectors: NDArray[np.number], device: str) -> Tensor:
    return torch.from_numpy(vectors).to(device).float()


def unit(vectors: NDArray[np.number], device: str) -> Tensor:
    return normalize(floats(vectors, device), dim=-1)


class Likeness:
    """The cosine of two unit vectors' differences from the typical one, for these against any others."""

    def __init__(self, ones: Tensor, typical: Tensor) -> None:
        self._shared = float(typical @ typical) + LEAST_VARIANCE
        along = (ones @ typical)[:, None]
        spread = (1 + self._shared - 2 * along).sqrt()
        self._probes = torch.cat([(ones - typical) / spread, typical[None]])
        self._offsets = (self._shared - along) / spread

    def __call__(self, rows: NDArray[np.intp], others: Tensor, lengths: Tensor | float = 1) -> Tensor:
        """The others may have any lengths, which spares a pass over them."""
        index = torch.from_numpy(np.append(rows, len(self._offsets)))
        products = (self._probes[index] @ others.T).div_(lengths)
        return (products[:-1] + self._offsets[index[:-1]]) * (1 + self._shared - 2 * products[-1]).rsqrt_()
