"""What `enrich` found, by the wall clock, with its wearer and the visit that it was in."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow import times
from rayflow.contacts.intervals import SPAN, Flags, Numbers, Presence, Ticks, on_lane, ranges, stable_order
from rayflow.contacts.timeline import Timeline, place_names
from rayflow.footage.recording import IN_THE_MAP
from rayflow.store.shelves import Shelf, read_settings
from rayflow.store.store import Store
from rayflow.store.tables import ACTIVITY, TIME

KINDS = ("scene", "object", "hand region", "touch", "look", "gaze", "watched")
CLOSE_UP = 60_000  # milliseconds after a visit, in which a view too close to be placed is taken to be there too


class Events(NamedTuple):
    person: Numbers
    start: Ticks
    end: Ticks
    kind: NDArray[np.object_]
    label: NDArray[np.object_]
    sure: Flags
    visit: Ticks  # its row in the timeline, or -1
    source: Numbers

    def where(self, rows: Flags | Numbers) -> Self:
        return type(self)._make(column[rows] for column in self)

    def placed(self) -> Self:
        return self.where(self.visit >= 0)

    def presence(self) -> Presence:
        return Presence(self.person, self.start, self.end)


class Happenings:
    """It reads only the recordings that a question is about."""

    def __init__(self, timeline: Timeline, store: Store) -> None:
        self.timeline, self._store = timeline, store
        self._activity, self._scenes = Shelf(store, "activity"), Shelf(store, "scenes")

    def of(self, kinds: Collection[str], start: int = 0, end: int = times.LAST, people: Collection[int] = ()) -> Events:
        """Those that overlap a period, of these people or of all."""
        person, began, first, last = self._worn
        chosen = np.flatnonzero(
            (first < end) & (last > start) & (np.isin(person, list(people)) | (not people))
        ).tolist()
        shelves = [self._scenes] * ("scene" in kinds) + [self._activity] * bool(set(kinds) - {"scene"})
        keys = {source: self.timeline.sources[source].key for source in chosen}
        read = [each.tables(keys.values()) for each in shelves]
        parts = [(source, tables[key]) for tables in read for source, key in keys.items() if key in tables]
        table = pa.concat_tables([ACTIVITY.empty_table(), *(each for _, each in parts)])
        source = np.repeat([source for source, _ in parts], [len(each) for _, each in parts]).astype(np.int64)
        wanted = pc.is_in(table["kind"], pa.array(kinds, pa.string()))
        if "watched" in kinds:  # what was looked for in these may not be what is looked for now
            version = read_settings(self._store).get("version", "")
            stale = [each for each, key in keys.items() if not (self._activity.version(key) or "").startswith(version)]
            wanted = pc.and_not(wanted, pc.and_(pc.equal(table["kind"], "watched"), np.isin(source, stale)))
        table, source = table.filter(wanted), source[np.asarray(wanted)]
        came, went = (
            began[source] + (1000 * table[edge].to_numpy()).round().astype(np.int64)
            for edge in ("start_offset", "end_offset")
        )
        came, went = np.maximum(came, first[source]), np.minimum(went, last[source])
        columns = (table[name].to_numpy() for name in ("kind", "label", "sure"))
        found = Events(person[source], came, went, *columns, self._visits_at(source, came, went), source)  # type: ignore[call-arg]
        return found.where((came < went) & (came < end) & (went > start))

    def table(self, events: Events) -> pa.Table:
        t, e = self.timeline, events.where(np.lexsort((events.start, events.person)))
        placed, sources = e.visit >= 0, [t.sources[each] for each in e.source.tolist()]
        place, room = np.zeros((2, len(placed)), np.int32)
        place[placed], room[placed] = t.visits.place[e.visit[placed]], t.visits.room[e.visit[placed]]
        return pa.table(
            {
                "person": t.names.take(e.person),
                "start": pa.array(e.start, TIME),
                "end": pa.array(e.end, TIME),
                "kind": pa.array(e.kind, pa.string()),
                "label": pa.array(e.label, pa.string()),
                "sure": e.sure,
                "place": pc.if_else(pa.array(placed), place_names(place), None),
                "room": pc.if_else(pa.array(placed), t.room_names(room), None),
                "path": pa.array([each.path for each in sources], pa.string()),
                "offset": pa.array(
                    [each.offset(at) for each, at in zip(sources, e.start.tolist(), strict=True)], pa.float64()
                ),
            }
        )

    @cached_property
    def _worn(self) -> Ticks:
        """For each source that is a recording: its wearer, its start, and when they wore it from and until."""
        t = self.timeline
        used = t.recordings.filter(pc.field("status").isin(IN_THE_MAP))
        began, first, last = (
            used[name].cast(pa.int64()).fill_null(otherwise).to_numpy()
            for name, otherwise in (("start", 0), ("worn_from", 0), ("worn_until", SPAN))
        )
        ended = began + np.ceil(1000 * used["seconds"].fill_null(0).to_numpy()).astype(np.int64)
        people = [t.number(each) for each in used["person"].to_pylist()]
        return np.array([people, began, np.maximum(began, first), np.minimum(ended, last)], np.int64)

    def visits_during(self, source: Numbers, start: Ticks, end: Ticks) -> tuple[Ticks, Ticks]:
        """Pairs of a position in these and the row of a visit of that recording which overlaps it."""
        rows, starts, ends = self._filmed
        first = np.searchsorted(ends, on_lane(source, start), side="right")
        counts = (np.searchsorted(starts, on_lane(source, end)) - first).clip(0)
        return np.repeat(np.arange(len(first)), counts), rows[ranges(first, counts)]

    @cached_property
    def _filmed(self) -> tuple[Ticks, Ticks, Ticks]:
        """The visits from footage by recording and time, with their starts and ends on a lane for each recording."""
        v = self.timeline.visits
        rows = np.flatnonzero(self.timeline.filmed[v.source])
        rows = rows[stable_order(v.source[rows].astype(np.int64))]
        return rows, on_lane(v.source[rows], v.start[rows]), on_lane(v.source[rows], v.end[rows])

    def _visits_at(self, source: Numbers, start: Ticks, end: Ticks) -> Ticks:
        """The last that has begun by the middle of each; or failing that, the first during it."""
        (rows, starts, ends), found = self._filmed, np.full(len(source), -1)
        if len(rows):
            before = np.searchsorted(starts, on_lane(source, (start + end) // 2), side="right") - 1
            near = (before >= 0) & (on_lane(source, start) < ends[before] + CLOSE_UP)
            after = np.minimum(before + 1, len(rows) - 1)
            found = np.where(
                near, rows[before], np.where((after > before) & (starts[after] < on_lane(source, end)), rows[after], -1)
            )
        return found
