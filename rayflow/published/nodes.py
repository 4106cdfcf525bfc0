"""A node of the graph, and the two published ways to score a frame against it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.float16]  # embeddings
Scores = NDArray[np.floating]
Similarities = Callable[[Frames, Frames], Scores]

UPPER, LOWER = 0.7, 0.4
VISITS = 20  # that represent a node


class EvenNode:
    """Ego-Topo: the mean similarity to 20 evenly chosen visits, which repeat while there are fewer."""

    MIDDLE_FRAMES = 8

    def __init__(self, similarities: Similarities) -> None:
        self.visits: list[Frames] = []
        self.sums: list[float] = []  # unused; see DiverseNode
        self._similarities = similarities

    def add(self, frames: Frames) -> None:
        first = max(0, (len(frames) - self.MIDDLE_FRAMES) // 2)
        self.visits.append(frames[first : first + self.MIDDLE_FRAMES])
        self.sums.append(0)

    def score(self, frames: Frames) -> Scores:
        chosen, repeats = np.unique(
            np.linspace(0, len(self.visits) - 1, VISITS).round().astype(int), return_counts=True
        )
        lengths = np.array([len(self.visits[visit]) for visit in chosen])
        return np.asarray(self._against(frames, chosen) @ np.repeat(repeats / lengths / VISITS, lengths))

    @staticmethod
    def over_window(scores: Scores) -> Scores:
        return np.asarray(scores.mean(-1))

    def _against(self, frames: Frames, visits: NDArray[np.intp]) -> Scores:
        return self._similarities(frames, np.concatenate([self.visits[visit] for visit in visits]))


class DiverseNode(EvenNode):
    """The thesis: the maximum or the median, over the 20 visits that are least like the others.

    Of its visit-by-visit matrix only each row's sum is ever used, so that is what is kept.
    """

    MIDDLE_FRAMES = 9

    def add(self, frames: Frames) -> None:
        super().add(frames)
        if earlier := self.visits[:-1]:
            scores = self._against(self.visits[-1], np.arange(len(earlier))).mean(0)
            row = [float(each.mean()) for each in np.split(scores, np.cumsum([len(visit) for visit in earlier])[:-1])]
            self.sums = [*np.add(self.sums[:-1], row).tolist(), sum(row)]

    def score(self, frames: Frames) -> Scores:
        scores = self._against(frames, np.argsort(self.sums, stable=True)[:VISITS])
        clear = (scores.max(1) > UPPER) & (scores.min(1) > (UPPER + LOWER) / 2)
        return np.where(clear, scores.max(1), np.median(scores, axis=1))

    @staticmethod
    def over_window(scores: Scores) -> Scores:
        return np.asarray(np.median(scores, axis=-1))
