"""Stays in rooms, an index of them, and the one join that every question rests on."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from rayflow.contacts.intervals import (
    SPAN,
    TOO_BROAD,
    Flags,
    Numbers,
    Presence,
    Ticks,
    greatest,
    on_lane,
    ranges,
    stable_order,
)
from rayflow.errors import QueryError
from rayflow.times import DAY, HOUR, MINUTE
from rayflow.turns import step_aside

# A search must look back as far as the longest stay, so a week in bed is kept apart from a minute's call.
LENGTH_CLASSES = (20 * MINUTE, 8 * HOUR, 8 * DAY)
CELL_STAYS = 3
SCATTERED = np.arange(1000) * (5**0.5 - 1) / 2 % 1  # shares of a list, in no rhythm that shifts could have
ROW = np.dtype([("start", "i8"), ("end", "i8"), ("person", "i4"), ("doubt", "i4")])
MANY_MATCHES = 200_000
MOST_MATCHES = 20_000_000


class Stays(NamedTuple):
    person: Numbers
    room: Numbers
    start: Ticks
    end: Ticks
    doubt: Numbers  # 0 if the room is sure; else one of the timeline's `choices`, negative for a copy in a rival room

    def where(self, rows: Flags | Numbers | slice) -> Self:
        return type(self)._make(column[rows] for column in self)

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
        return self if len(rows) == len(self.start) else type(self)._make(column[rows] for column in self)

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class RoomIndex:
    """Stays in cells, by length class, room and time of starting.

    A question's time goes on waiting for memory. So a table gives each cell's first row, where a binary search would
    touch a dozen places, and each stay's fields lie side by side.
    """

    def __init__(self, stays: Stays, rooms: int) -> None:
        self.rooms, length = rooms, stays.end - stays.start
        cell: Any = sum((length > most) * np.int64(rooms) for most in LENGTH_CLASSES) + stays.room
        self._longest = greatest(cell, length, (len(LENGTH_CLASSES) + 1) * rooms).reshape(-1, max(1, rooms))
        del length
        sample = np.sort(
            stays.start[(SCATTERED * len(cell)).astype(int)] if len(cell) else np.zeros(len(SCATTERED), int)
        )
        self._origin, last = sample[[2, -3]].tolist()  # a mistyped year must not stretch the slots
        self._slots = 1 + len(cell) // (CELL_STAYS * max(1, rooms))
        self._width = 1 + (last - self._origin) // self._slots
        cell *= self._slots
        cell += self._slot(stays.start)
        self._firsts = np.zeros(self._longest.size * self._slots + 1, np.int32)
        np.cumsum(np.bincount(cell, minlength=len(self._firsts) - 1), out=self._firsts[1:])
        order = stable_order(cell)
        self._rows = np.empty(len(order), ROW)
        for name in ROW.names or ():
            self._rows[name] = getattr(stays, name)[order]

    def __len__(self) -> int:
        return len(self._rows)

    def during(self, room: Numbers, start: Ticks | int, end: Ticks | int, among: Flags | None = None) -> Stays:
        """The stays, whole, that overlap any of these windows. `among` picks people."""
        union = Presence(room, *(np.broadcast_to(edge, room.shape).clip(0) for edge in (start, end)))
        start, end = union.starts & SPAN, union.ends & SPAN
        window, rows = self._near(union.lane, start, end)
        if among is not None:
            theirs = np.flatnonzero(among[self._rows["person"][rows]])
            window, rows = window[theirs], rows[theirs]
        found = self._rows.take(rows)
        # One that spans several windows comes with the first of them.
        after = np.append(0, np.where(union.lane[1:] == union.lane[:-1], end[:-1], 0))
        overlaps = (found["start"] < end[window]) & (found["end"] > start[window])
        kept = np.flatnonzero(overlaps & (found["start"] >= after[window]))
        return Stays(
            found["person"][kept],
            union.lane[window[kept]],
            found["start"][kept],
            found["end"][kept],
            found["doubt"][kept],
        )

    def meet(self, sources: Stays, linger: Ticks) -> Meetings:
        """With these stays as the targets. `linger` is for each room. Nobody meets themself."""
        sources = sources.where(np.lexsort((sources.start, (sources.person.astype(np.int64) << 32) + sources.room)))
        # Each stay answers for its room until the same person's next one there begins, so that nothing is found twice.
        goes_on = (sources.person[1:] == sources.person[:-1]) & (sources.room[1:] == sources.room[:-1])
        lane = np.zeros(len(sources.room), np.int64)
        np.cumsum(~goes_on, out=lane[1:])
        left = np.maximum.accumulate(on_lane(lane, sources.end)) & SPAN
        until = left + linger[sources.room]
        np.minimum(until[:-1], sources.start[1:], out=until[:-1], where=goes_on)

        window, rows = self._near(sources.room, sources.start, until)
        found = self._rows.take(rows)
        del rows
        start, end = np.maximum(found["start"], sources.start[window]), np.minimum(found["end"], until[window])
        kept = np.flatnonzero((start < end) & (found["person"] != sources.person[window]))
        window, start, end = window[kept], start[kept], end[kept]
        target, target_doubt = found["person"][kept], found["doubt"][kept]
        del found, kept
        return Meetings(
            sources.person[window],
            target,
            sources.room[window],
            start,
            left[window],
            end,
            sources.doubt[window],
            target_doubt,
        )

    def periods(self, start: int, end: int, stays: int) -> list[tuple[int, int]]:
        """Cut a period into parts in which about so many stays begin."""
        every = max(1, stays // 64)
        starts = np.sort(self._rows["start"][::every])[:: stays // every]
        edges = np.unique(np.r_[start, starts[(start < starts) & (starts < end)], end]).tolist()
        return list(pairwise(edges)) if start < end else []

    def _near(self, room: Numbers, start: Ticks, end: Ticks) -> tuple[Ticks, Ticks]:
        """The rows that may overlap each window, with the window's number."""
        longest = self._longest[:, room]
        length_class, window = np.nonzero(longest)
        cell = (length_class * self.rooms + room[window]) * self._slots
        first = self._firsts[cell + self._slot(start[window] - longest[length_class, window])]
        counts = self._firsts[cell + self._slot(end[window]) + 1] - first
        if (matches := counts.sum()) > MOST_MATCHES + len(self):
            raise QueryError(TOO_BROAD)
        if matches > MANY_MATCHES:
            step_aside()
        return np.repeat(window, counts), ranges(first, counts)

    def _slot(self, moments: Ticks) -> Ticks:
        slot: Ticks = (moments - self._origin) // self._width
        np.minimum(np.maximum(slot, 0, out=slot), self._slots - 1, out=slot)
        return slot
