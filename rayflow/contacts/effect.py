"""Whose contacts a correction changes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.chain import STAYS_AT_ONCE
from rayflow.contacts.intervals import Presence, Ticks
from rayflow.contacts.question import ANY_CONTACT, room_lingers
from rayflow.contacts.stays import RoomIndex
from rayflow.contacts.timeline import Timeline

MOST_LISTED = 200
FIGURES = ("direct_seconds_was", "after_seconds_was", "direct_seconds", "after_seconds")


class Pair(TypedDict):
    case: str
    person: str
    direct_seconds_was: float
    after_seconds_was: float
    direct_seconds: float
    after_seconds: float


class Effect(TypedDict):
    """By the default linger time, over the whole record. Figures are for the rooms that change, and no others."""

    linger_minutes: float
    present: int  # people who were ever in those rooms, whose contacts by a longer linger time may change too
    people: list[str]  # everyone whose list of contacts changes
    changed: int  # pairs of a case and a contact
    gained: int  # of those, the pairs who had no such time before
    lost: int
    pairs: list[Pair]  # the 200 that change most


def effect(before: Timeline, after: Timeline) -> Effect:
    was, now = _summaries(before), _summaries(after)
    rooms = [room for room in was.keys() | now.keys() if was.get(room) != now.get(room)]
    names = pa.array(sorted({*before.people, *after.people}), pa.string())
    sides = [_exposures(t, rooms, pc.index_in(t.names, names).to_numpy()) for t in (before, after)]
    pairs = np.union1d(sides[0][0], sides[1][0])
    figures = np.zeros((2, 2, len(pairs)), np.int64)
    for side, (pair, *columns) in zip(figures, sides, strict=True):
        for total, column in zip(side, columns, strict=True):
            np.add.at(total, np.searchsorted(pairs, pair), column)
    difference, any_time = np.abs(figures[1] - figures[0]), figures.sum(axis=1) > 0
    changed = np.flatnonzero(difference.any(axis=0))
    listed = changed[np.lexsort(-difference[::-1, changed])[:MOST_LISTED]]
    table = pa.table(
        [
            names.take(pairs[listed] >> 32),
            names.take(pairs[listed] & 0xFFFFFFFF),
            *figures.reshape(4, -1)[:, listed] / 1000,
        ],
        ["case", "person", *FIGURES],
    )
    return Effect(
        linger_minutes=ANY_CONTACT.linger_minutes,
        present=len(np.unique(after.visits.person[_rows_in(after, rooms)])),
        people=names.take(np.unique(pairs[changed] >> 32)).to_pylist(),
        changed=len(changed),
        gained=int((any_time[1] & ~any_time[0]).sum()),
        lost=int((any_time[0] & ~any_time[1]).sum()),
        pairs=table.to_pylist(),
    )


def _lingers(t: Timeline) -> list[float]:
    own = room_lingers(ANY_CONTACT, t.rooms)
    return [own.get(room.id, ANY_CONTACT.linger_minutes) for room in t.rooms.all]


def _summaries(t: Timeline) -> dict[str, tuple[float, ...]]:
    """By a room's id, figures that differ if its visits or its linger time do."""
    v = t.visits
    sums = [np.bincount(v.room, each, len(t.rooms.all)).tolist() for each in (None, v.end - v.start, v.person)]
    return {room.id: tuple(row) for room, *row in zip(t.rooms.all, *sums, _lingers(t), strict=True) if row[0]}


def _rows_in(t: Timeline, ids: list[str]) -> Ticks:
    return np.flatnonzero(np.isin(t.visits.room, [number for number, room in enumerate(t.rooms.all) if room.id in ids]))


def _exposures(t: Timeline, ids: list[str], numbers: Ticks) -> Ticks:
    """Rows of pair, direct time and after time, in which a pair may come several times."""
    stays = t.stays(_rows_in(t, ids))
    stays, linger = stays.where(stays.doubt >= 0), (np.array(_lingers(t)) * times.MINUTE).round().astype(np.int64)
    index, found = RoomIndex(stays, len(linger)), [np.zeros((3, 0), np.int64)]
    for start, end in index.periods(*t.span, STAYS_AT_ONCE // 50):
        sources = stays.where((stays.start < end) & (stays.end + linger[stays.room] > start))
        m = RoomIndex(stays.within(start, end), len(linger)).meet(sources, linger)
        pairs, pair = np.unique((numbers[m.source].astype(np.int64) << 32) + numbers[m.target], return_inverse=True)
        together = m.start < m.left
        direct = Presence(pair[together], m.start[together], np.minimum(m.end, m.left)[together]).totals(len(pairs))
        found.append(np.array([pairs, direct, Presence(pair, m.start, m.end).totals(len(pairs)) - direct]))
    return np.concatenate(found, axis=1)
