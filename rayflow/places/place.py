"""A place, represented by a bounded number of diverse visits, and how a visit finds the place that it belongs to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayflow.places.thresholds import MOST_EXEMPLARS, PLACE_SIMILARITY, SAME_PLACE


class Link(NamedTuple):
    other: int  # an earlier visit
    similarity: float
    strength: float


class Place:
    def __init__(self) -> None:
        self.exemplars: list[int] = []
        self._matrix = np.zeros((0, 0), np.float32)

    def admit(self, visit: int, cosines: NDArray[np.float32]) -> int | None:
        """Extend the matrix by a visit's cosines with the exemplars. If it is full, return the least diverse one."""
        count = len(self.exemplars)
        matrix = np.ones((count + 1, count + 1), np.float32)
        matrix[:count, :count], matrix[count, :count], matrix[:count, count] = self._matrix, cosines, cosines
        self.exemplars.append(visit)
        self._matrix = matrix
        if count < MOST_EXEMPLARS:
            return None
        dullest = int(matrix.mean(1).argsort(stable=True)[-1])
        self._matrix = np.delete(np.delete(matrix, dullest, 0), dullest, 1)
        return self.exemplars.pop(dullest)


def same_place(links: Iterable[Link]) -> Link | None:
    """The link, if any, to the visit whose place this one joins.

    "Least like the others" would pick the mistakes as exemplars, so only a verified visit may join.
    """
    close = (link for link in links if link.strength >= SAME_PLACE and link.similarity >= PLACE_SIMILARITY)
    return max(close, key=lambda link: link.strength, default=None)


def spread(ranked: Iterable[int], place_of: Sequence[int], count: int, per_place: int) -> list[int]:
    """The first candidates of a ranking, with only a few of each place, so that its rivals are heard too."""
    chosen, taken = [], Counter[int]()
    for candidate in ranked:
        taken[place_of[candidate]] += 1
        if taken[place_of[candidate]] <= per_place:
            chosen.append(candidate)
    return chosen[:count]
