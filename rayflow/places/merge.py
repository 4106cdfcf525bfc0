"""Turn everyone's visits and the links between them into the map."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.places.doubt import doubt
from rayflow.places.evidence import weigh
from rayflow.places.identity import carry_over, room_table
from rayflow.places.rooms import group_into_rooms
from rayflow.places.walk import Numbers, Pairs, Walk
from rayflow.store.changes import Log
from rayflow.store.rooms import Rooms
from rayflow.store.tables import MAP, Snapshot


def merge(snapshot: Snapshot, log: Log | None = None, *, new_survey: bool = False) -> Snapshot:
    """Extend the map to all visits. Rooms and places keep their numbers.

    A visit stays in its room if that is settled or a change in the log refers to it, unless there is a new survey.
    """
    visits, links, old = snapshot.visits, snapshot.links, snapshot.map
    if not len(visits):
        return snapshot
    held = Rooms(snapshot.rooms, log or Log()).held(snapshot)
    had_names = [None] * len(held.rooms) if new_survey else held.rooms["name"].to_pylist()
    settled = _padded(old["settled"].to_numpy() & (not new_survey), len(visits), False)
    was_in = _padded(held.room, len(visits), -1)
    fixed = settled | _padded(held.fixed & (not new_survey), len(visits), False)

    names, surveyed = _surveyed(visits, snapshot.anchors)
    numbers = [had_names.index(name) if name in had_names else len(had_names) + n for n, name in enumerate(names)]
    anchor = np.where(fixed, was_in, np.array([*numbers, -1])[surveyed])
    if visits["score"].null_count == 0:  # a published method, whose places serve as rooms
        group, confidence = visits["place"].to_numpy(), visits["score"].to_numpy().astype(float)
        rivals = pa.array([[]] * len(visits), MAP.field("rivals").type)
    else:
        strengths = Pairs(links["visit"].to_numpy(), links["other"].to_numpy(), links["strength"].to_numpy())
        walk = Walk(visits, strengths, anchor, surveyed >= 0)
        evidence = weigh(walk, visits, strengths, links["similarity"].to_numpy())
        step_room = np.unique(group_into_rooms(walk, evidence), return_inverse=True)[1]
        step_confidence, step_rivals = doubt(walk, step_room, evidence.believed)
        group, confidence = step_room[walk.step], step_confidence[walk.step]
        rivals = pa.array(step_rivals, MAP.field("rivals").type).take(walk.step)

    seconds = np.subtract(visits["end_offset"], visits["start_offset"])
    weights = seconds + seconds.sum() * (anchor == was_in)  # a room that is fixed keeps its number, whatever joins it
    room_of = carry_over(group, was_in, weights, len(held.rooms))
    room, rivals = room_of[group], pa.ListArray.from_arrays(rivals.offsets, room_of[rivals.values.to_numpy()])
    # A look-alike in two rooms is two places.
    spot = np.unique((room << 32) + visits["place"].to_numpy(), return_inverse=True)[1]
    place = carry_over(spot, _padded(old["place"].to_numpy(), len(visits), -1), seconds, held.places)[spot]

    doubts = pa.concat_tables(
        [pa.table([confidence.round(3), rivals], ["confidence", "rivals"]), old.select(["confidence", "rivals"])]
    )
    doubts = doubts.take(np.arange(len(visits)) + len(visits) * fixed)
    named = {int(room[row]): names[surveyed[row]] for row in np.flatnonzero(surveyed >= 0)}
    named = {number: name for number, name in named.items() if name not in had_names}
    named |= {number: name for number, name in enumerate(had_names) if name}
    return snapshot._replace(
        map=pa.table([visits["visit"], place, room, *doubts.columns, settled], schema=MAP),
        rooms=room_table(held, was_in, room, seconds, named),
    )


def _padded(values: NDArray[Any], length: int, filler: int) -> NDArray[Any]:
    return np.pad(values, (0, length - len(values)), constant_values=filler)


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
