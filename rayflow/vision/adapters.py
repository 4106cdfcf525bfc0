"""An adapter for each kind of descriptor model. It turns standardised pictures into a vector for each patch."""

import json
from collections.abc import Callable

import safetensors.torch
import torch
from torch import Tensor

from rayflow.errors import ModelError
from rayflow.vision.dinov2 import Dinov2
from rayflow.vision.weights import Weights

Adapter = Callable[[Tensor], Tensor]
ADAPTERS = {"dinov2": Dinov2}  # by the `model_type` of a model's config.json


def load(weights: Weights, device: torch.device, dtype: torch.dtype) -> Adapter:
    try:
        config = json.loads(weights.files["config.json"])
        if (kind := config.get("model_type")) not in ADAPTERS:
            raise ValueError(f"the default method takes a model of type {' or '.join(ADAPTERS)}")
        state = safetensors.torch.load(weights.files["model.safetensors"])
        return ADAPTERS[kind](config, {name: each.to(device, torch.float32) for name, each in state.items()}, dtype)
    except KeyError as error:
        raise ModelError(f"The model {weights.name} is not whole: it lacks {error}.") from error
    except Exception as error:  # a damaged file fails in safetensors, JSON or torch, which share no base
        raise ModelError(f"The model {weights.name} can't be loaded: {error}") from error
