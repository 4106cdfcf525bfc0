"""How the building is used: time per place and person, and the map with its traffic."""

from typing import TYPE_CHECKING, TypedDict

import numpy as np
import pyarrow as pa

from rayflow.contacts.timeline import Timeline

if TYPE_CHECKING:
    import networkx as nx


class Room(TypedDict):
    room: str
    visits: int
    seconds: float
    people: int


class Place(Room):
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
    totals = _totals(timeline, ["person", "room", "place"]).drop_columns("people")
    return totals.set_column(0, "person", pa.array(timeline.people, pa.string()).take(totals["person"]))


def transitions(timeline: Timeline) -> pa.Table:
    """How often someone went straight from one place to another. Nothing is assumed across darkness or a gap."""
    t = timeline
    moves = np.flatnonzero(
        (t.person[1:] == t.person[:-1]) & ((t.start[1:] == t.end[:-1]) | t.follows[1:]) & (t.place[1:] != t.place[:-1])
    )
    _, first, count = np.unique((t.place[moves] << 32) + t.place[moves + 1], return_index=True, return_counts=True)
    source, target = moves[first], moves[first] + 1
    return pa.table(
        {
            "source": t.names("place", t.place[source]),
            "target": t.names("place", t.place[target]),
            "source_room": t.names("room", t.room[source]),
            "target_room": t.names("room", t.room[target]),
            "count": count,
        }
    )


def building_map(timeline: Timeline) -> Map:
    return Map(
        rooms=_totals(timeline, ["room"]).to_pylist(),
        places=_totals(timeline, ["place", "room"]).to_pylist(),
        transitions=transitions(timeline).to_pylist(),
    )


def to_networkx(building: Map) -> "nx.DiGraph[str]":
    import networkx as nx  # slow to load, and most commands don't need it

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(
        (place["place"], {k: v for k, v in place.items() if k != "place"}) for place in building["places"]
    )
    graph.add_edges_from((way["source"], way["target"], {"count": way["count"]}) for way in building["transitions"])
    return graph


def _totals(timeline: Timeline, keys: list[str]) -> pa.Table:
    visits = pa.table(
        {
            "person": timeline.person,
            "room": timeline.room,
            "place": timeline.place,
            "ticks": timeline.end - timeline.start,
        }
    )
    sums = visits.group_by(keys).aggregate([("ticks", "count"), ("ticks", "sum"), ("person", "count_distinct")])
    sums = sums.sort_by([(key, "ascending") for key in keys])
    return pa.table(
        {
            **{key: sums[key] if key == "person" else timeline.names(key, sums[key].to_numpy()) for key in keys},
            "visits": sums["ticks_count"],
            "seconds": sums["ticks_sum"].to_numpy() / 1000,
            "people": sums["person_count_distinct"],
        }
    )
