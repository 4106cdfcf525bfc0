"""Find things in a picture by their names, with OWL-ViT."""

from collections.abc import Sequence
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


class Detector:
    def __init__(self, folder: Path, prompts: Sequence[str], device: str = "cpu") -> None:
        transformers.logging.disable_progress_bar()
        try:
            model: Any = transformers.OwlViTForObjectDetection.from_pretrained(folder, local_files_only=True)
            self.tokenizer = transformers.CLIPTokenizer.from_pretrained(folder, local_files_only=True)
        except Exception as error:  # a damaged file fails in safetensors, JSON or torch, which share no base
            raise ModelError(f"The detector in {folder} can't be loaded: {error}") from error
        self.model = model.to(device).requires_grad_(False)
        self.device, self.dtype = device, fastest_precision(device)
        self.side: int = self.model.config.vision_config.image_size
        words = self.tokenizer(list(prompts), padding=True, truncation=True, return_tensors="pt").to(device)
        clip = self.model.owlvit
        self.queries: Tensor = clip.text_projection(clip.text_model(**words).pooler_output)
        for layer in clip.vision_model.to(self.dtype).encoder.modules():
            if isinstance(layer, nn.Linear):
                layer.forward = linear(layer.weight, layer.bias, self.dtype)  # type: ignore[assignment]

    @torch.inference_mode()
    def __call__(self, picture: Pixels, least: float) -> Boxes:
        """Every box with at least this score, for each prompt."""
        logits, corners = self.heads(self.patches(picture))
        scores = logits[0].sigmoid().cpu().numpy()
        patch, label = np.nonzero(scores >= least)
        return Boxes(corners[0].cpu().numpy()[patch].clip(0, 1), scores[patch, label], label).distinct()

    def patches(self, picture: Pixels) -> Tensor:
        """A vector for each patch of the picture, which is squeezed into a square."""
        shrinks = picture.size > 3 * self.side**2
        square = cv2.resize(picture, (self.side,) * 2, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
        mean, deviation = torch.tensor([CLIP_MEAN, CLIP_DEVIATION], device=self.device) * 255
        pixels = ((torch.from_numpy(square).to(self.device) - mean) / deviation).permute(2, 0, 1)[None]
        vision = self.model.owlvit.vision_model
        tokens = vision.post_layernorm(vision(pixel_values=pixels.to(self.dtype))[0]).float()
        patches: Tensor = self.model.layer_norm(tokens[:, 1:] * tokens[:, :1])
        return patches

    def heads(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Each patch's logit for each prompt, and its box."""
        logits, _ = self.model.class_head(patches, self.queries[None], None)
        centre, size = (self.model.box_head(patches) + self.model.box_bias).sigmoid().split(2, -1)
        return logits, torch.cat([centre - size / 2, centre + size / 2], -1)
