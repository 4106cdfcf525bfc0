"""Describe a picture by a short vector that is alike for views of the same place."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from rayflow.errors import ModelError
from rayflow.footage.decode import Pixels
from rayflow.vision.weights import Weights

PROJECTED = 64  # numbers kept of each patch; their covariance's triangle is the 2080 of `VECTOR_LENGTH`
ROOT_STEPS = 7
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
GPU_BATCH = 512
CPU_BATCH = 4  # pictures whose activations stay in the cache


class Descriptor:
    """Second-order pooling of a DINOv2's last value vectors. It learns nothing, so stored vectors never go stale."""

    def __init__(self, weights: Weights, device: str, dtype: torch.dtype | None = None) -> None:
        self.device, self.dtype = torch.device(device), dtype or fastest_precision(device)
        self._model = _load(weights, self.dtype).to(self.device)
        if device == "cpu" and self.dtype == torch.bfloat16:
            self._model.set_attn_implementation("eager")  # the fused kernel is the slower one on so few patches
        # NumPy promises that RandomState's stream never changes.
        directions = np.random.RandomState(0).randn(self._model.config.hidden_size, PROJECTED)
        self._projection = torch.from_numpy(np.linalg.qr(directions)[0]).float().to(self.device)
        self._mean, self._deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION], device=self.device) * 255

    @torch.inference_mode()
    def __call__(self, pictures: Pixels) -> NDArray[np.float32]:
        """Unit vectors for a stack of pictures of one size."""
        size = CPU_BATCH if self.device.type == "cpu" else GPU_BATCH
        batches = torch.from_numpy(pictures).to(self.device).split(size)
        return torch.cat([_pool(self._patches(batch)) for batch in batches]).cpu().numpy()

    def _patches(self, pictures: Tensor) -> Tensor:
        hidden = self._model.embeddings(((pictures - self._mean) / self._deviation).permute(0, 3, 1, 2).to(self.dtype))
        *layers, last = self._model.encoder.layer
        for layer in layers:
            hidden = layer(hidden)
        values: Tensor = last.attention.v_proj(last.norm1(hidden[:, 1:]))
        return values.float() @ self._projection


def fastest_precision(device: str) -> torch.dtype:
    """bfloat16 where the hardware computes in it. Where it is only emulated, it is slower than float32."""
    if device == "cpu":
        native = any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))
    else:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def _load(weights: Weights, dtype: torch.dtype) -> Any:
    transformers.logging.disable_progress_bar()
    try:
        with TemporaryDirectory() as folder:
            for name, content in weights.files.items():
                Path(folder, name).write_bytes(content)
            loaded: Any = transformers.Dinov2Model.from_pretrained(folder, dtype=dtype, output_loading_info=True)
    except Exception as error:  # a damaged file fails in safetensors, JSON or torch, which share no base
        raise ModelError(f"The model {weights.name} can't be loaded: {error}") from error
    model, report = loaded
    if report["missing_keys"]:  # transformers would fill these with random numbers
        raise ModelError(f"The model {weights.name} is not a whole DINOv2: {len(report['missing_keys'])} weights lack.")
    return model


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
