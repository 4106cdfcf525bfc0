"""Find things in a picture by their names, with OWL-ViT."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from torch import Tensor, nn

from rayflow.errors import ModelError
from rayflow.footage.pictures import Pixels
from rayflow.vision import torchvision  # noqa: F401
from rayflow.vision.boxes import Boxes
from rayflow.vision.inference import fastest_precision
from rayflow.vision.layers import linear

CLIP_MEAN, CLIP_DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


class Heads(nn.Module):
    """The small last layers, which are all that fine-tuning changes."""

    def __init__(self, model: Any, queries: Tensor) -> None:
        super().__init__()
        self.classes, self.boxes = deepcopy(model.class_head), deepcopy(model.box_head)
        self.queries = nn.Parameter(nn.functional.normalize(queries, dim=1), requires_grad=False)

    def forward(self, patches: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """Each patch's logit for each prompt, and its box. `bias` says where in the picture each patch is."""
        logits, _ = self.classes(patches, self.queries, None)
        centre, size = (self.boxes(patches) + bias).sigmoid().split(2, -1)
        return logits, torch.cat([centre - size / 2, centre + size / 2], -1)


class Detector:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        transformers.logging.disable_progress_bar()
        try:
            model: Any = transformers.OwlViTForObjectDetection.from_pretrained(folder, local_files_only=True)
            self._tokenizer = transformers.CLIPTokenizer.from_pretrained(folder, local_files_only=True)
        except Exception as error:  # a damaged file fails in safetensors, JSON or torch, which share no base
            raise ModelError(f"The detector in {folder} can't be loaded: {error}") from error
        self._model = model.to(device).requires_grad_(False)
        self._device, self._dtype = device, fastest_precision(device)
        if device == "cpu" and self._dtype == torch.bfloat16 and not torch.cpu.get_capabilities().get("amx_bf16"):
            transformers.AttentionInterface.register("by_head", _attend_by_head)
            model.owlvit.vision_model.config._attn_implementation = "by_head"
        self.bias: Tensor = model.box_bias
        for layer in model.owlvit.vision_model.to(self._dtype).encoder.modules():
            if isinstance(layer, nn.Linear):
                layer.forward = linear(layer.weight, layer.bias, self._dtype)  # type: ignore[assignment]

    def heads(self, prompts: Sequence[str]) -> Heads:
        clip = self._model.owlvit
        most = clip.config.text_config.max_position_embeddings
        words = self._tokenizer(list(prompts), padding=True, truncation=True, max_length=most, return_tensors="pt")
        return Heads(self._model, clip.text_projection(clip.text_model(**words.to(self._device)).pooler_output))

    def patches(self, picture: Pixels) -> Tensor:
        """A vector for each patch of the picture, which is squeezed into a square."""
        side, vision = self._model.config.vision_config.image_size, self._model.owlvit.vision_model
        way = cv2.INTER_AREA if picture.size > 3 * side**2 else cv2.INTER_CUBIC
        square = torch.from_numpy(cv2.resize(picture, (side, side), interpolation=way)).to(self._device)
        mean, deviation = torch.tensor([CLIP_MEAN, CLIP_DEVIATION], device=self._device) * 255
        pixels = ((square - mean) / deviation).permute(2, 0, 1)[None]
        tokens = vision.post_layernorm(vision(pixel_values=pixels.to(self._dtype))[0][0]).float()
        patches: Tensor = self._model.layer_norm(tokens[1:] * tokens[:1])
        return patches


@torch.no_grad()
def find(heads: Heads, patches: Tensor, bias: Tensor, least: float) -> Boxes:
    """The things with at least this score, for each prompt."""
    logits, corners = heads(patches, bias)
    scores = logits.sigmoid().cpu().numpy()
    patch, label = np.nonzero(scores >= least)
    return Boxes(corners.cpu().numpy()[patch].clip(0, 1), scores[patch, label], label).distinct()


def _attend_by_head(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, *__: object, scaling: float, **___: object
) -> tuple[Tensor, None]:
    """Of one picture. Without AMX, torch's own attention makes no use of bfloat16, and takes over twice as long."""
    heads = zip(query[0] * scaling, key[0], value[0], strict=True)
    return torch.stack([(asks @ keys.T).softmax(-1) @ values for asks, keys, values in heads], 1)[None], None
