"""Describe a picture by a short vector that is alike for views of the same place."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from rayflow.footage.pictures import Pixels
from rayflow.vision import adapters
from rayflow.vision.inference import batches, fastest_precision, standardised
from rayflow.vision.weights import Weights

PROJECTED = 64  # numbers kept of each patch; their covariance's triangle is the 2080 of `VECTOR_LENGTH`
ROOT_STEPS = 7


class Descriptor:
    """Second-order pooling of a model's patch vectors. It learns nothing, so stored vectors never go stale."""

    def __init__(self, weights: Weights, device: str, dtype: torch.dtype | None = None) -> None:
        self.device, self.dtype = torch.device(device), dtype or fastest_precision(device)
        self._adapter = adapters.load(weights, self.device, self.dtype)

    @torch.inference_mode()
    def __call__(self, pictures: Pixels) -> NDArray[np.float32]:
        """Unit vectors for a stack of pictures of one size."""
        patches = (self._adapter(standardised(batch).to(self.dtype)) for batch in batches(pictures, self.device))
        vectors = [_pool(each.float() @ _projection(each.shape[-1], self.device)) for each in patches]
        return torch.cat(vectors).cpu().numpy()


@cache
def _projection(length: int, device: torch.device) -> Tensor:
    directions = np.random.RandomState(0).randn(length, PROJECTED)  # NumPy promises that this stream never changes
    return torch.from_numpy(np.linalg.qr(directions)[0]).float().to(device)


def _pool(patches: Tensor) -> Tensor:
    """The square root of the patches' covariance, by Newton-Schulz. The root stops one texture from dominating."""
    patches = normalize(patches, dim=-1)
    patches = patches - patches.mean(1, keepdim=True)
    patches = normalize(patches.flatten(1), dim=1).view_as(patches)
    identity = torch.eye(PROJECTED, device=patches.device)
    root, inverse = patches.mT @ patches, identity
    for _ in range(ROOT_STEPS):
        step = 1.5 * identity - 0.5 * inverse @ root
        root, inverse = root @ step, step @ inverse
    rows, columns = torch.triu_indices(PROJECTED, PROJECTED, device=patches.device)
    return normalize(root[:, rows, columns] * torch.where(rows == columns, 1, 2**0.5), dim=1)
