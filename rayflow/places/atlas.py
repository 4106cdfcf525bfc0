"""A growing set of places, each represented by a bounded number of diverse visits."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from rayflow.places.similarity import distinctive, unit
from rayflow.places.thresholds import CANDIDATES, MOST_EXEMPLARS, OVERLAP, ROOM_VARIANCE, SAME_PLACE


class Link(NamedTuple):
    visit: int
    exemplar: int
    similarity: float
    same_place: bool


@dataclass
class Place:
    visits: list[int]
    vectors: Tensor  # as stored, a row for each of `visits`
    matrix: Tensor  # their pairwise similarities


class Atlas:
    def __init__(self, typical: Tensor) -> None:
        self.places: list[Place] = []
        self._typical = typical
        self._centres = typical.new_zeros(64, len(typical) + 1)

    def looks(self) -> Tensor:
        """For each place, a vector by which to judge whether it belongs in a room with another."""
        looks = self._centres[: len(self.places)].clone()
        for number, place in enumerate(self.places):
            looks[number] = distinctive(place.vectors, self._typical, ROOM_VARIANCE).mean(0)
        return looks

    def found(self, visits: list[int], vectors: Tensor) -> int:
        """Make a new place of these visits, and return its number."""
        number = len(self.places)
        if number == len(self._centres):
            self._centres = torch.cat([self._centres, torch.zeros_like(self._centres)])
        self.places.append(Place([], vectors[:0], self._typical.new_zeros(0, 0)))
        self._admit(number, visits, vectors)
        return number

    def add(self, visits: list[int], vectors: Tensor) -> tuple[int, list[Link]]:
        """Put some visits to one spot into the place that they match, or a new one. Links are one a candidate."""
        views = distinctive(vectors, self._typical)
        nearness = self._centres[: len(self.places)] @ unit(views.mean(0))
        candidates = nearness.topk(min(CANDIDATES, len(self.places))).indices.tolist()
        matrices = {n: views @ distinctive(self.places[n].vectors, self._typical).T for n in candidates}
        scores = {n: float(matrix.mean()) for n, matrix in matrices.items()}
        home = max((n for n in candidates if scores[n] >= SAME_PLACE), key=scores.__getitem__, default=None)

        links = []
        for number, matrix in matrices.items():
            row, column = divmod(int(matrix.argmax()), matrix.shape[1])
            if (best := float(matrix[row, column])) >= OVERLAP:
                links.append(Link(visits[row], self.places[number].visits[column], best, number == home))
        if home is None:
            return self.found(visits, vectors), links
        # "Least like the others" would select the mistakes, so only visits that match on their own may stand for it.
        verified = (matrices[home].mean(1) >= SAME_PLACE).nonzero()[:, 0]
        self._admit(home, [visits[row] for row in verified.tolist()], vectors[verified])
        return home, links

    def _admit(self, number: int, visits: list[int], vectors: Tensor) -> None:
        """Extend the place's matrix by these visits, and keep the ones with the lowest mean similarity to the rest."""
        place = self.places[number]
        visits, vectors, old = place.visits + visits, torch.cat([place.vectors, vectors]), len(place.visits)
        views = distinctive(vectors, self._typical)
        rows = views[old:] @ views.T
        matrix = torch.cat([torch.cat([place.matrix, rows[:, :old].T], dim=1), rows])
        keep = matrix.mean(1).argsort(stable=True)[:MOST_EXEMPLARS].sort().values
        self.places[number] = Place([visits[row] for row in keep.tolist()], vectors[keep], matrix[keep][:, keep])
        self._centres[number] = unit(views[keep].mean(0))
