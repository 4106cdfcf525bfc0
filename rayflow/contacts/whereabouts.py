"""Who was where: one person's stays, and how many people each room held from moment to moment."""

from datetime import tzinfo

import numpy as np
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.intervals import SPAN, Presence
from rayflow.contacts.timeline import Timeline
from rayflow.errors import QueryError

MOST_STAYS = 20_000
MOST_MOMENTS = 300
STEP_SECONDS = (1, 5, 15, 30, 60, 120, 300, 900, 3600)  # the shortest that gives no more moments


class Stay(TypedDict):
    room: str
    start: str
    end: str
    uncertain: bool


class Headcounts(TypedDict):
    moments: list[str]  # evenly spaced over the part of the period in which anyone was anywhere
    rooms: dict[str, list[int]]  # the people in each at those moments; without the rooms that were always empty


def stays(t: Timeline, person: int, start: int, end: int, zone: tzinfo | None) -> list[Stay]:
    """In order of time. The gaps between them are unknown."""
    own = t.stays(t.rows_of(person, start, end))
    own = own.where(own.doubt >= 0).within(start, end)
    joined = Presence(2 * own.room + (own.doubt > 0), own.start, own.end)
    if len(joined) > MOST_STAYS:
        raise QueryError(f"That period has {len(joined):,} stays, and the limit is {MOST_STAYS:,}. Give a shorter one.")
    rows = zip((joined.starts & SPAN).tolist(), (joined.ends & SPAN).tolist(), joined.lane.tolist(), strict=True)
    return [
        Stay(
            room=t.rooms.labels[lane // 2],
            start=times.written(came, zone),
            end=times.written(left, zone),
            uncertain=bool(lane % 2),
        )
        for came, left, lane in sorted(rows)
    ]


def headcounts(t: Timeline, start: int, end: int, zone: tzinfo | None) -> Headcounts:
    if end - start > (longest := MOST_MOMENTS * STEP_SECONDS[-1] * 1000):
        raise QueryError(f"Headcounts are for at most {longest // times.DAY} days. Give a shorter period.")
    found = t.index.during(np.arange(len(t.rooms.all)), start, max(end, start + 1))
    if not len((found := found.where(found.doubt >= 0).within(start, end)).start):
        return Headcounts(moments=[], rooms={})
    first, last = int(found.start.min()), int(found.end.max())
    step = next(each * 1000 for each in STEP_SECONDS if last - first <= MOST_MOMENTS * each * 1000)
    moments = np.arange(-(-first // step) * step if step > 1000 else first, last, step)

    pairs, pair = np.unique((found.room.astype(np.int64) << 32) + found.person, return_inverse=True)
    there = Presence(pair, found.start, found.end)  # so that someone both filmed and listed counts once
    change = np.zeros((len(t.rooms.all), len(moments) + 1), np.int64)
    for edges, sign in (there.starts, 1), (there.ends, -1):
        np.add.at(change, (pairs[there.lane] >> 32, np.searchsorted(moments, edges & SPAN)), sign)
    counts = change.cumsum(axis=1)[:, :-1]
    return Headcounts(
        moments=[times.written(each, zone) for each in moments.tolist()],
        rooms={t.rooms.labels[room]: counts[room].tolist() for room in np.flatnonzero(counts.any(axis=1))},
    )
