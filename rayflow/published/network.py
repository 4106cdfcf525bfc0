"""The siamese network that says whether two frames show one place."""

import json
import re
from itertools import pairwise

import numpy as np
import safetensors.torch
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn

from rayflow.errors import ModelError
from rayflow.footage.pictures import Pixels
from rayflow.store.tables import EMBEDDING_LENGTH
from rayflow.vision import torchvision  # noqa: F401
from rayflow.vision.inference import batches, fastest_precision, standardised
from rayflow.vision.weights import Weights

WIDTHS = (2 * EMBEDDING_LENGTH, 512, 256, 128, 64, 2)
KIND = {"architecture": "rayflow-pair-network"}
# From timm's names for a ResNet's weights to those of transformers, which needs no torchvision.
RENAMED = {
    r"^conv1": "embedder.embedder.convolution",
    r"^bn1": "embedder.embedder.normalization",
    **{rf"^layer{n + 1}\.": f"encoder.stages.{n}.layers." for n in range(4)},
    **{rf"\.conv{n + 1}": f".layer.{n}.convolution" for n in range(2)},
    **{rf"\.bn{n + 1}": f".layer.{n}.normalization" for n in range(2)},
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


class PairNetwork(nn.Module):
    def __init__(self, device: str) -> None:
        super().__init__()
        resnet18 = transformers.ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])
        self.trunk = transformers.ResNetModel(resnet18)
        layers = [layer for widths in pairwise(WIDTHS) for layer in (nn.Linear(*widths), nn.ReLU())]
        self.head = nn.Sequential(*layers[:-1])
        self.device = torch.device(device)
        self._quick = torch.autocast(self.device.type, torch.bfloat16, fastest_precision(device) == torch.bfloat16)
        self.to(self.device).eval()  # in training too, where the batch norms keep ImageNet's statistics

    @classmethod
    def untrained(cls, resnet: Weights, device: str) -> "PairNetwork":
        network, state = cls(device), {}
        try:
            for name, tensor in safetensors.torch.load(resnet.files["model.safetensors"]).items():
                for old, new in RENAMED.items():
                    name = re.sub(old, new, name)
                if not name.startswith("fc."):
                    state[name] = tensor
            network.trunk.load_state_dict(state)
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(f"The model {resnet.name} is not a whole ResNet-18 in timm's layout.") from error
        return network

    @classmethod
    def load(cls, weights: Weights, device: str) -> "PairNetwork":
        network = cls(device)
        try:
            network.load_state_dict(safetensors.torch.load(weights.files["model.safetensors"]))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(f"The model {weights.name} is not a pair network. `rayflow train` makes one.") from error
        return network

    def files(self) -> dict[str, bytes]:
        return {
            "config.json": json.dumps(KIND).encode(),
            "model.safetensors": safetensors.torch.save(self.state_dict()),
        }

    def embed(self, pictures: Tensor) -> Tensor:
        with self._quick:
            embeddings: Tensor = self.trunk(standardised(pictures.to(self.device))).pooler_output
        return embeddings.flatten(1).float()

    @torch.no_grad()
    def describe(self, pictures: Pixels) -> NDArray[np.float32]:
        return torch.cat([self.embed(batch) for batch in batches(pictures, self.device)]).cpu().numpy()

    def forward(self, ones: Tensor, others: Tensor) -> Tensor:
        """Logits of different and same, for embeddings in pairs."""
        logits: Tensor = self.head(torch.cat([ones, others], dim=-1))
        return logits

    @torch.no_grad()
    def similarities(self, ones: NDArray[np.floating], others: NDArray[np.floating]) -> NDArray[np.float32]:
        """Of each with each. The first layer takes the halves apart, which spares most of the arithmetic."""
        first, halves = self.head[0], self.head[0].weight.split(EMBEDDING_LENGTH, dim=1)  # type: ignore[operator]
        one, other = (torch.tensor(each, dtype=torch.float32, device=self.device) for each in (ones, others))
        with self._quick:
            logits: Tensor = self.head[1:]((one @ halves[0].T + first.bias)[:, None] + other @ halves[1].T)
        return logits.float().softmax(-1)[..., 1].cpu().numpy()
