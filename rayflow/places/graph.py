"""One recording's place graph: its samples cut into visits, the links between them, and their places."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from rayflow.places import thresholds as limit
from rayflow.places.place import Link, admit, same_place, spread
from rayflow.places.similarity import Likeness, unit
from rayflow.places.stillness import lying_still
from rayflow.places.views import View
from rayflow.store.tables import GRAPH, VECTOR_LENGTH, to_column, to_matrix
from rayflow.vision.features import Features, verify

CHUNK_VISITS = 256  # that are compared with all earlier ones at once
Changes = Callable[[NDArray[np.bool_]], Iterable[bool]]  # which samples start a run, given which may go on with one


def place_graph(samples: pa.Table, device: str) -> pa.Table:
    """A row for each visit, and a row with no place for each stretch of blank views. `samples` are in time order."""
    features = samples["features"].to_pylist()
    rows, firsts = _cut(samples, partial(_view_changes, features))
    visits = [(row, a, b) for row, (a, b) in zip(rows, pairwise(firsts), strict=True) if features[a] is not None]
    stored, sums = to_matrix(samples["vector"]), np.zeros((len(visits), VECTOR_LENGTH), np.float32)
    described = np.maximum.accumulate(np.arange(len(stored)) * stored.any(1))  # an unchanged view has no vector
    for number, (_, a, b) in enumerate(visits):
        sums[number] = stored[described[a:b]].sum(0)
    keys, blobs = [features[a] for _, a, _ in visits], to_column(sums).to_pylist()

    ends = np.array([row["end_offset"] for row, _, _ in visits])
    places: list[list[int]] = []  # their exemplars
    place_of: list[int] = []
    for visit, links in enumerate(_links(unit(sums, device), keys, ends, place_of)):
        if not (link := same_place(links)):
            places.append([])
        place_of.append(place_of[link.other] if link else len(places) - 1)
        admit(places[place_of[visit]], visit, sums.__getitem__)
        visits[visit][0].update(
            local_place=place_of[visit], links=[each._asdict() for each in links], vector=blobs[visit]
        )
    for visit in (visit for exemplars in places for visit in exemplars):
        visits[visit][0].update(features=keys[visit])
    return pa.Table.from_pylist(rows, GRAPH)


def stretches(samples: pa.Table) -> pa.Table:
    """The graph of a recording that is cut only where blank views start or end. The rest is all place 0."""
    usable = samples["usable"].to_numpy()
    rows, firsts = _cut(samples, lambda unbroken: ~unbroken)
    return pa.Table.from_pylist(
        [{**row, "local_place": 0 if usable[first] else None} for row, first in zip(rows, firsts, strict=False)], GRAPH
    )


def _cut(samples: pa.Table, changes: Changes) -> tuple[list[dict[str, Any]], list[int]]:
    """A row for each run of samples, and each run's first sample, followed by the number of samples."""
    starts, ends, usable, dark = (samples[name].to_numpy() for name in ("offset", "end", "usable", "dark"))
    still = lying_still(samples["features"].to_pylist(), starts, ends)
    unbroken = np.r_[False, (starts[1:] == ends[:-1]) & (usable[1:] == usable[:-1]) & (dark[1:] == dark[:-1])]
    unbroken[1:] &= still[1:] == still[:-1]
    firsts = [*np.flatnonzero(list(changes(unbroken))).tolist(), len(starts)]
    rows = [
        {"start_offset": starts[a], "end_offset": ends[b - 1], "dark": bool(dark[a]), "still": bool(still[a])}
        for a, b in pairwise(firsts)
    ]
    return rows, firsts


def _view_changes(features: list[bytes | None], unbroken: NDArray[np.bool_]) -> list[bool]:
    view = View()
    return [view.changes(each, broken=not goes_on) for each, goes_on in zip(features, unbroken.tolist(), strict=True)]


def _links(vectors: Tensor, keys: list[bytes], ends: NDArray[np.float64], place_of: list[int]) -> Iterator[list[Link]]:
    """For each visit, its links to the one before, to recent ones and to older ones. The caller fills `place_of`."""
    likeness = Likeness(vectors, vectors.mean(0))
    recent = np.searchsorted(ends, np.r_[0, ends[:-1]] - limit.RECENT_SECONDS)
    for start in range(0, len(keys), CHUNK_VISITS):
        stop = min(start + CHUNK_VISITS, len(keys))
        rows = likeness(np.arange(start, stop), vectors[:stop]).cpu().numpy()
        for visit, row in enumerate(rows, start):
            before = max(0, visit - 1)
            first = min(recent[visit], before)
            others = [
                *range(before, visit),
                *(first + _best(row[first:before])[: limit.RECENT_CANDIDATES]).tolist(),
                *spread(_best(row[:first]).tolist(), place_of, limit.OWN_CANDIDATES, per_place=1),
            ]
            view = Features.unpack(keys[visit])
            yield [Link(other, float(row[other]), verify(view, Features.unpack(keys[other]))) for other in others]


def _best(row: NDArray[np.float32]) -> NDArray[np.intp]:
    return np.asarray(torch.from_numpy(row).topk(min(len(row), limit.SHORTLIST)).indices)
