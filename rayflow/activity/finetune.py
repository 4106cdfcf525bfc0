"""Fine-tune the detector on a site's own boxes, with and without augmentation."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from typing_extensions import TypedDict

from rayflow.activity import augment
from rayflow.activity.augment import Augmentation
from rayflow.activity.coco import Picture, read_coco
from rayflow.activity.sitemodel import LEAST_SCORE, Recipe, SiteModel, check_vacant, prompt
from rayflow.activity.training import Example, judge, train
from rayflow.folders import Location
from rayflow.vision.detector import Detector, Heads

FOLDS = 5  # one tests, one chooses, and the rest train
COPIES = 2  # varied, of each picture
MOST_SEARCHED = 100  # of the training pictures, in each of the search's 16 trials
MOST_HELD_OUT = 500  # pictures of each of the two folds; each takes a megabyte


class Tuning(TypedDict):
    pictures: dict[str, int]  # for training, validation and test
    augmentation: dict[str, float]
    ap50: dict[str, float]  # on the test pictures: `untrained`, `plain` and `augmented`
    chosen: str  # the best of those on the validation pictures


def finetune(
    boxes: Location,
    output: Location,
    *,
    images: Location | None = None,
    detector: Location | None = None,
    search: bool = True,
    fold: int = 0,
    on_progress: Callable[[str], None] = lambda _: None,
) -> Tuning:
    """Write a detector for the categories of a COCO file. `fold` says which fifth of it is held out for the test."""
    check_vacant(output)
    data, base = read_coco(Path(boxes), Path(images) if images else None), SiteModel.load(detector)
    model = Detector(base.base_folder())
    start, role = model.heads([prompt(each) for each in data.labels]), (data.folds(FOLDS) - fold) % FOLDS
    test, validation, training = (
        [data.pictures[row] for row in np.flatnonzero(role.clip(0, 2) == each)] for each in range(3)
    )
    on_progress(f"Describing {len(data.pictures)} pictures")
    tests, checks = (
        [Example.of(model, start, each.pixels(), each.truth, unseen=True) for each in _some(pictures, MOST_HELD_OUT)]
        for pictures in (test, validation)
    )

    def trained(pictures: Sequence[Picture], vary: Augmentation | None) -> Heads:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            originals = ((each.pixels(), each.truth) for each in pictures)
            shown = (vary(*each) for each in originals for _ in range(COPIES)) if vary else originals
            return train(start, [Example.of(model, start, *each) for each in shown], len(pictures))

    def merit(vary: Augmentation) -> float:
        found = judge(trained(_some(training, MOST_SEARCHED), vary), checks).ap50()
        on_progress(f"AP50 {found:.3f} with {vary}")
        return found

    best = augment.search(merit) if search else Augmentation()
    on_progress("Training")
    candidates = {"untrained": start, "plain": trained(training, None), "augmented": trained(training, best)}
    chosen = max(candidates, key=lambda name: judge(candidates[name], checks).ap50())
    least = dict(zip(data.labels, judge(candidates[chosen], checks).thresholds(LEAST_SCORE), strict=True))
    arrays = {f"heads.{name}": each.numpy() for name, each in candidates[chosen].state_dict().items()}
    seen = [each.fingerprint() for each in training if chosen != "untrained"]
    SiteModel(Recipe(base=base.recipe.base, least=least, tuned=True, learnt_from=seen), arrays).save(output)
    return Tuning(
        pictures={"training": len(training), "validation": len(checks), "test": len(tests)},
        augmentation={name: getattr(best, name) for name in (*augment.RANGES, "probability")},
        ap50={name: round(judge(heads, tests).ap50(), 3) for name, heads in candidates.items()},
        chosen=chosen,
    )


def _some(pictures: Sequence[Picture], most: int) -> Sequence[Picture]:
    return pictures[:: -(-len(pictures) // most)]
