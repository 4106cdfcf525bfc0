"""Turn everyone's visits and the links between them into the map."""

from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.places.doubt import doubt
from rayflow.places.evidence import weigh
from rayflow.places.rooms import group_into_rooms
from rayflow.places.walk import Numbers, Pairs, Walk
from rayflow.store.tables import MAP, ROOMS, Snapshot

NEEDS = ("visits", "links", "anchors")


def merge(snapshot: Snapshot) -> Snapshot:
    """Fill in the map and the rooms. Rooms and places are numbered as they first appear."""
    visits, links = snapshot.visits, snapshot.links
    names, anchor = _surveyed(visits, snapshot.anchors)
    if visits["score"].null_count == 0:  # a published method, whose places serve as rooms
        room, confidence = _renumbered(visits["place"].to_numpy()), visits["score"].to_numpy().astype(float)
        rivals = pa.array([[]] * len(visits), MAP.field("rivals").type)
    else:
        strengths = Pairs(links["visit"].to_numpy(), links["other"].to_numpy(), links["strength"].to_numpy())
        walk = Walk(visits, strengths, anchor)
        evidence = weigh(walk, visits, strengths, links["similarity"].to_numpy())
        step_room = _renumbered(group_into_rooms(walk, evidence))
        step_confidence, step_rivals = doubt(walk, step_room, evidence.believed)
        room, confidence = step_room[walk.step], step_confidence[walk.step]
        rivals = pa.array(step_rivals, MAP.field("rivals").type).take(walk.step)

    place = _renumbered((room << 32) + visits["place"].to_numpy())  # a look-alike in two rooms is two places
    named = {number: names[name] for number, name in zip(room[anchor >= 0], anchor[anchor >= 0], strict=True)}
    unused = (name for name in map("room-{}".format, count(1)) if name not in names)
    numbers = range(room.max(initial=-1) + 1)
    return snapshot._replace(
        map=pa.table([visits["visit"], place, room, confidence.round(3), rivals], schema=MAP),
        rooms=pa.table([numbers, [named.get(number) or next(unused) for number in numbers]], schema=ROOMS),
    )


def _surveyed(visits: pa.Table, anchors: pa.Table) -> tuple[list[str], Numbers]:
    """The survey's room names, and each visit's or -1. A stay takes the visits that are mostly in it, or else one."""
    names, anchor = anchors["room"].unique().to_pylist(), np.full(len(visits), -1)
    for fingerprint in anchors["fingerprint"].unique():
        rows = np.flatnonzero(pc.equal(visits["fingerprint"], fingerprint))
        start, end = (visits[edge].to_numpy()[rows] for edge in ("start_offset", "end_offset"))
        for stay in anchors.filter(pc.field("fingerprint") == fingerprint).to_pylist():
            shared = np.minimum(end, stay["end_offset"]) - np.maximum(start, stay["start_offset"])
            if not (taken := 2 * shared >= end - start).any():
                taken = (shared > 0) & (shared == shared.max(initial=0)) & (anchor[rows] < 0)
            anchor[rows[taken]] = names.index(stay["room"])
    return names, anchor


def _renumbered(labels: Numbers) -> Numbers:
    _, firsts, index = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[index]
