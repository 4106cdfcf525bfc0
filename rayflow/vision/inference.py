"""What every model needs in order to run on a CPU or a GPU."""

import os
from collections.abc import Iterator

import torch
from torch import Tensor

from rayflow.footage.pictures import Pixels

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
GPU_BATCH = 128
CPU_BATCH = 4  # pictures whose activations stay in the cache


def batches(pictures: Pixels, device: torch.device, *, pinned: bool = False) -> Iterator[Tensor]:
    """From pinned memory, a batch is copied to the GPU while it works on the last."""
    for batch in torch.from_numpy(pictures).split(CPU_BATCH if device.type == "cpu" else GPU_BATCH):
        yield (batch.pin_memory() if pinned else batch).to(device, non_blocking=pinned)


def standardised(pictures: Tensor) -> Tensor:
    """As models that were trained on ImageNet take them."""
    mean, deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION], device=pictures.device) * 255
    return torch.div(pictures - mean, deviation).permute(0, 3, 1, 2)


def fastest_precision(device: str) -> torch.dtype:
    """bfloat16 where the hardware computes in it. Where it is only emulated, it is slower than float32."""
    if os.environ.get("RAYFLOW_FLOAT32"):
        native = False
    elif device == "cpu":
        native = any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))
    else:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32
