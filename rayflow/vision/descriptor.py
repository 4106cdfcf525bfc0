"""Describe a picture by a short vector that is alike for views of the same place."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from rayflow.errors import ModelError
from rayflow.footage.pictures import Pixels
from rayflow.store.tables import VECTOR_LENGTH
from rayflow.vision import adapters
from rayflow.vision.inference import batches, fastest_precision, standardised
from rayflow.vision.weights import Weights

PROJECTED = 64  # numbers kept of each patch
ROOT_STEPS = 7
LEAST_AGREEMENT = 0.98


class Descriptor:
    """Second-order pooling of a model's patch vectors. It learns nothing, so stored vectors never go stale."""

    def __init__(
        self, weights: Weights, device: str, dtype: torch.dtype | None = None, *, pinned: bool = False
    ) -> None:
        self.device, self.dtype = torch.device(device), dtype or fastest_precision(device)
        self._adapter, self._pinned = adapters.load(weights, self.device, self.dtype), pinned
        if self.device.type != "cpu":
            self.check_against(Descriptor(weights, "cpu", torch.float32))

    def check_against(self, other: "Descriptor") -> None:
        """A device that computes wrongly would give a wrong map without any error."""
        blocks = np.random.default_rng(0).integers(0, 256, (2, 14, 28, 3), np.uint8).repeat(9, 1).repeat(8, 2)
        if not (cosine := (self(blocks) * other(blocks)).sum(1).min()) >= LEAST_AGREEMENT:
            raise ModelError(
                f"The model's results on {self.device} differ from the CPU's (cosine {cosine:.3f}). Try --gpus 0."
            )

    @torch.inference_mode()
    def __call__(self, pictures: Pixels) -> NDArray[np.float32]:
        """Unit vectors for a stack of pictures of one size."""
        patches = (self._adapter(standardised(batch)) for batch in batches(pictures, self.device, pinned=self._pinned))
        pooled = torch.cat([_pool(_shortened(each.float(), PROJECTED)) for each in patches])
        return normalize(_shortened(pooled, VECTOR_LENGTH), dim=1).cpu().numpy()


def _shortened(vectors: Tensor, length: int) -> Tensor:
    return vectors @ _projection(vectors.shape[-1], length, vectors.device)


@cache
def _projection(length: int, shorter: int, device: torch.device) -> Tensor:
    directions = np.random.RandomState(0).randn(length, shorter)  # NumPy promises that this stream never changes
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
    return root[:, rows, columns] * torch.where(rows == columns, 1, 2**0.5)
