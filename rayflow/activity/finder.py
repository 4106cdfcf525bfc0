"""The detector, with a site's own heads and re-scoring."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rayflow.activity.context import Rescorer, rescorer
from rayflow.activity.sightings import BODY
from rayflow.activity.sitemodel import LEAST_SCORE, SiteModel, prompt
from rayflow.activity.tracking import KEEPING
from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Boxes, overlaps, shares
from rayflow.vision.detector import Detector, find

SAME_THING = 0.7  # of a box
FAINT_SCORE = 0.01  # below which no context could make a detection count


class Finder:
    """`labels` begin with the site's own. Heads that were tuned for those forget the rest, so the rest keep theirs."""

    def __init__(self, model: SiteModel, folder: Path, labels: Sequence[str], device: str = "cpu") -> None:
        self._model, self.detector, self._own = model, Detector(folder, device), len(model.recipe.least)
        groups = [each for each in (labels[: self._own], labels[self._own :]) if each]
        self.heads = [self.detector.heads([prompt(label) for label in group]) for group in groups]
        if model.recipe.tuned:
            self.heads[0].load_state_dict({name: torch.from_numpy(it) for name, it in model.part("heads").items()})
        self._is_thing = ~np.isin(labels, BODY)
        self.least = np.array([model.recipe.least.get(label, LEAST_SCORE) for label in labels], np.float32)

    def for_sequence(self) -> Callable[[Pixels], Boxes]:
        """Re-scoring may remember the pictures so far."""
        method = self._model.recipe.context
        rescore: Rescorer | None = rescorer(method, self._model.part("context")) if method else None

        def detect(picture: Pixels) -> Boxes:
            own, *rest = self.raw(patches := self.detector.patches(picture))
            own = own._replace(score=rescore(own, gist(patches))) if rescore else own
            others = [each._replace(label=each.label + self._own) for each in rest]
            return self._without_echoes(Boxes._make(map(np.concatenate, zip(own, *others, strict=True))))

        return detect

    def _without_echoes(self, boxes: Boxes) -> Boxes:
        """The detector also takes a keyboard's row for a keyboard, and the whole of it, faintly, for a phone."""
        merit = boxes.score / self.least[boxes.label]
        boxes, merit = boxes.where(merit >= KEEPING), merit[merit >= KEEPING]
        is_thing, same_label = self._is_thing[boxes.label], boxes.label[:, None] == boxes.label
        part = same_label & (shares(boxes.corners, boxes.corners) >= SAME_THING)
        echoes = (part | (overlaps(boxes.corners, boxes.corners) >= SAME_THING)) & (merit[:, None] < merit)
        return boxes.where(~is_thing | ~(echoes & is_thing).any(axis=1))

    def raw(self, patches: Tensor) -> list[Boxes]:
        return [find(heads, patches, self.detector.bias, FAINT_SCORE) for heads in self.heads]


def gist(patches: Tensor) -> np.typing.NDArray[np.float32]:
    """A vector for the whole picture, at no extra cost."""
    return torch.nn.functional.normalize(patches.mean(0), dim=0).cpu().numpy()
