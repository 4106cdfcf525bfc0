"""Try each way of re-scoring on a site's own boxes, and keep the best only if it helps."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from rayflow.activity import context
from rayflow.activity.coco import LEAST_PICTURES, Labelled, read_coco
from rayflow.activity.context import Examples, Gists, Method
from rayflow.activity.finder import Finder, gist
from rayflow.activity.precision import Judged, Scores
from rayflow.activity.sitemodel import LEAST_SCORE, SiteModel, check_vacant
from rayflow.errors import ModelError
from rayflow.folders import Location
from rayflow.vision.boxes import Boxes

FOLDS = 5
LEAST_GAIN = 0.01  # of AP50, with a gain in most folds too


class Rescoring(TypedDict):
    pictures: int
    ap50: dict[str, float]  # on held-out pictures: `none`, and each method that the labels allow
    chosen: Method | None


def rescore(
    boxes: Location,
    output: Location,
    *,
    images: Location | None = None,
    detector: Location | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
) -> Rescoring:
    """Write a detector that re-scores by context if that helps. The COCO file's images may have a `scene`."""
    check_vacant(output)
    data, model = read_coco(Path(boxes), Path(images) if images else None), SiteModel.load(detector)
    if model.recipe.tuned and list(model.recipe.least) != data.labels:
        raise ModelError(f"{detector} was tuned for {', '.join(model.recipe.least)}. Give boxes of just those.")
    seen = set(model.recipe.learnt_from)  # its scores on those are too good to learn from
    data = data._replace(pictures=[each for each in data.pictures if not seen or each.fingerprint() not in seen])
    if len(data.pictures) < LEAST_PICTURES:
        raise ModelError(f"{detector} was trained on most of these. Give {LEAST_PICTURES} or more other pictures.")
    recipe = model.recipe.model_copy(update={"least": dict.fromkeys(data.labels, LEAST_SCORE), "context": None})
    finder = Finder(model._replace(recipe=recipe), model.base_folder(), data.labels)
    on_progress(f"Detecting in {len(data.pictures)} pictures")
    patches = (finder.detector.patches(each.pixels()) for each in data.pictures)
    found, gists = zip(*((finder.raw(each)[0], gist(each)) for each in patches), strict=True)
    on_progress("Comparing the methods")
    examples = _examples(data, found, np.array(gists))
    trials = _held_out(examples, found, fold := data.folds(FOLDS))
    plain = examples.judged

    def helps(trial: Judged) -> bool:
        wins = sum(trial.among(fold == each).ap50() > plain.among(fold == each).ap50() for each in range(FOLDS))
        return trial.ap50() >= plain.ap50() + LEAST_GAIN and wins > FOLDS / 2

    chosen = max((each for each in trials if helps(trials[each])), key=lambda each: trials[each].ap50(), default=None)
    arrays = {name: each for name, each in model.arrays.items() if not name.startswith("context.")}
    arrays |= {f"context.{name}": each for name, each in context.fit(chosen, examples).items()} if chosen else {}
    least = dict(zip(data.labels, (trials[chosen] if chosen else plain).thresholds(LEAST_SCORE), strict=True))
    SiteModel(recipe.model_copy(update={"least": least, "context": chosen}), arrays).save(output)
    scores = {"none": plain.ap50()} | {str(method): trial.ap50() for method, trial in trials.items()}
    return Rescoring(pictures=len(found), ap50={name: round(each, 3) for name, each in scores.items()}, chosen=chosen)


def _examples(data: Labelled, found: Sequence[Boxes], gists: Gists) -> Examples:
    def video(number: int) -> object:
        return (number,) if data.pictures[number].video is None else data.pictures[number].video

    judged = Judged.of(found, [each.truth for each in data.pictures], len(data.labels))
    sequences = [np.array(list(rows)) for _, rows in groupby(range(len(found)), video)]
    return Examples(judged, gists, np.array([each.scene or "" for each in data.pictures]), sequences)


def _held_out(examples: Examples, found: Sequence[Boxes], fold: NDArray[np.intp]) -> dict[Method, Judged]:
    """Each picture is re-scored by what was learnt from the other folds, its scene included."""
    has_scenes = all(len(set(examples.scenes[fold != each]) - {""}) > 1 for each in range(FOLDS))
    methods: list[Method] = ["shift", "svr", "lstm"] if has_scenes else ["lstm"]
    trials = {}
    for method in methods:
        scores: dict[int, Scores] = {}
        for each in range(FOLDS):
            seen = [rows[fold[rows] != each] for rows in examples.sequences]
            arrays = context.fit(method, examples._replace(sequences=[rows for rows in seen if len(rows)]))
            for unseen in filter(len, (rows[fold[rows] == each] for rows in examples.sequences)):
                again = context.rescorer(method, arrays)
                scores |= {row: again(found[row], examples.gists[row]) for row in unseen}
        trials[method] = examples.judged._replace(score=np.concatenate([scores[row] for row in range(len(found))]))
    return trials
