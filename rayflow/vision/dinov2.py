"""DINOv2, as far as its last layer's value vectors, which say more of a place than its output does.

Running it from its weights spares each actor the five seconds that transformers takes to load, and lets each norm's
and each branch's scale be folded into the layer beside it.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from rayflow.footage.pictures import PATCH_PIXELS
from rayflow.vision.layers import Layer, linear


class Dinov2:
    def __init__(self, config: Mapping[str, Any], state: Mapping[str, Tensor], dtype: torch.dtype) -> None:
        if config.get("use_swiglu_ffn") or config["hidden_act"] != "gelu" or config["patch_size"] != PATCH_PIXELS:
            raise ValueError("it is not built like DINOv2's small, base and large models")
        self._dtype, self._epsilon = dtype, config["layer_norm_eps"]
        weight, bias = _pair(state, "embeddings.patch_embeddings.projection")
        self._embed = linear(weight.permute(0, 2, 3, 1).flatten(1), bias, dtype)
        self._class_token, self._grid = state["embeddings.cls_token"][0], state["embeddings.position_embeddings"][0]
        self._positions = cache(self._stretched_positions)
        *names, last = (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"]))
        self._blocks = [_Block(state, name, config, dtype) for name in names]
        self._values = linear(*_after_norm(state, f"{last}.norm1", f"{last}.attention.attention.value"), dtype)

    def __call__(self, pictures: Tensor) -> Tensor:
        """A vector for each patch of each standardised picture."""
        pictures = pictures.permute(0, 2, 3, 1)
        count, down, across = len(pictures), pictures.shape[1] // PATCH_PIXELS, pictures.shape[2] // PATCH_PIXELS
        patches = pictures.to(self._dtype).reshape(count, down, PATCH_PIXELS, across, -1).transpose(2, 3)
        hidden = self._positions(down, across).repeat(count, 1, 1)
        hidden[:, 1:] += self._embed(patches.reshape(count * down * across, -1)).view(count, down * across, -1)
        for block in self._blocks:
            block(hidden)
        return self._values(_normed(hidden, self._epsilon)).view_as(hidden)[:, 1:]

    def _stretched_positions(self, down: int, across: int) -> Tensor:
        side = round((len(self._grid) - 1) ** 0.5)
        grid = functional.interpolate(self._grid[1:].T.reshape(1, -1, side, side), (down, across), mode="bicubic")
        return torch.cat([self._class_token + self._grid[0], grid[0].flatten(1).T]).to(self._dtype)


class _Block:
    def __init__(self, state: Mapping[str, Tensor], name: str, config: Mapping[str, Any], dtype: torch.dtype) -> None:
        def scaled(layer: str, scale: str) -> Layer:
            (weight, bias), factors = _pair(state, f"{name}.{layer}"), state[f"{name}.{scale}.lambda1"]
            return linear(weight * factors[:, None], bias * factors, dtype)

        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        parts = (f"{name}.attention.attention.{part}" for part in ("query", "key", "value"))
        weights, biases = zip(*(_after_norm(state, f"{name}.norm1", part) for part in parts), strict=True)
        self._into_heads = linear(torch.cat(weights), torch.cat(biases), dtype)
        self._out_of_heads = scaled("attention.output.dense", "layer_scale1")
        self._widen = linear(*_after_norm(state, f"{name}.norm2", f"{name}.mlp.fc1"), dtype, gelu=True)
        self._narrow = scaled("mlp.fc2", "layer_scale2")

    def __call__(self, hidden: Tensor) -> None:
        rows, by_head = hidden.flatten(0, 1), (*hidden.shape[:2], 3, self._heads, -1)
        query, key, value = self._into_heads(_normed(hidden, self._epsilon)).view(by_head).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value)
        rows += self._out_of_heads(mixed.transpose(1, 2).reshape_as(rows))
        rows += self._narrow(self._widen(_normed(hidden, self._epsilon)))


def _normed(hidden: Tensor, epsilon: float) -> Tensor:
    return functional.layer_norm(hidden.flatten(0, 1), hidden.shape[-1:], eps=epsilon)


def _pair(state: Mapping[str, Tensor], name: str) -> tuple[Tensor, Tensor]:
    return state[f"{name}.weight"], state[f"{name}.bias"]


def _after_norm(state: Mapping[str, Tensor], norm: str, layer: str) -> tuple[Tensor, Tensor]:
    (scale, shift), (weight, bias) = _pair(state, norm), _pair(state, layer)
    return weight * scale, bias + weight @ shift
