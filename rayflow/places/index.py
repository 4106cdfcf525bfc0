"""Find the exemplars that look most like a visit, in a time that hardly depends on how many there are.

Exemplars are kept in cells of similar ones, and a search looks only in the nearest few. A full cell splits in two, so
nothing is trained. A cell's centre is worked out from its members, so an erased visit leaves nothing behind.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from rayflow.places.similarity import Likeness, floats, unit
from rayflow.places.thresholds import (
    ARCHIVE_VISITS,
    CELL_EXEMPLARS,
    RUN_VISITS,
    SEARCHED_CELLS,
    SEARCHED_RUNS,
    SHORTLIST,
    WALKED_TOGETHER,
)
from rayflow.places.walk import Numbers
from rayflow.store.parts import Parts
from rayflow.store.tables import EXEMPLARS, VECTOR_LENGTH, VECTORS, to_blobs, to_matrix

CENTRE_EXEMPLARS = 128  # of a cell, that are enough to place its centre
POWER_STEPS = 10


class Index:
    def __init__(self, exemplars: pa.Table, vectors: Parts, visits: int, device: str) -> None:
        self._device, self._count = device, 0
        self._slot, self._cell = np.full((2, visits), -1)  # of each visit
        self._vectors = np.empty((2 * len(exemplars), VECTOR_LENGTH), np.int8)  # takes memory only as it fills
        members, cell = (exemplars[name].to_numpy() for name in ("visit", "cell"))
        self._cell[members] = np.unique(cell, return_inverse=True)[1]
        for part in vectors:
            rows = self._cell[numbers := part["visit"].to_numpy()] >= 0
            self.keep(numbers[rows], to_matrix(part["vector"])[rows])
        self._first_new = visits
        self._lengths: dict[int, Tensor] = {}  # of the members of the cells that have been searched
        self._cells = [members[rows] for _, rows in _by_value(cell)]
        self._centres = torch.zeros(len(self._cells), VECTOR_LENGTH, device=device)
        for number, cell_members in enumerate(self._cells):
            self._fill(number, cell_members)

    def keep(self, visits: Numbers, vectors: NDArray[np.int8]) -> None:
        """Take the vectors of visits that may become exemplars."""
        first, self._count = self._count, self._count + len(visits)
        self._vectors = _with_room(self._vectors, self._count)
        self._slot, self._cell = (_with_room(each, visits.max(initial=0) + 1) for each in (self._slot, self._cell))
        self._vectors[first : self._count], self._slot[visits] = vectors, np.arange(first, self._count)

    def vectors(self, visits: Numbers | list[int]) -> NDArray[np.int8]:
        return np.asarray(self._vectors.take(self._slot[visits], 0))

    def nearest(self, visits: Numbers) -> list[dict[int, float]]:
        """For each of one recording's visits, the most similar exemplars in order, with their similarities."""
        new = unit(self.vectors(visits), self._device)
        sizes = torch.tensor([len(cell) for cell in self._cells], dtype=torch.float32, device=self._device)
        # Mostly the recording's own, so that other buildings don't change what counts as alike in this one.
        archive = (new.sum(0) + sizes @ self._centres) / (len(new) + sizes.sum())
        likeness = Likeness(new, (new.sum(0) + ARCHIVE_VISITS * archive) / (len(new) + ARCHIVE_VISITS))
        found = self._in_cells(likeness, self._nearest_cells(new, SEARCHED_CELLS))
        if len(self._cells) > SEARCHED_CELLS:
            for first in range(0, len(new), WALKED_TOGETHER):
                self._along_walks(likeness, first, found[first : first + WALKED_TOGETHER])
        return [dict(sorted(each.items(), key=itemgetter(1), reverse=True)[:SHORTLIST]) for each in found]

    def _in_cells(self, likeness: Likeness, searched: Numbers) -> list[dict[int, float]]:
        values = np.full((searched.size, SHORTLIST), -np.inf, np.float32)
        found = np.zeros(values.shape, np.intp)
        for cell, rows in _by_value(searched.ravel()):
            vectors = floats(self.vectors(members := self._cells[cell]), self._device)
            if cell not in self._lengths:
                self._lengths[cell] = vectors.norm(dim=1).clamp_min(1)
            best, where = _best(likeness(rows // searched.shape[1], vectors, self._lengths[cell]))
            values[rows, : best.shape[1]], found[rows, : best.shape[1]] = best, members[where]
        shape = len(searched), searched.shape[1] * SHORTLIST
        best, where = _best(torch.from_numpy(values.reshape(shape)))
        return [
            {other: value for other, value in zip(*row, strict=True) if value > -np.inf}
            for row in zip(np.take_along_axis(found.reshape(shape), where, 1).tolist(), best.tolist(), strict=True)
        ]

    def _along_walks(self, likeness: Likeness, first: int, found: list[dict[int, float]]) -> None:
        """A rare view's cell is easily missed. But the walk that its neighbours matched has probably seen it too."""
        ranked = sorted((pair for each in found for pair in each.items()), key=itemgetter(1), reverse=True)
        runs = np.array(list(dict.fromkeys(other // RUN_VISITS for other, _ in ranked))[:SEARCHED_RUNS], np.intp)
        members = (runs[:, None] * RUN_VISITS + np.arange(RUN_VISITS)).ravel()
        members = members[members < len(self._cell)]
        members = members[self._cell[members] >= 0]
        best, where = _best(likeness(first + np.arange(len(found)), unit(self.vectors(members), self._device)))
        for each, others, values in zip(found, members[where].tolist(), best.tolist(), strict=True):
            each.update(zip(others, values, strict=True))

    def replace(self, evicted: Numbers, admitted: Numbers) -> None:
        """A visit that is in both never comes in."""
        admitted, touched = np.setdiff1d(admitted, evicted), set(self._cell[evicted].tolist()) - {-1}
        self._cell[evicted] = -1
        if not self._cells:
            self._add_cell(admitted[:0])
        homes = self._nearest_cells(unit(self.vectors(admitted), self._device), 1)[:, 0]
        self._cell[admitted] = homes
        for cell in sorted(touched.union(homes.tolist())):
            stayed = self._cells[cell][self._cell[self._cells[cell]] >= 0]
            self._split_to_fit(cell, np.r_[stayed, admitted[homes == cell]])

    def exemplars(self) -> pa.Table:
        visits = np.flatnonzero(self._cell >= 0)
        return pa.table([visits, self._cell[visits]], schema=EXEMPLARS)

    def new_vectors(self) -> pa.Table:
        visits = self._first_new + np.flatnonzero(self._cell[self._first_new :] >= 0)
        return pa.table([visits, to_blobs(self.vectors(visits))], schema=VECTORS)

    def _nearest_cells(self, vectors: Tensor, count: int) -> Numbers:
        nearness = vectors @ self._centres.T - self._centres.square().sum(1) / 2
        return np.asarray(nearness.topk(min(count, len(self._cells))).indices.cpu())

    def _split_to_fit(self, cell: int, members: Numbers) -> None:
        if len(members) <= CELL_EXEMPLARS:
            self._fill(cell, members)
            return
        one, other = np.array_split(members[_along_widest(unit(self.vectors(members), self._device))], 2)
        self._cell[other] = added = self._add_cell(other)
        self._split_to_fit(cell, np.sort(one))
        self._split_to_fit(added, np.sort(other))

    def _add_cell(self, members: Numbers) -> int:
        self._cells.append(members)
        self._centres = torch.cat([self._centres, self._centres.new_zeros(1, VECTOR_LENGTH)])
        return len(self._cells) - 1

    def _fill(self, cell: int, members: Numbers) -> None:
        self._cells[cell] = members
        self._lengths.pop(cell, None)
        if len(members):
            some = members[:: max(1, len(members) // CENTRE_EXEMPLARS)]
            self._centres[cell] = unit(self.vectors(some), self._device).mean(0)


def _best(alike: Tensor) -> tuple[NDArray[np.float32], Numbers]:
    """Each row's greatest values, and where they are."""
    best = alike.topk(min(alike.shape[1], SHORTLIST), sorted=False)
    return best.values.cpu().numpy(), best.indices.cpu().numpy()


def _with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    return array if rows <= len(array) else np.r_[array, np.full((rows, *array.shape[1:]), -1, array.dtype)]


def _along_widest(vectors: Tensor) -> Numbers:
    """Their order along the direction in which they differ most."""
    centred = vectors - vectors.mean(0)
    direction = centred[0]
    for _ in range(POWER_STEPS):
        direction = torch.nn.functional.normalize(centred @ direction @ centred, dim=0)
    return np.asarray((centred @ direction).argsort(stable=True).cpu())


def _by_value(values: Numbers) -> Iterator[tuple[int, Numbers]]:
    """Each value, and where it is."""
    order = np.argsort(values, stable=True)
    distinct, firsts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts)[1:], strict=True)
