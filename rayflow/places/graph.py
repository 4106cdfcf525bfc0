"""One recording's place graph: its samples cut into visits, and the visits gathered into places.

Visits that follow each other without a gap are the graph's transitions.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from rayflow.footage.decode import SAMPLE_SECONDS
from rayflow.places.atlas import Atlas
from rayflow.places.similarity import distinctive, unit
from rayflow.places.thresholds import LONGEST_SAMPLE_SECONDS, SAME_VISIT
from rayflow.store.tables import GRAPH, VECTOR_LENGTH, to_matrix

CHUNK_ROWS = 1024  # vectors that are widened to floats at once


def place_graph(samples: pa.Table, seconds: float, device: str) -> pa.Table:
    """A row for each visit, and a row with no place for each stretch of blank views. `samples` are in time order."""
    starts, usable = samples["offset"].to_numpy(), samples["usable"].to_numpy()
    ends = _ends(starts, seconds)
    vectors = torch.from_numpy(to_matrix(samples["vector"]))
    firsts = np.flatnonzero(list(_changes(vectors, usable, np.r_[False, starts[1:] == ends[:-1]])))
    lasts = np.append(firsts[1:], len(starts)) - 1

    visits = np.flatnonzero(usable[firsts])
    means = _means(vectors, firsts[visits], lasts[visits] + 1).to(device)
    atlas = Atlas(typical(means))
    places = {visit: atlas.add([visit], mean[None])[0] for visit, mean in zip(visits.tolist(), means, strict=True)}
    exemplars = {visit for place in atlas.places for visit in place.visits}
    rows = range(len(firsts))
    return pa.table(
        [starts[firsts], ends[lasts], [*map(places.get, rows)], [row in exemplars for row in rows]], schema=GRAPH
    )


def visit_vectors(samples: pa.Table, visits: pa.Table) -> Tensor:
    """The vectors of these rows of a place graph."""
    firsts, stops = (np.searchsorted(samples["offset"], visits[edge]) for edge in ("start_offset", "end_offset"))
    return _means(torch.from_numpy(to_matrix(samples["vector"])), firsts, stops)


def typical(vectors: Tensor) -> Tensor:
    return _sum(vectors) / max(1, len(vectors))


def _ends(starts: NDArray[np.float64], seconds: float) -> NDArray[np.float64]:
    """A sample stands for the time up to the next, unless that is far off."""
    following = np.append(starts[1:], seconds)
    near = (starts < following) & (following <= starts + LONGEST_SAMPLE_SECONDS)
    return np.where(near, following, (starts + SAMPLE_SECONDS).round(3))


def _changes(vectors: Tensor, usable: NDArray[np.bool_], follows: NDArray[np.bool_]) -> Iterator[bool]:
    """For each sample, whether a new visit or blank stretch starts with it."""
    usual = _sum(vectors) / max(1, int(usable.sum()))  # a blank sample's vector is zero
    views = (view for chunk in vectors.split(CHUNK_ROWS) for view in distinctive(chunk, usual).numpy())
    total, count = np.zeros(VECTOR_LENGTH + 1, np.float32), 0
    for row, view in enumerate(views):
        same = follows[row] and usable[row] == usable[row - 1]
        same = same and (not usable[row] or view @ total >= SAME_VISIT * count)
        total, count = (total + view, count + 1) if same else (view, 1)
        yield not same


def _sum(vectors: Tensor) -> Tensor:
    return torch.stack([unit(chunk).sum(0) for chunk in vectors.split(CHUNK_ROWS)]).sum(0)


def _means(vectors: Tensor, firsts: NDArray[np.intp], stops: NDArray[np.intp]) -> Tensor:
    means = torch.empty(len(firsts), VECTOR_LENGTH, dtype=torch.float16)
    for row, (first, stop) in enumerate(zip(firsts.tolist(), stops.tolist(), strict=True)):
        means[row] = unit(_sum(vectors[first:stop]))
    return means
