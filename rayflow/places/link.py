"""Link new recordings' visits to the archive's, comparing each with a few exemplars only."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.places.atlas import Atlas
from rayflow.places.thresholds import BRIDGED_SECONDS
from rayflow.store.parquet import read_ahead
from rayflow.store.store import Store
from rayflow.store.tables import LINKS, VISITS, Snapshot
from rayflow.vision.features import Verifier, verify_all


def link(
    snapshot: Snapshot, store: Store, fingerprints: Sequence[str], device: str, verifier: Verifier = verify_all
) -> Snapshot:
    """Add the visits and links of these recordings' graphs, in this order. The map is left for `merge`."""
    atlas = Atlas(snapshot, store, verifier, device)
    visit_tables, link_tables = [snapshot.visits], [LINKS.empty_table()]
    for fingerprint, graph in zip(fingerprints, read_ahead(store.graph, fingerprints), strict=True):
        visits = graph.append_column("row", [np.arange(len(graph))]).filter(pc.field("local_place").is_valid())
        first = len(atlas.place_of)
        links = atlas.add(fingerprint, visits)
        columns = {
            "visit": range(first, first + len(visits)),
            "fingerprint": [fingerprint] * len(visits),
            "place": atlas.place_of[first:],
            "follows": _follows(graph),
            "score": [None] * len(visits),
        }
        kept = {name: visits[name].combine_chunks() for name in VISITS.names if name not in columns}
        visit_tables.append(pa.table(columns | kept, schema=VISITS))
        if flat := [(visit, *each) for visit, own in enumerate(links, first) for each in own]:
            link_tables.append(pa.table(list(zip(*flat, strict=True)), schema=LINKS))
    return snapshot._replace(
        visits=pa.concat_tables(visit_tables),
        exemplars=atlas.index.exemplars(),
        links=snapshot.links.plus(pa.concat_tables(link_tables)),
        vectors=snapshot.vectors.plus(atlas.index.new_vectors()),
    )


def _follows(graph: pa.Table) -> list[bool]:
    """For each visit, whether it goes on from the last with no more between them than a short look at a bare wall."""
    follows, seen_until, lit_until = [], -np.inf, -np.inf
    for row in graph.select(["start_offset", "end_offset", "dark", "local_place"]).to_pylist():
        if row["start_offset"] != lit_until or row["dark"]:
            seen_until = -np.inf
        lit_until = row["end_offset"]
        if row["local_place"] is not None:
            follows.append(bool(row["start_offset"] - seen_until <= BRIDGED_SECONDS))
            seen_until = row["end_offset"]
    return follows
