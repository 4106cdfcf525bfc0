"""Who was where, by the wall clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.contacts.coverage import Coverage
from rayflow.contacts.intervals import Flags, Numbers, Ticks, ranges
from rayflow.contacts.stays import RoomIndex, Stays
from rayflow.errors import UnknownPersonError
from rayflow.footage.recording import NEEDS_ATTENTION
from rayflow.names import fold, suggestion
from rayflow.store.rooms import Rooms
from rayflow.store.tables import SAVED_VISITS, TIME

NOWHERE = -1  # the place of a visit that is known only by its room
Rows = Numbers | slice


class Source(NamedTuple):
    """A recording or an imported sheet."""

    key: str  # the fingerprint, or the sheet's id
    path: str
    start: int | None  # None for a sheet
    clock: str | None
    clock_uncertainty: float | None
    speed: float = 1.0

    def offset(self, moment: int) -> float | None:
        """In seconds of the file."""
        return None if self.start is None else round((moment - self.start) / 1000 / self.speed, 3)


class Visits(NamedTuple):
    """Times are in milliseconds since 1970."""

    person: NDArray[np.int32]
    start: Ticks
    end: Ticks
    room: NDArray[np.int32]
    place: NDArray[np.int32]
    confidence: NDArray[np.float32]
    doubt: NDArray[np.int32]  # which of the `choices`
    source: NDArray[np.int32]
    position: NDArray[np.int32]  # in its source: a line, or the offset in milliseconds at which it was filmed
    follows: Flags  # whether the walk goes on from the row before
    still: Flags  # whether the camera had been put down, so that its wearer may have been anywhere


class Overruled(NamedTuple):
    """What a camera saw that the visits no longer tell. It decides only which pictures are withheld."""

    cut: Stays  # visits that gave way to another of the wearer's cameras, with the source in place of the person
    moved: set[tuple[int, int]]  # the place of each visit that a curator moved, and the room that they moved it to


@dataclass
class Timeline:
    """Those of a person's visits that come from footage never overlap. Those from sheets may."""

    visits: Visits  # by person and start
    people: list[str]
    rooms: Rooms
    sources: list[Source]
    choices: list[tuple[int, ...]]  # a doubtful visit's room and its rivals. The first, for sure visits, is empty.
    recordings: pa.Table
    cutoff: int = 0  # visits that ended before it have expired
    overruled: Overruled | None = None

    def number(self, person: str) -> int:
        if fold(person) not in self._numbers:
            raise UnknownPersonError(f"Nobody in the store is called {person!r}.{suggestion(person, self.people)}")
        return self._numbers[fold(person)]

    def rows_of(self, person: int, start: int, end: int) -> Ticks:
        first, last = map(int, self._firsts[person : person + 2])
        return first + np.flatnonzero((self.visits.start[first:last] < end) & (self.visits.end[first:last] > start))

    def stays(self, rows: Rows) -> Stays:
        """Unbroken runs of these visits in one room, and a copy of each doubtful one in each of its rival rooms."""
        v = self.visits
        stays = Stays(v.person[rows], v.room[rows], v.start[rows], v.end[rows], v.doubt[rows])
        if (goes_on := v.follows[rows][1:]).any():
            goes_on = goes_on & (stays.start[1:] == stays.end[:-1])
            for column in (stays.person, stays.room, stays.doubt):
                goes_on &= column[1:] == column[:-1]
            stays = stays.where(np.append(True, ~goes_on))._replace(end=stays.end[np.append(~goes_on, True)])
        if not stays.doubt.any():
            return stays
        doubtful, room = self.rivals_of(stays.doubt)
        copies = stays.where(doubtful)
        return Stays.joined(stays, copies._replace(room=room, doubt=-copies.doubt))

    def rivals_of(self, doubt: Numbers) -> tuple[Ticks, NDArray[np.int32]]:
        """A position in `doubt` and a room, for each rival of each."""
        firsts, counts, rivals = self._rivals
        choice = doubt[doubtful := np.flatnonzero(doubt)]
        return np.repeat(doubtful, counts[choice]), rivals[ranges(firsts[choice], counts[choice])]

    def prepare(self) -> None:
        """Build now what the first question would."""
        _ = self.index, self.coverage, self.span, self.names, self._firsts, self._numbers

    @cached_property
    def index(self) -> RoomIndex:
        return RoomIndex(self.stays(slice(None)), len(self.rooms.all))

    @cached_property
    def coverage(self) -> Coverage:
        v, count = self.visits, len(self.people)
        unusable = self.recordings.filter(pc.field("status").isin(NEEDS_ATTENTION))["person"].drop_null().to_pylist()
        return Coverage.of(
            Stays(v.person, v.room, v.start, v.end, v.doubt).where(~v.still if v.still.any() else slice(None)),
            unusable=np.bincount(np.array([self.number(person) for person in unusable], int), minlength=count),
            filmed=np.bincount(v.person[self.filmed[v.source]], minlength=count) > 0,
            off_map=np.bincount(v.person[self.rooms.off_map[v.room]], minlength=count) > 0,
        )

    @cached_property
    def filmed(self) -> Flags:
        """For each source, whether it is a recording."""
        return np.array([source.start is not None for source in self.sources], bool)

    @cached_property
    def span(self) -> tuple[int, int]:
        return (int(self.visits.start.min()), int(self.visits.end.max())) if len(self.visits.start) else (0, 0)

    @cached_property
    def names(self) -> pa.Array:
        return pa.array(self.people, pa.string())

    def room_names(self, rooms: Numbers) -> pa.Array:
        return pa.array(self.rooms.labels, pa.string()).take(rooms)

    def table(self, rows: Rows = slice(None)) -> pa.Table:
        v = Visits._make(column[rows] for column in self.visits)
        path, start, clock, uncertainty, speed = (
            pa.array([getattr(source, name) for source in self.sources], kind).take(v.source)
            for name, kind in zip(
                Source._fields[1:], (pa.string(), pa.int64(), pa.string(), pa.float64(), pa.float64()), strict=True
            )
        )
        rivals = [[self.rooms.labels[room] for room in choice[1:]] for choice in self.choices]
        columns = {
            "person": self.names.take(v.person),
            "start": pa.array(v.start, TIME),
            "end": pa.array(v.end, TIME),
            "place": place_names(v.place),
            "room": self.room_names(v.room),
            "seconds": (v.end - v.start) / 1000,
            "path": path,
            "offset": pc.round(pc.divide(pc.subtract(v.start, start), pc.multiply(speed, 1000)), 3),
            "confidence": v.confidence.astype(float).round(3),
            "rivals": pa.array(rivals, pa.list_(pa.string())).take(v.doubt),
            "room_id": pa.array([room.id for room in self.rooms.all], pa.string()).take(v.room),
            "line": pa.array(v.position, mask=self.filmed[v.source]),
            "clock": clock,
            "clock_uncertainty": uncertainty,
            "still": v.still,
        }
        return pa.table(columns, schema=SAVED_VISITS)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {fold(person): number for number, person in enumerate(self.people)}

    @cached_property
    def _firsts(self) -> Ticks:
        return np.searchsorted(self.visits.person, np.arange(len(self.people) + 1, dtype=np.int32))

    @cached_property
    def _rivals(self) -> tuple[Ticks, Ticks, NDArray[np.int32]]:
        counts = np.array([len(choice[1:]) for choice in self.choices])
        rivals = np.array([room for choice in self.choices for room in choice[1:]], np.int32)
        return np.cumsum(counts) - counts, counts, rivals


def place_names(places: Numbers) -> pa.Array:
    """`place-1` is number 0."""
    return pc.binary_join_element_wise("place", pa.array(places + 1, mask=places == NOWHERE).cast(pa.string()), "-")


def doubts(
    room: Numbers, rivals: pa.Array, still: Flags, rooms: Sequence[int]
) -> tuple[NDArray[np.int32], list[tuple[int, ...]]]:
    """Each visit's choice of rooms, and the distinct choices. `rooms` gives the room that each rival stands for."""
    doubt, numbers = np.zeros(len(room), np.int32), {tuple[int, ...](): 0}
    rows = np.flatnonzero((np.asarray(pc.list_value_length(rivals)) > 0) | still)
    own = pa.array(2 * room[rows] + still[rows]).cast(pa.string())
    listed = pc.binary_join(rivals.take(rows).cast(pa.list_(pa.string())), " ")
    as_text = pc.binary_join_element_wise(own, listed, " ")  # so that each kind is worked out once
    kind = np.asarray(pc.index_in(as_text, pc.unique(as_text)))
    firsts = rows[np.unique(kind, return_index=True)[1]]
    for row, others in zip(firsts.tolist(), rivals.take(firsts).to_pylist(), strict=True):
        if len(choice := tuple(dict.fromkeys([int(room[row]), *(rooms[other] for other in others)]))) > 1 or still[row]:
            doubt[row] = numbers.setdefault(choice, len(numbers))
    doubt[rows] = doubt[firsts][kind]
    return doubt, list(numbers)
