"""How alike two views are."""

from torch import Tensor
from torch.nn.functional import normalize, pad

from rayflow.places.thresholds import NOISE_FLOOR


def unit(vectors: Tensor) -> Tensor:
    return normalize(vectors.float(), dim=-1)


def distinctive(vectors: Tensor, typical: Tensor) -> Tensor:
    """What sets each view apart from the typical one. The dot product of two results is their similarity, up to 1."""
    return normalize(pad(unit(vectors) - typical, (0, 1), value=NOISE_FLOOR), dim=-1)
