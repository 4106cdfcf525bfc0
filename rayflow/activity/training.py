"""Train the detector's heads on labelled pictures. The rest of it stays as it is, so each picture is described once."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple, Self

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from rayflow.activity.finder import FAINT_SCORE
from rayflow.activity.precision import Judged
from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Boxes
from rayflow.vision.detector import Detector, Heads, find
from rayflow.vision.torchvision import ops

LIKELY_PATCHES, NEAR_PATCHES = 64, 4  # that are kept of a picture, and for each of its boxes
LEAST_STEPS, PASSES, BATCH = 150, 10, 8
RATE, QUERY_RATE = 2e-5, 2e-3
BOX_WEIGHT = 2


class Example(NamedTuple):
    """Only the patches that could be taken for something. Memory and time would go on the background."""

    patches: Tensor
    bias: Tensor
    truth: Boxes

    @classmethod
    def of(cls, detector: Detector, heads: Heads, picture: Pixels, truth: Boxes, *, unseen: bool = False) -> Self:
        """For a picture that is to be `unseen`, the truth must have no say in which patches are kept."""
        logits, corners = heads(patches := detector.patches(picture), detector.bias)
        near = ops.generalized_box_iou(torch.from_numpy(truth.corners), corners).topk(NEAR_PATCHES).indices.flatten()
        rows = slice(None) if unseen else torch.cat([logits.amax(1).topk(LIKELY_PATCHES).indices, near]).unique()
        return cls(patches[rows].half(), detector.bias[rows], truth)


def train(start: Heads, examples: Sequence[Example], pictures: int) -> Heads:
    """For as many steps as so many pictures call for, so that more varied copies don't also mean more training."""
    heads, steps = deepcopy(start).requires_grad_(True), max(LEAST_STEPS, PASSES * pictures // BATCH)
    layers = [*heads.classes.parameters(), *heads.boxes.parameters()]
    optimiser = torch.optim.Adam([{"params": layers, "lr": RATE}, {"params": [heads.queries], "lr": QUERY_RATE}])
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for batch in torch.randint(len(examples), (steps, BATCH), generator=torch.Generator().manual_seed(0)):
        optimiser.zero_grad()
        patches, bias, truths = zip(*(examples[each] for each in batch), strict=True)
        outputs = (
            each.split([len(one) for one in bias]) for each in heads(torch.cat(patches).float(), torch.cat(bias))
        )
        torch.stack([_loss(*each) for each in zip(*outputs, truths, strict=True)]).mean().backward()
        optimiser.step()
        schedule.step()
    return heads.requires_grad_(False)


def judge(heads: Heads, examples: Sequence[Example]) -> Judged:
    found = [find(heads, each.patches.float(), each.bias, FAINT_SCORE) for each in examples]
    return Judged.of(found, [each.truth for each in examples], len(heads.queries))


def _loss(logits: Tensor, corners: Tensor, truth: Boxes) -> Tensor:
    """As OWL-ViT was trained: each box is matched with one patch, and all other patches should find nothing."""
    wanted, label = torch.from_numpy(truth.corners), torch.from_numpy(truth.label)
    misfit = BOX_WEIGHT * (torch.cdist(corners, wanted, p=1) + 1 - ops.generalized_box_iou(corners, wanted))
    patch, box = linear_sum_assignment((misfit - logits[:, label].sigmoid()).detach())
    target = torch.zeros_like(logits)
    target[patch, label[box]] = 1
    loss: Tensor = ops.sigmoid_focal_loss(logits, target, 0.3, reduction="sum") + misfit[patch, box].sum()
    return loss / max(1, len(label))
