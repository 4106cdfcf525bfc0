"""Score detections against labelled boxes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rayflow.vision.boxes import Boxes, overlaps

HIT = 0.5  # the overlap at which a detection is right
RECALL_WEIGHT = 2  # a missed touch is worse than a false one
Scores = NDArray[np.floating]


class Judged(NamedTuple):
    """All the detections of some pictures. Re-scoring keeps their order within a picture and label, so hits stand."""

    picture: NDArray[np.intp]
    label: NDArray[np.int64]
    score: Scores
    overlap: Scores  # with the nearest labelled box
    hit: NDArray[np.bool_]
    truths: NDArray[np.intp]  # how many boxes each picture has of each label

    @classmethod
    def of(cls, found: Sequence[Boxes], truths: Sequence[Boxes], labels: int) -> Self:
        """Each picture's boxes come best first. A labelled box goes to the first that is on it."""
        nearest, hits = [], []
        for own, truth in zip(found, truths, strict=True):
            overlap = overlaps(own.corners, truth.corners) * (own.label[:, None] == truth.label)
            nearest.append(overlap.max(axis=1, initial=0))
            for row in overlap:
                hits.append(row.max(initial=0) >= HIT)
                if hits[-1]:
                    overlap[:, row.argmax()] = 0
        _, score, label = map(np.concatenate, zip(*found, strict=True))
        picture = np.repeat(np.arange(len(found)), [len(each.score) for each in found])
        counts = np.array([np.bincount(each.label, minlength=labels) for each in truths])
        return cls(picture, label, score, np.concatenate(nearest), np.array(hits, bool), counts)

    def among(self, pictures: NDArray[np.bool_]) -> Self:
        rows = pictures[self.picture]
        return type(self)._make([*(column[rows] for column in self[:-1]), self.truths * pictures[:, None]])

    def ap50(self) -> float:
        """The mean over the labels that have boxes."""
        counts = self.truths.sum(axis=0)
        each = [
            average_precision(self.score[self.label == n], self.hit[self.label == n], counts[n])
            for n in np.flatnonzero(counts)
        ]
        return float(np.mean(each)) if each else 0.0

    def thresholds(self, otherwise: float) -> list[float]:
        """For each label, the score that gives the best F2."""
        found = []
        for label, count in enumerate(self.truths.sum(axis=0)):
            order = np.flatnonzero(self.label == label)[np.argsort(-self.score[self.label == label], stable=True)]
            merit = self.hit[order].cumsum() / (RECALL_WEIGHT**2 * count + np.arange(1, len(order) + 1))
            found.append(float(self.score[order[merit.argmax() :][:2]].mean()) if merit.any() else otherwise)
        return found


def average_precision(score: Scores, hit: NDArray[np.bool_], truths: int) -> float:
    """The area under the envelope of precision against recall."""
    hit = hit[np.argsort(-score, stable=True)]
    precision = hit.cumsum() / np.arange(1, len(hit) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][hit].sum() / max(1, truths))
