"""The archive's places, with the exemplars that new visits are compared with."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from rayflow.places.place import Link, Place, spread
from rayflow.places.similarity import similarities, unit
from rayflow.places.thresholds import ARCHIVE_VISITS, CANDIDATES, CANDIDATES_PER_PLACE, SHORTLIST
from rayflow.store.tables import EXEMPLARS, VECTOR_LENGTH, to_column, to_matrix
from rayflow.vision.features import Features, verify

CHUNK_VISITS = 256  # that are compared with all exemplars at once


class Atlas:
    """Exemplars sit in numbered slots. One that is evicted leaves its slot to the newcomer."""

    def __init__(self, exemplars: pa.Table, device: str) -> None:
        self._device = device
        self._places: dict[int, Place] = {}
        self._slots: dict[int, int] = {}  # by visit
        self._visits: list[int] = []
        self._place_of: list[int] = []
        self._features: list[bytes] = []
        self._vectors = torch.zeros(len(exemplars) + 64, VECTOR_LENGTH, device=device)
        columns = (exemplars[name].to_pylist() for name in ("visit", "place", "features"))
        for visit, place, features, vector in zip(*columns, to_matrix(exemplars["vector"]), strict=True):
            self.admit(visit, place, vector, features)

    def compare(self, vectors: NDArray[np.int8], features: list[bytes]) -> Iterator[list[Link]]:
        """For each of a recording's visits, its verified links to the exemplars that look most like it."""
        new, old = unit(vectors, self._device), self._vectors[: len(self._visits)]
        # Mostly the recording's own, so that other buildings don't change what counts as alike in this one.
        archive = (new.sum(0) + old.sum(0)) / (len(new) + len(old))
        typical = (new.sum(0) + ARCHIVE_VISITS * archive) / (len(new) + ARCHIVE_VISITS)
        for first in range(0, len(new), CHUNK_VISITS):
            best = similarities(new[first : first + CHUNK_VISITS], old, typical).topk(min(len(old), SHORTLIST))
            for row, (values, slots) in enumerate(zip(best.values.tolist(), best.indices.tolist(), strict=True)):
                view, similarity = Features.unpack(features[first + row]), dict(zip(slots, values, strict=True))
                yield [
                    Link(self._visits[slot], similarity[slot], verify(view, Features.unpack(self._features[slot])))
                    for slot in spread(slots, self._place_of, CANDIDATES, CANDIDATES_PER_PLACE)
                ]

    def admit(self, visit: int, place: int, vector: NDArray[np.int8], features: bytes) -> None:
        home, view = self._places.setdefault(place, Place()), unit(vector, self._device)
        evicted = home.admit(
            visit, (self._vectors[[self._slots[each] for each in home.exemplars]] @ view).cpu().numpy()
        )
        if evicted == visit:
            return
        slot = self._slots[visit] = len(self._visits) if evicted is None else self._slots.pop(evicted)
        if slot == len(self._vectors):
            self._vectors = torch.cat([self._vectors, torch.zeros_like(self._vectors)])
        self._vectors[slot] = view
        self._visits[slot : slot + 1], self._place_of[slot : slot + 1] = [visit], [place]
        self._features[slot : slot + 1] = [features]

    def exemplars(self) -> pa.Table:
        vectors = to_column(self._vectors[: len(self._visits)].cpu().numpy())
        return pa.table([self._visits, self._place_of, vectors, self._features], schema=EXEMPLARS).sort_by("visit")
