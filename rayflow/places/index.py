"""Find the exemplars that look most like a visit, in a time that hardly depends on how many there are.

Exemplars are kept in cells of similar ones, and a search looks only in the nearest few. A full cell splits in two, so
nothing is trained. A cell's centre is worked out from its members, so an erased visit leaves nothing behind.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from rayflow.places.similarity import Likeness, floats, unit
from rayflow.places.thresholds import ARCHIVE_VISITS, CELL_EXEMPLARS, SEARCHED_CELLS, SHORTLIST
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
        return self._vectors.take(self._slot[visits], 0)

    def nearest(self, visits: Numbers) -> list[dict[int, float]]:
        """For each of one recording's visits, the most similar exemplars in order, with their similarities."""
        new = unit(self.vectors(visits), self._device)
        sizes = torch.tensor([len(cell) for cell in self._cells], dtype=torch.float32, device=self._device)
        # Mostly the recording's own, so that other buildings don't change what counts as alike in this one.
        archive = (new.sum(0) + sizes @ self._centres) / (len(new) + sizes.sum())
        likeness = Likeness(new, (new.sum(0) + ARCHIVE_VISITS * archive) / (len(new) + ARCHIVE_VISITS))
        searched = self._nearest_cells(new, SEARCHED_CELLS)
        values = np.full((searched.size, SHORTLIST), -np.inf, np.float32)
        found = np.zeros(values.shape, np.intp)
        for cell, rows in _by_value(searched.ravel()):
            vectors = floats(self.vectors(members := self._cells[cell]), self._device)
            if cell not in self._lengths:
                self._lengths[cell] = vectors.norm(dim=1).clamp_min(1)
            alike = likeness(rows // searched.shape[1], vectors, self._lengths[cell])
            best = alike.topk(count := min(len(members), SHORTLIST), sorted=False)
            values[rows, :count], found[rows, :count] = best.values.cpu().numpy(), members[best.indices.cpu().numpy()]
        width = searched.shape[1] * SHORTLIST
        best = torch.from_numpy(values).view(len(new), width).topk(min(width, SHORTLIST))
        others = np.take_along_axis(found.reshape(len(new), width), best.indices.numpy(), 1)
        return [
            {other: value for other, value in zip(*row, strict=True) if value > -np.inf}
            for row in zip(others.tolist(), best.values.tolist(), strict=True)
        ]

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
