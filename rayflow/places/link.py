"""Link new recordings' visits to the archive's, comparing each with a few exemplars only."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.places.atlas import Atlas
from rayflow.places.place import Link, same_place
from rayflow.places.thresholds import BRIDGED_SECONDS
from rayflow.store.tables import LINKS, VISITS, Snapshot, to_matrix


def link(snapshot: Snapshot, graphs: Iterable[tuple[str, pa.Table]], device: str) -> Snapshot:
    """Add the visits and links of these recordings, by fingerprint, in this order. The map is left for `merge`."""
    atlas = Atlas(snapshot.exemplars, device)
    visit_tables, link_tables = [snapshot.visits], [snapshot.links]
    place_of: list[int] = snapshot.visits["place"].to_pylist()  # a place goes by the number of its first visit
    for fingerprint, graph in graphs:
        first, visits = len(place_of), graph.filter(pc.field("local_place").is_valid())
        links = [
            [Link(first + each["other"], each["similarity"], each["strength"]) for each in own]
            for own in visits["links"].to_pylist()
        ]
        rows = np.flatnonzero(visits["features"].is_valid()).tolist()
        vectors, features = to_matrix(visits["vector"].drop_null()), visits["features"].drop_null().to_pylist()
        for row, found in zip(rows, atlas.compare(vectors, features), strict=True):
            links[row] += found
        for visit, own in enumerate(links, first):
            place_of.append(place_of[best.other] if (best := same_place(own)) else visit)
        for row, vector, stored in zip(rows, vectors, features, strict=True):
            atlas.admit(first + row, place_of[first + row], vector, stored)

        times = visits["start_offset"], visits["end_offset"]
        columns = [range(first, len(place_of)), [fingerprint] * len(visits), *times, place_of[first:], _follows(graph)]
        visit_tables.append(pa.table([*columns, [None] * len(visits), visits["still"]], schema=VISITS))
        flat = [{"visit": visit, **each._asdict()} for visit, own in enumerate(links, first) for each in own]
        link_tables.append(pa.Table.from_pylist(flat, LINKS))
    return snapshot._replace(
        visits=pa.concat_tables(visit_tables), links=pa.concat_tables(link_tables), exemplars=atlas.exemplars()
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
