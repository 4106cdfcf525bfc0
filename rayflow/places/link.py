"""Link new recordings' places to the archive's, comparing each with a few candidates' exemplars only."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from rayflow.places.atlas import Atlas, Link
from rayflow.places.graph import typical, visit_vectors
from rayflow.store.store import Store, read_ahead
from rayflow.store.tables import EXEMPLARS, LINKS, PLACES, VISITS, Snapshot, to_column, to_matrix

Exemplars = tuple[list[int], Tensor]  # of one place: visit numbers, and their vectors


def link(snapshot: Snapshot, store: Store, fingerprints: Sequence[str], device: str) -> Snapshot:
    """Add these recordings' visits and links to the snapshot, in this order. Its map is left for `merge`."""
    visits = [snapshot.visits]
    first_visit, first_place = len(snapshot.visits), len(snapshot.map)
    atlas = _atlas(snapshot, store, fingerprints, device)
    links: list[Link] = []
    for fingerprint, (rows, samples) in zip(fingerprints, _read(store, fingerprints), strict=True):
        graph = _numbered(rows, first_visit)
        local_places = list(_local_places(graph, samples, device))
        for exemplars in local_places:
            links += atlas.add(*exemplars)[1]
        columns = [graph["visit"], [fingerprint] * len(graph), graph["start_offset"], graph["end_offset"]]
        visits.append(pa.table([*columns, pc.add(graph["local_place"], first_place)], schema=VISITS))
        first_visit, first_place = first_visit + len(graph), first_place + len(local_places)
    return snapshot._replace(
        visits=pa.concat_tables(visits),
        links=pa.concat_tables([snapshot.links, pa.Table.from_pylist([each._asdict() for each in links], LINKS)]),
        exemplars=pa.concat_tables([EXEMPLARS.empty_table(), *_exemplar_tables(atlas)]).combine_chunks(),
        places=pa.table([np.arange(len(atlas.places)), to_column(atlas.looks().cpu().numpy())], schema=PLACES),
    )


def _atlas(snapshot: Snapshot, store: Store, fingerprints: Sequence[str], device: str) -> Atlas:
    """The archive's places, seen against the typical view of the old and the new footage together."""
    vectors = torch.from_numpy(to_matrix(snapshot.exemplars["vector"])).to(device)
    old = list(_grouped(snapshot.exemplars, "place", vectors))
    total, count = typical(vectors[:0]), len(snapshot.map)
    for (_, exemplars), local_places in zip(old, np.bincount(snapshot.map["place"]).tolist(), strict=True):
        total += typical(exemplars) * local_places
    for graph, samples in _read(store, fingerprints):
        for _, exemplars in _local_places(_numbered(graph, 0), samples, device):
            total += typical(exemplars)
            count += 1
    atlas = Atlas(total / max(1, count))
    for place in old:
        atlas.found(*place)
    return atlas


def _read(store: Store, fingerprints: Sequence[str]) -> Iterator[tuple[pa.Table, pa.Table]]:
    return read_ahead(lambda fingerprint: (store.graph(fingerprint), store.samples(fingerprint)), fingerprints)


def _numbered(graph: pa.Table, first: int) -> pa.Table:
    visits = graph.drop_null()
    return visits.append_column("visit", pa.array(np.arange(first, first + len(visits))))


def _local_places(graph: pa.Table, samples: pa.Table, device: str) -> Iterator[Exemplars]:
    exemplars = graph.filter(graph["exemplar"]).sort_by("local_place")
    return _grouped(exemplars, "local_place", visit_vectors(samples, exemplars).to(device))


def _grouped(table: pa.Table, by: str, vectors: Tensor) -> Iterator[Exemplars]:
    """The visits and vectors of each place, from a table that is sorted by place."""
    _, firsts, counts = np.unique(table[by], return_index=True, return_counts=True)
    visits = table["visit"].to_pylist()
    for first, stop in zip(firsts.tolist(), (firsts + counts).tolist(), strict=True):
        yield visits[first:stop], vectors[first:stop]


def _exemplar_tables(atlas: Atlas) -> Iterator[pa.Table]:
    for number, place in enumerate(atlas.places):
        vectors = to_column(place.vectors.cpu().numpy())
        yield pa.table([place.visits, [number] * len(place.visits), vectors], schema=EXEMPLARS)
