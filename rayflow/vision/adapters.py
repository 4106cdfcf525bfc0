"""An adapter for each kind of descriptor model. It turns standardised pictures into a vector for each patch."""

import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from torch import Tensor

from rayflow.errors import ModelError
from rayflow.vision.weights import Weights

Adapter = Callable[[Tensor], Tensor]


def dinov2(model: Any) -> Adapter:
    """The last layer's value vectors, which say more of a place than its output does."""
    if model.device.type == "cpu" and model.dtype == torch.bfloat16:
        model.set_attn_implementation("eager")  # the fused kernel is the slower one on so few patches

    def patches(pictures: Tensor) -> Tensor:
        hidden = model.embeddings(pictures)
        *layers, last = model.encoder.layer
        for layer in layers:
            hidden = layer(hidden)
        values: Tensor = last.attention.v_proj(last.norm1(hidden[:, 1:]))
        return values

    return patches


ADAPTERS = {"dinov2": dinov2}  # by the `model_type` of a model's config.json


def load(weights: Weights, device: torch.device, dtype: torch.dtype) -> Adapter:
    transformers.logging.disable_progress_bar()
    try:
        if (kind := json.loads(weights.files["config.json"]).get("model_type")) not in ADAPTERS:
            raise ValueError(f"the default method takes a model of type {' or '.join(ADAPTERS)}")
        with TemporaryDirectory() as folder:
            for name, content in weights.files.items():
                Path(folder, name).write_bytes(content)
            model, report = transformers.AutoModel.from_pretrained(
                folder, dtype=dtype, output_loading_info=True, trust_remote_code=False
            )
    except Exception as error:  # a damaged file fails in safetensors, JSON or torch, which share no base
        raise ModelError(f"The model {weights.name} can't be loaded: {error}") from error
    if report["missing_keys"]:  # transformers would fill these with random numbers
        raise ModelError(f"The model {weights.name} is not whole: {len(report['missing_keys'])} weights lack.")
    return ADAPTERS[kind](model.to(device))
