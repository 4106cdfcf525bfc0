"""Which moments of the footage may be shown as pictures of a place."""

import re
from typing import NamedTuple

import numpy as np

from rayflow.contacts import review
from rayflow.contacts.intervals import Flags, Numbers, Presence, Ticks
from rayflow.contacts.stays import Stays
from rayflow.contacts.timeline import Timeline
from rayflow.errors import NotFoundError, PrivateError
from rayflow.names import fold

PICTURES = 3  # of each place
DOORWAY = 10_000  # milliseconds either side of a stay in a private room, in which the camera may see into it
SETTLING = 2_000  # into a visit, by when the camera has stopped turning


class Glimpse(NamedTuple):
    person: str
    fingerprint: str
    start: float  # offsets into the recording, between which any frame will do
    end: float


def glimpses(t: Timeline, place: str) -> list[Glimpse]:
    """From its longest visits, each in another recording if there are several."""
    v, number = t.visits, re.fullmatch(r"place-([1-9]\d{0,8})", fold(place))
    if not number or not len(rows := np.flatnonzero(v.place == int(number[1]) - 1)):
        raise NotFoundError(f"There is no {place!r}. `rayflow export places` lists the places.")
    if not len(rows := _public(t, rows)):
        raise PrivateError("No picture is shown of a place that is, or may be, in or at the door of a private room.")
    rows = rows[np.argsort(v.start[rows] - v.end[rows], stable=True)]
    is_best = np.zeros(len(rows), bool)
    is_best[np.unique(v.source[rows], return_index=True)[1]] = True
    found = []
    for row in rows[np.argsort(~is_best, stable=True)[:PICTURES]].tolist():
        source = t.sources[v.source[row]]
        start, end = (int(edge[row]) - (source.start or 0) for edge in (v.start, v.end))
        found.append(Glimpse(t.people[v.person[row]], source.key, start / 1000, min(end, start + 2 * SETTLING) / 1000))
    return found


def _public(t: Timeline, rows: Ticks) -> Ticks:
    """Without the visits made at about the time when the wearer was, or may have been, in a private room.

    A room that may be one with a private room counts as private, until a curator says that they are two. So does
    a place from which a curator has moved a visit to a private room.
    """
    v, private = t.visits, np.flatnonzero([room.private and room.into is None for room in t.rooms.all])
    if not len(private):
        return rows
    numbers = {room.id: number for number, room in enumerate(t.rooms.all)}
    pairs = ([numbers[room] for room in each["ids"]] for each in review.queue(t) if each["kind"] == "same")
    private = np.concatenate([private, *(pair for pair in pairs if np.isin(pair, private).any())])
    there = t.index.during(private, v.start[rows].min() - DOORWAY, v.end[rows].max() + DOORWAY)
    allowed = _apart(there, v.person[rows], v.start[rows], v.end[rows])
    if t.overruled:
        cut, moved = t.overruled
        is_private = np.isin(cut.room, private)
        doubtful, rival = t.rivals_of(cut.doubt)
        is_private[doubtful[np.isin(rival, private)]] = True
        allowed &= _apart(cut.where(is_private), v.source[rows], v.start[rows], v.end[rows])
        allowed &= moved.isdisjoint((int(v.place[rows[0]]), room) for room in private.tolist())
    return np.compress(allowed, rows)


def _apart(stays: Stays, lane: Numbers, start: Ticks, end: Ticks) -> Flags:
    return np.asarray(Presence(stays.person, stays.start - DOORWAY, stays.end + DOORWAY).during(lane, start, end) == 0)
