"""Build the timeline from the map, the recordings' clocks, imported sheets and corrections."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.contacts.intervals import SPAN, Flags, Presence, Ticks, on_lane, ranges, trim_overlaps
from rayflow.contacts.stays import Stays
from rayflow.contacts.timeline import NOWHERE, Overruled, Source, Timeline, Visits, doubts
from rayflow.footage.recording import IN_THE_MAP
from rayflow.names import fold
from rayflow.store.changes import Import, Log, Reassign
from rayflow.store.imports import Imported
from rayflow.store.rooms import Rooms
from rayflow.store.tables import NAME
from rayflow.times import ticks

# What is read of a snapshot, in no more bytes than it takes.
NEEDS = {
    "visits": pa.schema(
        {
            "fingerprint": NAME,
            "start_offset": pa.float64(),
            "end_offset": pa.float64(),
            "follows": pa.bool_(),
            "still": pa.bool_(),
        }
    ),
    "map": pa.schema(
        {"place": pa.int32(), "room": pa.int32(), "confidence": pa.float32(), "rivals": pa.list_(pa.int32())}
    ),
}
STILL_CONFIDENCE = 0.5  # that someone is with a camera that they have put down
Columns = dict[str, NDArray[Any]]  # of `Visits`. They are changed one at a time, so that no visit is in memory twice.


class Assembly:
    def __init__(self, recordings: pa.Table, rooms: Rooms, log: Log) -> None:
        self._recordings, self._rooms, self._log = recordings, rooms, log
        self._spellings: dict[str, str] = {}  # a name keeps its first
        self._numbers: dict[str, int] = {}
        self._parts: list[Columns] = []
        self._choices: list[tuple[int, ...]] = [()]
        self._moved: set[tuple[int, int]] = set()
        self._people(recordings["person"].drop_null().unique().to_pylist())
        self._used = recordings.filter(pc.field("status").isin(IN_THE_MAP))
        self._sources = [
            Source(
                row["fingerprint"],
                row["path"],
                ticks(row["start"]),
                row["clock"],
                row["clock_uncertainty"],
                row["speed"] or 1,
            )
            for row in self._used.to_pylist()
        ]

    def add_footage(self, visits: pa.Table, mapped: pa.Table) -> None:
        source = pc.index_in(visits["fingerprint"], self._used["fingerprint"]).fill_null(-1).to_numpy()
        v: Columns = {"source": source, "room": self._rooms.whole[self._rooms.of_visits(mapped)]}
        v["still"] = np.array(visits["still"].fill_null(False))
        v["doubt"], self._choices = doubts(v["room"], mapped["rivals"], v["still"], self._rooms.whole.tolist())
        v |= {
            "place": np.array(mapped["place"]),
            "confidence": np.array(mapped["confidence"]),
            "follows": np.array(visits["follows"]),
        }
        v["confidence"] = np.where(v["still"], v["confidence"] * STILL_CONFIDENCE, v["confidence"])
        for name, offsets in ("position", "start_offset"), ("end", "end_offset"):
            v[name] = pc.round(pc.multiply(visits[offsets], 1000)).cast(pa.int64()).to_numpy()
        self._parts.append(v)

    def add_sheet(self, change: Import, sheet: Imported) -> None:
        stays = sheet.stays
        person, room = (stays[name].combine_chunks() for name in ("person", "room"))
        meant = self._rooms.listed(change.sheet)
        rooms = np.array([meant[fold(name)] for name in room.dictionary.to_pylist()], np.int32)
        same = {
            "place": np.int32(NOWHERE),
            "confidence": np.float32(1),
            "doubt": np.int32(0),
            "follows": np.False_,
            "still": np.False_,
        }
        v: Columns = {name: np.broadcast_to(value, len(stays)) for name, value in same.items()}
        v |= {edge: stays[edge].cast(pa.int64()).to_numpy() for edge in ("start", "end")}
        v["person"] = self._people(person.dictionary.to_pylist())[person.indices.to_numpy()]
        v["room"], v["position"] = rooms[room.indices.to_numpy()], stays["line"].to_numpy()
        v["source"] = np.broadcast_to(np.int32(len(self._sources)), len(stays))
        self._sources.append(Source(change.sheet, sheet.file, None, "sheet", change.clock_uncertainty))
        self._parts.append(v)

    def timeline(self, cutoff: int) -> Timeline:
        """After `add_footage`, and then any sheets."""
        pa.default_memory_pool().release_unused()
        self._set_clocks(self._parts[0])
        self._reassign(self._parts[0])
        overruled = Overruled(_remove_overlaps(self._parts[0]), self._moved)
        v = {name: np.concatenate([part.pop(name) for part in self._parts]) for name in Visits._fields}
        pa.default_memory_pool().release_unused()
        names = np.array(list(self._spellings.values()), object)
        v["person"] = np.argsort(np.argsort(names)).astype(np.int32)[v["person"]]
        _sort(v)
        if len(self._parts) > 1:
            _remove_repeats(v)
            self._reassign(v)
        return Timeline(
            Visits(**v), sorted(names), self._rooms, self._sources, self._choices, self._recordings, cutoff, overruled
        )

    def _people(self, names: Iterable[str]) -> NDArray[np.int32]:
        spellings = (self._spellings.setdefault(fold(name), name) for name in names)
        return np.array([self._numbers.setdefault(name, len(self._numbers)) for name in spellings], np.int32)

    def _set_clocks(self, v: Columns) -> None:
        _keep(v, v["source"] >= 0)
        clock = self._used["start"].cast(pa.int64()).to_numpy()[v["source"]]
        v["end"] = clock + v["end"]
        v["start"], v["position"] = clock + v["position"], v["position"].astype(np.int32)
        v["person"] = self._people(self._used["person"].to_pylist())[v["source"]]
        for edge, column, clip, open_end in (
            ("start", "worn_from", np.maximum, 0),
            ("end", "worn_until", np.minimum, SPAN),
        ):
            clip(v[edge], self._used[column].cast(pa.int64()).fill_null(open_end).to_numpy()[v["source"]], out=v[edge])
        _keep(v, v["start"] < v["end"])

    def _reassign(self, v: Columns) -> None:
        numbers = {source.key: number for number, source in enumerate(self._sources)}
        openings = self._used["opening"].to_pylist()
        moves: dict[int, int | None] = {}
        for _, change in self._log.standing(Reassign):
            for key, positions in change.visits.items():
                if key not in numbers and key in change.openings and openings.count(change.openings[key]) == 1:
                    numbers[key] = openings.index(change.openings[key])
                if key in numbers:
                    moves |= {(numbers[key] << 32) + each: self._rooms.by_id(change.room) for each in positions}
        if moves:
            visit = (v["source"].astype(np.int64) << 32) + v["position"]
            rows = np.flatnonzero(pc.is_in(visit, pa.array(list(moves))))
            rooms = [moves[each] for each in visit[rows].tolist()]
            self._moved.update(zip(v["place"][rows].tolist(), np.array(rooms).tolist(), strict=True))
            for name, value in {"room": rooms, "place": NOWHERE, "confidence": 1, "doubt": 0, "still": False}.items():
                v[name] = v[name].copy()
                v[name][rows] = np.array(value)


def _remove_overlaps(v: Columns) -> Stays:
    """Returns, as they were, the visits that may have lost time."""

    def originals(rows: Flags) -> Stays:
        return Stays._make(v[name][rows] for name in ("source", "room", "start", "end", "doubt"))

    # A short look at a bare wall between two visits to one room was in that room too.
    np.copyto(v["end"][:-1], v["start"][1:], where=v["follows"][1:] & (v["room"][1:] == v["room"][:-1]))

    # Where two of a person's recordings overlap, a worn camera has the time, or else the visit that began first.
    still = originals(v["still"])
    if v["still"].any():
        _give_way_to_worn(v)
    _sort(v)
    start, end = trim_overlaps(on_lane(v["person"], v["start"]), on_lane(v["person"], v["end"]))
    start &= SPAN
    end &= SPAN
    cut = originals(start != v["start"])
    v["start"], v["end"] = start, end
    _keep(v, start < end)
    return Stays.joined(still, cut)


def _give_way_to_worn(v: Columns) -> None:
    """Cut each visit of a camera that lies still into the parts that no other has."""
    worn = Presence(*(v[name][~v["still"]] for name in ("person", "start", "end")))
    gap_starts, gap_ends = np.append(0, worn.ends), np.append(worn.starts, np.iinfo(np.int64).max)
    start, end = (on_lane(v["person"][v["still"]], v[edge][v["still"]]) for edge in ("start", "end"))
    first = np.searchsorted(gap_ends, start, side="right")
    counts = np.ones(len(v["still"]), np.int64)
    counts[v["still"]] = parts = np.searchsorted(gap_starts, end) - first
    gaps = ranges(first, parts)
    _take(v, np.repeat(np.arange(len(counts)), counts))
    v["start"][v["still"]] = np.maximum(np.repeat(start, parts), gap_starts[gaps]) & SPAN
    v["end"][v["still"]] = np.minimum(np.repeat(end, parts), gap_ends[gaps]) & SPAN


def _remove_repeats(v: Columns) -> None:
    """Today's bed list has most of yesterday's rows. The first to come counts."""
    repeats = v["place"][1:] == NOWHERE
    for name in ("start", "end", "person", "room"):
        repeats &= v[name][1:] == v[name][:-1]
    _keep(v, np.append(True, ~repeats)[: len(v["start"])])


def _sort(v: Columns) -> None:
    _take(v, np.argsort(on_lane(v["person"], v["start"]), stable=True))


def _keep(v: Columns, rows: Flags) -> None:
    if not rows.all():
        _take(v, np.flatnonzero(rows))


def _take(v: Columns, rows: Ticks) -> None:
    for name in v:
        v[name] = v[name][rows]
    v["follows"][:1] = False
    v["follows"][1:] &= rows[1:] == rows[:-1] + 1
