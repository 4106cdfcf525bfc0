"""Turn everyone's place graphs and the links between them into the map."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rayflow.places.rooms import Overlaps, Walk, group_into_rooms
from rayflow.store.tables import MAP, Snapshot, to_matrix

NEEDS = ("visits", "links", "places")


def merge(snapshot: Snapshot) -> pa.Table:
    """Each recording's places, with the merged place and the room of each. Both are numbered as they first appear."""
    visits, links = snapshot.visits, snapshot.links
    if not len(visits):
        return MAP.empty_table()
    local = visits["local_place"].to_numpy()
    ends = local[links["visit"].to_numpy()], local[links["exemplar"].to_numpy()]

    # A local place joins one earlier place at most, so one wrong link can't fuse two established places.
    same, count = links["same_place"].to_numpy(), local.max() + 1
    joins = coo_array((np.ones(same.sum()), (ends[0][same], ends[1][same])), shape=(count, count))
    place = connected_components(joins, directed=False)[1]

    start, end = visits["start_offset"].to_numpy(), visits["end_offset"].to_numpy()
    one_recording = pc.equal(visits["fingerprint"][1:], visits["fingerprint"][:-1]).to_numpy()
    walk = Walk(place[local], end - start, one_recording & (start[1:] == end[:-1]))
    overlaps = Overlaps(place[ends[0]], place[ends[1]], links["similarity"].to_numpy().astype(float))
    room = group_into_rooms(walk, overlaps, to_matrix(snapshot.places["look"]))
    return pa.table([np.arange(count), place, room[place]], schema=MAP)
