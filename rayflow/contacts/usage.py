"""How the building is used: time per place and person, and the map with its traffic."""

import numpy as np
import pyarrow as pa
from typing_extensions import TypedDict

from rayflow.contacts.intervals import Flags
from rayflow.contacts.timeline import NOWHERE, Timeline, place_names
from rayflow.times import MINUTE

BUSIEST_PASSAGES = 3  # of each room
LISTED_WALK = 5 * MINUTE  # between two rows of a sheet, that is taken for going straight from one room to the other


class Use(TypedDict):
    room: str
    visits: int
    seconds: float
    people: int


class Room(Use):
    id: str
    on_map: bool  # false if only sheets know it
    private: bool
    linger_minutes: float | None


class Place(Use):
    place: str


class Transition(TypedDict):
    source: str
    target: str
    source_room: str
    target_room: str
    count: int


class Map(TypedDict):
    rooms: list[Room]
    places: list[Place]
    transitions: list[Transition]


class Passage(TypedDict):
    rooms: tuple[str, str]
    count: int  # either way


class Building(TypedDict):
    rooms: list[Room]
    passages: list[Passage]


def time_per_place(timeline: Timeline) -> pa.Table:
    return _named(timeline, _totals(timeline, ["person", "room", "place"])).drop_columns("people")


def rooms(timeline: Timeline, rows: Flags | slice = slice(None)) -> pa.Table:
    totals = _totals(timeline, ["room"], rows)
    listed = [vars(timeline.rooms.all[room]) for room in totals["room"].to_pylist()]
    totals = _named(timeline, totals)
    for name, kind in {
        "id": pa.string(),
        "on_map": pa.bool_(),
        "private": pa.bool_(),
        "linger_minutes": pa.float64(),
    }.items():
        totals = totals.append_column(name, pa.array([room[name] for room in listed], kind))
    return totals


def transitions(timeline: Timeline, room: int | None = None) -> pa.Table:
    """How often someone went straight from one place to another. Nothing is assumed across darkness or a gap."""
    v = timeline.visits
    rows = np.flatnonzero(_placed(timeline, room))
    source, target = rows[:-1], rows[1:]
    straight = (v.start[target] == v.end[source]) | (v.follows[target] & (target == source + 1))
    moves = (v.person[target] == v.person[source]) & straight & (v.place[target] != v.place[source])
    source, target = source[moves], target[moves]
    _, first, count = np.unique(
        (v.place[source].astype(np.int64) << 32) + v.place[target], return_index=True, return_counts=True
    )
    source, target = source[first], target[first]
    return pa.table(
        {
            "source": place_names(v.place[source]),
            "target": place_names(v.place[target]),
            "source_room": timeline.room_names(v.room[source]),
            "target_room": timeline.room_names(v.room[target]),
            "count": count,
        }
    )


def places(timeline: Timeline, room: int | None = None) -> pa.Table:
    return _named(timeline, _totals(timeline, ["place", "room"], _placed(timeline, room)))


def building_map(t: Timeline, room: int | None = None) -> Map:
    return Map(
        rooms=rooms(t, slice(None) if room is None else t.visits.room == room).to_pylist(),
        places=places(t, room).to_pylist(),
        transitions=transitions(t, room).to_pylist(),
    )


def building(t: Timeline) -> Building:
    """Only each room's busiest passages, since a few slips of the map would tie every room to every other."""
    v, listed = t.visits, ~t.filmed[t.visits.source]
    gap, walk = v.start[1:] - v.end[:-1], LISTED_WALK * (listed[1:] & listed[:-1])
    rows = np.flatnonzero(
        (v.room[1:] != v.room[:-1]) & (v.person[1:] == v.person[:-1]) & (v.follows[1:] | ((gap >= 0) & (gap <= walk)))
    )
    one, other = v.room[rows].astype(np.int64), v.room[rows + 1].astype(np.int64)
    pairs, counts = np.unique(np.r_[(one << 32) + other, (other << 32) + one], return_counts=True)
    order = np.lexsort((-counts, pairs >> 32))
    rank = np.arange(len(order)) - np.searchsorted(pairs >> 32, pairs[order] >> 32)
    kept = order[rank < BUSIEST_PASSAGES]
    passages = {tuple(sorted(divmod(int(pairs[row]), 1 << 32))): int(counts[row]) for row in kept}
    labels = t.rooms.labels
    return Building(
        rooms=rooms(t).to_pylist(),
        passages=[Passage(rooms=(labels[a], labels[b]), count=count) for (a, b), count in passages.items()],
    )


def _placed(t: Timeline, room: int | None) -> Flags:
    placed: Flags = t.visits.place != NOWHERE
    return placed if room is None else placed & (t.visits.room == room)


def _totals(timeline: Timeline, keys: list[str], rows: Flags | slice = slice(None)) -> pa.Table:
    v = timeline.visits
    visits = pa.table(
        {"person": v.person[rows], "room": v.room[rows], "place": v.place[rows], "ticks": v.end[rows] - v.start[rows]}
    )
    sums = visits.group_by(keys).aggregate([("ticks", "count"), ("ticks", "sum"), ("person", "count_distinct")])
    sums = sums.sort_by([(key, "ascending") for key in keys])
    figures = {
        "visits": sums["ticks_count"],
        "seconds": sums["ticks_sum"].to_numpy() / 1000,
        "people": sums["person_count_distinct"],
    }
    return pa.table({**{key: sums[key] for key in keys}, **figures})


def _named(timeline: Timeline, totals: pa.Table) -> pa.Table:
    namers = {"person": timeline.names.take, "room": timeline.room_names, "place": place_names}
    return pa.table(
        {
            name: namers[name](totals[name].to_numpy()) if name in namers else totals[name]
            for name in totals.column_names
        }
    )
