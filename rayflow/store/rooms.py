"""The rooms as curators have left them: the map's own, with the log of changes played over them."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.errors import NotFoundError
from rayflow.names import fold, suggestion
from rayflow.store import changes
from rayflow.store.changes import Log
from rayflow.store.tables import Snapshot


@dataclass
class Room:
    id: str
    name: str | None = None
    on_map: bool = True  # false if only sheets know it
    private: bool = False
    linger_minutes: float | None = None
    into: int | None = None  # the room that it has become part of

    @property
    def label(self) -> str:
        return self.name or self.id


class Held(NamedTuple):
    """What a new merge must know of the changes."""

    room: NDArray[np.int64]  # of each visit on the map, after splits
    split: list[int]  # the rooms on either side of a split
    named: dict[int, int]  # for each room that is part of a named one, that one
    rooms: pa.Table  # the map's, and those that were split from them
    names: frozenset[str]  # folded, that no new room may have as its id
    places: int  # below which no new place may be numbered


class Rooms:
    """Rooms are numbered: first the map's, as in its table, and then those that changes made."""

    def __init__(self, table: pa.Table, log: Log) -> None:
        self._table = table
        self.all = [Room(row["id"], row["name"], into=row["successor"]) for row in table.to_pylist()]
        self.moved: dict[int, int] = {}  # the room of each place that was split off
        self._numbers = {room.id: number for number, room in enumerate(self.all)}
        self._called = {fold(room.name): number for number, room in enumerate(self.all) if room.name}  # now or before
        self._listed: dict[str, dict[str, int]] = {}  # for each sheet, the rooms that its names meant when it came
        self._parted: set[int] = set()
        self._marked: set[int] = set()  # private or not, by a curator
        for entry in log.entries:
            self._play(entry.change, entry.id in log.undone)
        for number, origin in enumerate(table["origin"].to_pylist()):  # a part of a toilet may be the toilet
            if origin is not None and self._root(number) not in self._marked:
                self.all[self._root(number)].private |= self.all[self._root(origin)].private
        self.whole = np.array([self._root(number) for number in range(len(self.all))], np.int32)
        self.confirmed = {frozenset(map(self.by_id, change.rooms)) for _, change in log.standing(changes.Confirm)}
        self.labels = self._distinct_labels()
        self.off_map = np.array([not room.on_map for room in self.all], bool)
        self.lingers = {
            room.id: room.linger_minutes for room in self.all if room.into is None and room.linger_minutes is not None
        }

    def find(self, name: str) -> int:
        """By name, former name or id."""
        if (number := self.get(name)) is None:
            raise NotFoundError(f"There is no room called {name!r}.{suggestion(name, self.labels)}")
        return number

    def get(self, name: str) -> int | None:
        number = self._called.get(fold(name), self._numbers.get(fold(name)))
        return None if number is None else self._root(number)

    def listed(self, sheet: str) -> dict[str, int]:
        return {name: self._root(number) for name, number in self._listed[sheet].items()}

    def by_id(self, room: str) -> int | None:
        return self._root(self._numbers[room]) if room in self._numbers else None

    def of_visits(self, mapped: pa.Table) -> NDArray[np.int64]:
        """The room of each visit on the map after splits, but before merges."""
        place, room = mapped["place"].to_numpy(), mapped["room"].to_numpy()
        moved = np.full(max([place.max(initial=0), *self.moved]) + 1, -1, room.dtype)
        moved[list(self.moved)] = list(self.moved.values())
        return np.asarray(np.where(moved[place] < 0, room, moved[place]))

    def held(self, snapshot: Snapshot) -> Held:
        room = self.of_visits(snapshot.map)
        split = sorted({number for number in self.moved.values() if number >= len(self._table)})
        stored = np.arange(len(self.all))
        stored[split] = len(self._table) + np.arange(len(split))
        rows = [{"room": stored[number], "id": self.all[number].id} for number in split]
        return Held(
            stored[room],
            [int(stored[number]) for number in self._parted if number < len(self._table) or number in split],
            {
                int(stored[number]): int(self.whole[number])
                for number in [*range(len(self._table)), *split]
                if self.all[self.whole[number]].name
            },
            pa.concat_tables([self._table, pa.Table.from_pylist(rows, self._table.schema)]),
            frozenset(self._called),
            int(max([snapshot.map["place"].to_numpy().max(initial=-1), *self.moved])) + 1,
        )

    def _distinct_labels(self) -> list[str]:
        """An undo or a survey can give two rooms one name."""
        uses = Counter(fold(room.label) for room in self.all if room.into is None)
        for number, room in enumerate(self.all):
            if room.into is None and room.name and uses[fold(room.name)] > 1:
                room.name = f"{room.name} ({room.id})"
                self._called[fold(room.name)] = number
        return [room.label for room in self.all]

    def _play(self, change: changes.Change, undone: bool) -> None:
        match change:
            case changes.Import():  # even if undone, since the corrections to its rooms serve the next import too
                found = {fold(name): self._add_listed(name) for name in change.rooms}
                if not undone:
                    self._listed.setdefault(change.sheet, found)
            case changes.SplitRoom():
                self._split(change, undone)
            case _ if undone:
                pass
            case changes.NameRoom():
                self._name(self._use(change.room), change.name)
            case changes.MergeRooms():
                for other in change.rooms[1:]:
                    self._join(self._use(change.rooms[0]), self._use(other))
            case changes.SetLinger():
                self.all[self._use(change.room)].linger_minutes = change.minutes
            case changes.SetPrivate():
                for number in map(self._use, change.rooms):
                    self.all[number].private = change.private
                    self._marked.add(number)
            case changes.Reassign():
                self._use(change.room)

    def _add_listed(self, name: str) -> int:
        known = self.get(name)
        number = self._add(Room(listed_id(name), name, on_map=False, into=known))
        return self._called.setdefault(fold(name), number) if known is None else known

    def _split(self, change: changes.SplitRoom, undone: bool) -> None:
        old, new = self._use(change.room), self._use(change.new_room)
        if not undone or self._numbers[change.new_room] < len(self._table):
            self._parted |= {self._numbers[change.room], self._numbers[change.new_room]}
        if undone:  # a merge may have drawn it on the map by now
            self._join(old, new)
        else:
            self.all[new].private, self.all[new].linger_minutes = self.all[old].private, self.all[old].linger_minutes
            self.moved |= dict.fromkeys(change.places, new)
            if change.name:
                self._name(new, change.name)

    def _name(self, number: int, name: str) -> None:
        """A room on the map that takes the name of one from a sheet is that room."""
        other = self.get(name)
        if other is not None and not self.all[other].on_map and fold(self.all[other].label) == fold(name):
            self._join(number, other)
        self.all[number].name, self._called[fold(name)] = name, number

    def _join(self, number: int, other: int) -> None:
        if (number := self._root(number)) != (other := self._root(other)):
            room, part = self.all[number], self.all[other]
            lingers = [each.linger_minutes for each in (room, part) if each.linger_minutes is not None]
            room.name, room.linger_minutes, part.into = room.name or part.name, max(lingers, default=None), number
            room.private, room.on_map = room.private or part.private, room.on_map or part.on_map

    def _add(self, room: Room) -> int:
        if room.id not in self._numbers:
            self._numbers[room.id] = len(self.all)
            self.all.append(room)
        return self._numbers[room.id]

    def _use(self, room: str) -> int:
        return self._root(self._add(Room(room)))

    def _root(self, number: int) -> int:
        while (into := self.all[number].into) is not None:
            number = into
        return number


def listed_id(name: str) -> str:
    """Of the room that a sheet's name makes, where there is none of that name."""
    return f"room-i{hashlib.sha256(fold(name).encode()).hexdigest()[:10]}"
