"""How full each room was, period by period."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from rayflow.contacts.intervals import SPAN, Presence, Ticks, greatest
from rayflow.contacts.stays import Stays
from rayflow.contacts.timeline import Timeline
from rayflow.errors import QueryError
from rayflow.store.tables import TIME

MOST_CELLS = 1_000_000  # rooms times periods


def occupancy(t: Timeline, rooms: Iterable[int], start: int, end: int, step: int) -> pa.Table:
    """room, start, end, people, peak, person_seconds, pair_seconds; for each period in which anyone was there."""
    rooms = list(rooms)
    if -(-(end - start) // step) * max(1, len(rooms)) > MOST_CELLS:
        raise QueryError(f"Rooms times periods may be at most {MOST_CELLS}. Give longer steps, or one room.")
    edges, found = np.append(np.arange(start, end, step), end), [np.zeros((6, 0), np.int64)]
    for room in rooms if start < end else ():
        stays = t.index.during(np.array([room]), start, end)
        if len((stays := stays.where(stays.doubt >= 0).within(start, end)).start):
            figures = _figures(stays, edges)
            found.append(
                np.vstack([np.full(len(edges) - 1, room), np.arange(len(edges) - 1), figures])[:, figures[0] > 0]
            )
    room_of, period, people, peak, present, together = np.concatenate(found, axis=1)
    return pa.table(
        {
            "room": t.room_names(room_of),
            "start": pa.array(edges[period], TIME),
            "end": pa.array(edges[period + 1], TIME),
            "people": people,
            "peak": peak,
            "person_seconds": present / 1000,
            "pair_seconds": together / 1000,
        }
    )


def hot_spots(t: Timeline, start: int, end: int) -> pa.Table:
    """Rooms by the time that pairs of people spent together in them."""
    whole = occupancy(t, range(len(t.rooms.all)), start, end, max(1, end - start)).drop_columns(["start", "end"])
    return whole.sort_by([("pair_seconds", "descending"), ("person_seconds", "descending")])


def _figures(stays: Stays, edges: Ticks) -> Ticks:
    """For each period of one room: distinct people, the most at once, and the time of people and of pairs."""
    there, periods = Presence(stays.person, stays.start, stays.end), len(edges) - 1
    starts, ends = there.starts & SPAN, there.ends & SPAN
    seen = Presence(there.lane, np.searchsorted(edges, starts, side="right") - 1, np.searchsorted(edges, ends))
    comings = np.bincount(seen.starts & SPAN, minlength=periods + 1) - np.bincount(
        seen.ends & SPAN, minlength=periods + 1
    )

    events = np.sort(np.concatenate([4 * ends, 4 * edges + 1, 4 * starts + 2]))  # at one moment, people leave first
    length, count = np.diff(events >> 2), np.cumsum((events & 3) - 1)[:-1]
    period = np.cumsum((events & 3) == 1)[:-1] - 1
    length, count, period = (each[length > 0] for each in (length, count, period))
    present, together = (np.bincount(period, length * each, periods) for each in (count, count * (count - 1) // 2))
    return np.array([np.cumsum(comings)[:-1], greatest(period, count, periods), present, together], np.int64)
