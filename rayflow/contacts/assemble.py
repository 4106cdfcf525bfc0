"""Build the timeline from the map, the recordings' clocks, imported sheets and corrections."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.contacts.intervals import SPAN, on_lane, trim_overlaps
from rayflow.contacts.timeline import NOWHERE, Source, Timeline, Visits, doubts
from rayflow.footage.recording import IN_THE_MAP
from rayflow.names import fold
from rayflow.store.changes import Import, Log, Reassign
from rayflow.store.imports import Imported
from rayflow.store.rooms import Rooms
from rayflow.store.tables import Snapshot
from rayflow.times import ticks

NEEDS = ("recordings", "visits", "map", "rooms")
TYPES = ("i4", "i8", "i8", "i4", "i4", "f4", "i4", "i4", "i4", "?")  # of the columns of `Visits`


class _People:
    """Numbers names as they come. A name keeps its first spelling."""

    def __init__(self) -> None:
        self.spellings: list[str] = []
        self._numbers: dict[str, int] = {}

    def numbers(self, names: Iterable[str]) -> NDArray[np.int32]:
        found = []
        for name in names:
            found.append(self._numbers.setdefault(fold(name), len(self._numbers)))
            if found[-1] == len(self.spellings):
                self.spellings.append(name)
        return np.array(found, np.int32)


def assemble(snapshot: Snapshot, sheets: Iterable[tuple[Import, Imported]], rooms: Rooms, log: Log) -> Timeline:
    people = _People()
    people.numbers(snapshot.recordings["person"].drop_null().unique().to_pylist())
    used = snapshot.recordings.filter(pc.field("status").isin(IN_THE_MAP))
    sources = [
        Source(row["fingerprint"], row["path"], ticks(row["start"]), row["clock"], row["clock_uncertainty"])
        for row in used.to_pylist()
    ]
    filmed, choices = _filmed(snapshot, used, people, rooms)
    parts = [_without_overlaps(_reassigned(filmed, sources, rooms, log))]
    for change, (file, stays) in sheets:
        sources.append(Source(change.sheet, file, None, "sheet", change.clock_uncertainty))
        parts.append(_reassigned(_listed(stays, len(sources) - 1, people, rooms), sources, rooms, log))
        del stays

    # Column by column, so that the visits are never in memory twice.
    columns = [list(each) for each in zip(*parts, strict=True)]
    del parts, filmed
    rank = np.argsort(np.argsort(np.array(people.spellings, object))).astype(np.int32)
    columns[0] = [rank[each] for each in columns[0]]
    order = np.argsort(on_lane(np.concatenate(columns[0]), np.concatenate(columns[1])), stable=True)
    visits = Visits._make(np.concatenate(columns.pop(0), dtype=kind)[order] for kind in TYPES)
    visits.follows[1:] &= order[1:] == order[:-1] + 1
    return Timeline(visits, sorted(people.spellings), rooms, sources, choices, snapshot.recordings)


def _filmed(snapshot: Snapshot, used: pa.Table, people: _People, rooms: Rooms) -> tuple[Visits, list[tuple[int, ...]]]:
    index = pc.index_in(snapshot.visits["fingerprint"], used["fingerprint"])
    visits, mapped = snapshot.visits.filter(index.is_valid()), snapshot.map.filter(index.is_valid())
    source, room = index.drop_null().to_numpy(), rooms.whole[rooms.of_visits(mapped)]
    clock = used["start"].cast(pa.int64()).to_numpy()[source]
    start, end = (np.rint(visits[edge].to_numpy() * 1000).astype(np.int64) for edge in ("start_offset", "end_offset"))
    doubt, choices = doubts(room, mapped["rivals"], rooms.whole.tolist())
    person = people.numbers(used["person"].to_pylist())[source]
    place, confidence, follows = (np.array(each) for each in (mapped["place"], mapped["confidence"], visits["follows"]))
    columns = person, clock + start, clock + end, room, place, confidence, doubt, source, start, follows
    return Visits._make(np.asarray(column, kind) for column, kind in zip(columns, TYPES, strict=True)), choices


def _without_overlaps(v: Visits) -> Visits:
    # A short look at a bare wall between two visits to one room was in that room too.
    bridged = np.flatnonzero(v.follows[1:] & (v.room[1:] == v.room[:-1]))
    v.end[bridged] = v.start[bridged + 1]

    # Where two of a person's recordings overlap, the visit that began first has the time.
    order = np.argsort(starts := on_lane(v.person, v.start), stable=True)
    start, end = (edge & SPAN for edge in trim_overlaps(starts[order], on_lane(v.person, v.end)[order]))
    kept = start < end
    v = Visits._make(column[order[kept]] for column in v)
    return v._replace(start=start[kept], end=end[kept], follows=v.follows & (np.diff(order[kept], prepend=-2) == 1))


def _listed(stays: pa.Table, source: int, people: _People, rooms: Rooms) -> Visits:
    person, room = (stays[name].combine_chunks() for name in ("person", "room"))
    start, end = (stays[edge].cast(pa.int64()).to_numpy() for edge in ("start", "end"))
    return Visits(
        person=people.numbers(person.dictionary.to_pylist())[person.indices.to_numpy()],
        start=start,
        end=end,
        room=np.array([rooms.find(name) for name in room.dictionary.to_pylist()], np.int32)[room.indices.to_numpy()],
        place=np.broadcast_to(np.int32(NOWHERE), len(stays)),
        confidence=np.broadcast_to(np.float32(1), len(stays)),
        doubt=np.broadcast_to(np.int32(0), len(stays)),
        source=np.broadcast_to(np.int32(source), len(stays)),
        position=stays["line"].to_numpy(),
        follows=np.broadcast_to(False, len(stays)),
    )


def _reassigned(v: Visits, sources: list[Source], rooms: Rooms, log: Log) -> Visits:
    numbers = {source.key: number for number, source in enumerate(sources)}
    moves = {
        (numbers[key] << 32) + position: rooms.by_id(change.room)
        for _, change in log.standing(Reassign)
        for key, positions in change.visits.items()
        for position in (positions if key in numbers else ())
    }
    if not moves:
        return v
    visit = (v.source.astype(np.int64) << 32) + v.position
    rows = np.flatnonzero(pc.is_in(visit, pa.array(list(moves))))
    v = v._replace(room=v.room.copy(), place=v.place.copy(), confidence=v.confidence.copy(), doubt=v.doubt.copy())
    v.room[rows] = np.array([moves[each] for each in visit[rows].tolist()])
    v.place[rows], v.confidence[rows], v.doubt[rows] = NOWHERE, 1, 0
    return v
