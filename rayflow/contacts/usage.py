"""How the building is used: time per place and person, and the map with its traffic."""

import numpy as np
import pyarrow as pa
from typing_extensions import TypedDict

from rayflow.contacts.intervals import Flags
from rayflow.contacts.timeline import NOWHERE, Timeline, place_names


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


def time_per_place(timeline: Timeline) -> pa.Table:
    return _named(timeline, _totals(timeline, ["person", "room", "place"])).drop_columns("people")


def rooms(timeline: Timeline) -> pa.Table:
    totals = _totals(timeline, ["room"])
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


def transitions(timeline: Timeline) -> pa.Table:
    """How often someone went straight from one place to another. Nothing is assumed across darkness or a gap."""
    v = timeline.visits
    rows = np.flatnonzero(v.place != NOWHERE)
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


def places(timeline: Timeline) -> pa.Table:
    return _named(timeline, _totals(timeline, ["place", "room"], timeline.visits.place != NOWHERE))


def building_map(t: Timeline) -> Map:
    return Map(rooms=rooms(t).to_pylist(), places=places(t).to_pylist(), transitions=transitions(t).to_pylist())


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
