"""A place, represented by a bounded number of diverse visits, and how a visit finds the place that it belongs to."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayflow.places.thresholds import MOST_EXEMPLARS, PLACE_SIMILARITY, SAME_PLACE


class Link(NamedTuple):
    other: int  # an earlier visit
    similarity: float
    strength: float


def admit(exemplars: list[int], visit: int, vectors_of: Callable[[list[int]], NDArray[np.number]]) -> int | None:
    """Add a visit to a place's exemplars. If that makes too many, take out and return the one most like the rest."""
    exemplars.append(visit)
    if len(exemplars) <= MOST_EXEMPLARS:
        return None
    vectors = vectors_of(exemplars).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return exemplars.pop(int((vectors @ vectors.T).mean(1).argsort(stable=True)[-1]))


def same_place(links: Iterable[Link]) -> Link | None:
    """The link, if any, to the visit whose place this one joins.

    "Least like the others" would pick the mistakes as exemplars, so only a verified visit may join.
    """
    close = (link for link in links if link.strength >= SAME_PLACE and link.similarity >= PLACE_SIMILARITY)
    return max(close, key=lambda link: link.strength, default=None)


def spread(ranked: Iterable[int], place_of: Sequence[int], count: int, per_place: int) -> list[int]:
    """The first candidates of a ranking, with only a few of each place, so that its rivals are heard too."""
    chosen, taken = list[int](), Counter[int]()
    for candidate in ranked:
        taken[place_of[candidate]] += 1
        if taken[place_of[candidate]] <= per_place:
            chosen.append(candidate)
            if len(chosen) == count:
                break
    return chosen
