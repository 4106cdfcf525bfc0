"""Stays in rooms, an index of them, and the one join that every question rests on."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from rayflow.contacts.intervals import (
    SPAN,
    SPAN_BITS,
    TOO_BROAD,
    Flags,
    Numbers,
    Presence,
    Ticks,
    greatest,
    on_lane,
    ranges,
)
from rayflow.errors import QueryError
from rayflow.times import DAY, HOUR, MINUTE

# A search must look back as far as the longest stay, so a week in bed is kept apart from a minute's call.
LENGTH_CLASSES = (20 * MINUTE, 8 * HOUR, 8 * DAY)
MOST_MATCHES = 20_000_000


class Stays(NamedTuple):
    person: Numbers
    room: Numbers
    start: Ticks
    end: Ticks
    doubt: Numbers  # 0 if the room is sure; else one of the timeline's `choices`, negative for a copy in a rival room

    def where(self, rows: Flags | Numbers) -> Self:
        return type(self)(*(column[rows] for column in self))

    def within(self, start: Ticks | int, end: Ticks | int) -> Self:
        clipped = self._replace(start=np.maximum(self.start, start), end=np.minimum(self.end, end))
        return clipped.where(np.flatnonzero(clipped.start < clipped.end))

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Meetings(NamedTuple):
    """Times when a target was in a room while a source was there, or had lately been."""

    source: Numbers
    target: Numbers
    room: Numbers
    start: Ticks
    left: Ticks  # when the source left: before it, time is direct
    end: Ticks
    source_doubt: Numbers
    target_doubt: Numbers

    def where(self, rows: Flags | Numbers) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return self if len(rows) == len(self.start) else type(self)(*(column[rows] for column in self))

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class RoomIndex:
    """Stays by length class, room and start."""

    def __init__(self, stays: Stays, rooms: int) -> None:
        self.rooms = rooms
        length = stays.end - stays.start
        lane = sum((length > most) * np.int32(rooms) for most in LENGTH_CLASSES) + stays.room
        self._longest = greatest(lane, length, (len(LENGTH_CLASSES) + 1) * rooms).reshape(
            len(LENGTH_CLASSES) + 1, rooms
        )
        self._room_of_lane = np.tile(np.arange(rooms, dtype=np.int32), len(LENGTH_CLASSES) + 1)
        keys = on_lane(lane, stays.start)
        del length, lane
        order = np.argsort(keys) if (keys[1:] < keys[:-1]).any() else slice(None)
        self._keys, self._end = keys[order], stays.end[order]
        self.person, self.doubt = stays.person[order], stays.doubt[order]

    def __len__(self) -> int:
        return len(self._keys)

    def stays(self, rows: Numbers) -> Stays:
        return Stays(self.person[rows], self.room(rows), *self.times(rows), self.doubt[rows])

    def room(self, rows: Numbers) -> Numbers:
        return self._room_of_lane.take(self._keys[rows] >> SPAN_BITS)

    def find(self, room: Numbers, start: Ticks, end: Ticks) -> tuple[Ticks, Ticks]:
        """Each overlap of one of these windows with a stay: the window's number and the stay's row."""
        length_class, window = np.nonzero(self._longest[:, room])
        base = on_lane(length_class * self.rooms + room[window], 0)
        earliest = np.maximum(start[window] - self._longest[length_class, room[window]], 0)
        first = np.searchsorted(self._keys, base + earliest)
        counts = np.searchsorted(self._keys, base + end[window]) - first
        if counts.sum() > MOST_MATCHES + len(self):
            raise QueryError(TOO_BROAD)
        rows, window = ranges(first, counts), np.repeat(window, counts)
        overlaps = np.flatnonzero(self._end[rows] > start[window])
        return window[overlaps], rows[overlaps]

    def during(self, room: Numbers, start: Ticks | int, end: Ticks | int) -> Ticks:
        """The rows, in order, of the stays that overlap any of these windows."""
        start, end = (np.broadcast_to(edge, room.shape) for edge in (start, end))
        union = Presence(room, np.maximum(start, 0), end)
        rows = self.find(union.lane, union.starts & SPAN, union.ends & SPAN)[1]
        return rows if (rows[1:] > rows[:-1]).all() else np.unique(rows)

    def times(self, rows: Numbers) -> tuple[Ticks, Ticks]:
        return self._keys[rows] & SPAN, self._end[rows]

    def periods(self, start: int, end: int, stays: int) -> list[tuple[int, int]]:
        """Cut a period into parts in which about so many stays begin."""
        every = max(1, stays // 64)
        starts = np.sort(self._keys[::every] & SPAN)[:: stays // every]
        edges = np.unique(np.r_[start, starts[(start < starts) & (starts < end)], end]).tolist()
        return list(pairwise(edges)) if start < end else []


def meet(sources: Stays, targets: RoomIndex, linger: Ticks) -> Meetings:
    """`linger` is for each room. Those who are on both sides meet themselves."""
    sources = sources.where(np.lexsort((sources.start, sources.room, sources.person)))
    # Each stay answers for its room until the same person's next one there begins, so that nothing is found twice.
    goes_on = (sources.person[1:] == sources.person[:-1]) & (sources.room[1:] == sources.room[:-1])
    lane = np.zeros(len(sources.room), np.int64)
    np.cumsum(~goes_on, out=lane[1:])
    left = np.maximum.accumulate(on_lane(lane, sources.end)) & SPAN
    until = left + linger[sources.room]
    np.minimum(until[:-1], sources.start[1:], out=until[:-1], where=goes_on)

    windows = np.flatnonzero(sources.start < until)
    window, rows = targets.find(sources.room[windows], sources.start[windows], until[windows])
    window, (start, end) = windows[window], targets.times(rows)
    return Meetings(
        sources.person[window],
        targets.person[rows],
        sources.room[window],
        np.maximum(start, sources.start[window], out=start),
        left[window],
        np.minimum(end, until[window], out=end),
        sources.doubt[window],
        targets.doubt[rows],
    )
