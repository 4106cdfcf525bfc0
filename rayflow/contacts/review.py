"""Which rooms a curator should look at first."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from rayflow.contacts.timeline import NOWHERE, Timeline

LEAST_SHARE = 0.05  # of the smaller room's time. Less is the usual doubt about where a doorway is.
LEAST_CONFIDENCE = 0.75  # of a room's visits on average


class Doubt(TypedDict):
    # same: two rooms that may be one. mixed: one that may be several. unmapped: one that only sheets know.
    kind: Literal["same", "mixed", "unmapped"]
    rooms: list[str]  # the busier first
    ids: list[str]
    seconds: float  # of visits that may be in the wrong room
    share: float  # of the room's time, or the smaller one's


def queue(t: Timeline) -> list[Doubt]:
    """Merges in doubt, by how much time hangs on each, and then unmapped rooms. Without those that are confirmed."""
    v = t.visits
    seconds = np.where(v.still, 0, v.end - v.start) / 1000
    total = np.bincount(v.room, seconds, len(t.rooms.all))
    found = [
        Doubt(
            kind=kind,
            rooms=[t.rooms.labels[room] for room in rooms],
            ids=[t.rooms.all[room].id for room in rooms],
            seconds=round(time, 3),
            share=round(min(1, time / float(total[rooms[-1]])), 3),
        )
        for kind, rooms, time in _doubts(t, seconds, total)
        if frozenset(rooms) not in t.rooms.confirmed
    ]
    return sorted(found, key=lambda each: (each["kind"] == "unmapped", -each["seconds"] * each["share"]))


def _doubts(
    t: Timeline, seconds: NDArray[np.floating], total: NDArray[np.number]
) -> Iterator[tuple[Literal["same", "mixed", "unmapped"], list[int], float]]:
    v = t.visits
    rows, rival = t.rivals_of(v.doubt)
    lesser, greater = np.minimum(v.room[rows], rival), np.maximum(v.room[rows], rival)
    pairs, pair = np.unique((lesser.astype(np.int64) << 32) + greater, return_inverse=True)
    for both, time in zip(pairs.tolist(), np.bincount(pair, seconds[rows]).tolist(), strict=True):
        rooms = sorted(divmod(both, 1 << 32), key=lambda room: -total[room])
        if time >= LEAST_SHARE * total[rooms[-1]] > 0:
            yield "same", rooms, time

    unsure = np.bincount(v.room, seconds * (1 - v.confidence) * (v.place != NOWHERE), len(total))
    for room in np.flatnonzero(unsure > (1 - LEAST_CONFIDENCE) * total).tolist():
        yield "mixed", [room], float(unsure[room])

    for room in np.flatnonzero(t.rooms.off_map & (total > 0) & t.filmed.any()).tolist():
        yield "unmapped", [room], float(total[room])
