"""What `enrich` found, by the wall clock, with its wearer and the visit that it was in."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow import times
from rayflow.contacts.intervals import SPAN, Flags, Numbers, Presence, Ticks, on_lane, ranges
from rayflow.contacts.timeline import Timeline, place_names
from rayflow.footage.recording import IN_THE_MAP
from rayflow.store.shelves import Shelf, read_settings
from rayflow.store.store import Store
from rayflow.store.tables import ACTIVITY, TIME

KINDS = ("scene", "object", "hand region", "touch", "look", "gaze", "watched")
CLOSE_UP = 60_000  # milliseconds after a visit, in which a view too close to be placed is taken to be there too
LONGEST_CLOSE_UP = 10 * times.MINUTE  # from a visit, within which such a view may be there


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
        visit = self._visits_at(person[source], came, went)
        found = Events(person[source], came, went, *columns, visit, source)  # type: ignore[call-arg]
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

    def visits_about(self, events: Events, reach: Ticks | int = 0) -> tuple[Ticks, Ticks]:
        """Pairs of an event and a visit that it may belong to: any within its reach, or on either side of its gap."""
        rows, starts, ends = self._filmed
        start, end = on_lane(events.person, events.start), on_lane(events.person, events.end)

        def within(margin: Ticks | int) -> tuple[Ticks, Ticks]:
            return np.searchsorted(ends, start - margin, side="right"), np.searchsorted(starts, end + margin)

        (first, last), near, far = within(0), within(reach), within(LONGEST_CLOSE_UP)
        in_gap = first == last
        first, last = (first - in_gap).clip(far[0], near[0]), (last + in_gap).clip(near[1], far[1])
        return np.repeat(np.arange(len(first)), last - first), rows[ranges(first, last - first)]

    @cached_property
    def _filmed(self) -> tuple[Ticks, Ticks, Ticks]:
        """The visits from footage, with their starts and ends on a lane for each wearer, who may have two cameras."""
        v = self.timeline.visits
        rows = np.flatnonzero(self.timeline.filmed[v.source])
        return rows, on_lane(v.person[rows], v.start[rows]), on_lane(v.person[rows], v.end[rows])

    def _visits_at(self, person: Numbers, start: Ticks, end: Ticks) -> Ticks:
        """The last that has begun by the middle of each; or failing that, the first during it."""
        (rows, starts, ends), found = self._filmed, np.full(len(person), -1)
        if len(rows):
            before = np.searchsorted(starts, on_lane(person, (start + end) // 2), side="right") - 1
            near = (before >= 0) & (on_lane(person, start) < ends[before] + CLOSE_UP)
            after = np.minimum(before + 1, len(rows) - 1)
            found = np.where(
                near, rows[before], np.where((after > before) & (starts[after] < on_lane(person, end)), rows[after], -1)
            )
        return found
