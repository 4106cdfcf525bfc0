"""The log of changes to the record. Each is one object, so writers need no lock. None names a person."""

import secrets
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from typing import Annotated, Literal, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field, TypeAdapter, ValidationError

from rayflow import times
from rayflow.errors import StoreError
from rayflow.forms import Form, Name
from rayflow.store.parquet import read_ahead
from rayflow.store.rules import Minutes, Rule
from rayflow.store.store import Store

RetentionDays = Annotated[int, Field(ge=1, le=36_500)]


class NameRoom(Form):
    kind: Literal["name"] = "name"
    room: str
    name: Name


class MergeRooms(Form):
    kind: Literal["merge"] = "merge"
    rooms: list[str]  # the first keeps its id


class SplitRoom(Form):
    kind: Literal["split"] = "split"
    room: str
    places: list[int]
    new_room: str
    name: Name | None


class Reassign(Form):
    kind: Literal["reassign"] = "reassign"
    room: str
    visits: dict[str, list[int]]  # by fingerprint, their offsets in milliseconds; by sheet, their lines
    openings: dict[str, str]  # by fingerprint, to know a recording again in a better copy


class SetLinger(Form):
    kind: Literal["linger"] = "linger"
    room: str
    minutes: Minutes | None


class SetPrivate(Form):
    kind: Literal["private"] = "private"
    rooms: list[str]  # when marking, all parts of a merged room, so that undoing the merge bares none
    private: bool


class Confirm(Form):
    kind: Literal["confirm"] = "confirm"
    rooms: list[str] = Field(min_length=1, max_length=2)  # two that are not one, or one that is right


class Import(Form):
    kind: Literal["import"] = "import"
    sheet: str
    rooms: list[str]  # as the sheet names them
    clock_uncertainty: float


class SetRule(Form):
    kind: Literal["rule"] = "rule"
    name: Name
    rule: Rule


class SetTimezone(Form):
    kind: Literal["timezone"] = "timezone"
    zone: str


class SetRetention(Form):
    kind: Literal["retention"] = "retention"
    days: RetentionDays | None


class Erase(Form):
    """A tombstone, in opaque ids."""

    kind: Literal["erase"] = "erase"
    person: str
    footage: list[str]


class Undo(Form):
    kind: Literal["undo"] = "undo"
    change: str


Correction = NameRoom | MergeRooms | SplitRoom | Reassign | SetLinger | SetPrivate | Confirm
Change = Correction | Import | SetRule | SetTimezone | SetRetention | Erase | Undo
C = TypeVar("C", bound=Change)


class Entry(NamedTuple):
    name: str  # of its object: the time in microseconds, and its id
    change: Change

    @property
    def id(self) -> str:
        return self.name.removesuffix(".json").partition("-")[2]

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(_microseconds(self.name) / 1e6, UTC)


class Log:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self.entries = entries
        self.undone = {entry.change.change for entry in entries if isinstance(entry.change, Undo)}

    @classmethod
    def read(cls, store: Store, known: "Log | None" = None) -> "Log":
        names, had = store.folder.names("changes"), {entry.name: entry for entry in (known or Log()).entries}
        names = [name for name in names if name.endswith(".json")]
        new = [name for name in names if name not in had]
        had |= {entry.name: entry for entry in read_ahead(partial(_read, store), new) if entry}
        return cls([had[name] for name in names if name in had])

    def standing(self, kind: type[C]) -> Iterator[tuple[Entry, C]]:
        """The changes of one kind that have not been undone, oldest first."""
        for entry in self.entries:
            if isinstance(entry.change, kind) and entry.id not in self.undone:
                yield entry, entry.change

    def latest(self, kind: type[C]) -> C | None:
        return next((change for _, change in reversed(list(self.standing(kind)))), None)

    @property
    def zone(self) -> ZoneInfo | None:
        """The site's."""
        return times.zone_called(change.zone) if (change := self.latest(SetTimezone)) else None

    def draft(self, change: Change) -> Entry:
        """After all that this log has, even if this machine's clock is slow."""
        now = max([time.time_ns() // 1000, *(_microseconds(entry.name) + 1 for entry in self.entries[-1:])])
        return Entry(f"{now:017}-{secrets.token_hex(5)}.json", change)


def write(store: Store, entry: Entry) -> None:
    store.folder.put(f"changes/{entry.name}", entry.change.model_dump_json().encode())
    store.touch()


def _read(store: Store, name: str) -> Entry | None:
    try:
        return Entry(name, _adapter().validate_json(store.folder.get(f"changes/{name}")))
    except FileNotFoundError:  # an erasure has just taken it
        return None
    except ValidationError as error:
        raise StoreError(f"{store.folder}/changes/{name} is damaged. Restore it from a backup.") from error


@cache
def _adapter() -> TypeAdapter[Change]:
    return TypeAdapter(Annotated[Change, Field(discriminator="kind")])


def _microseconds(name: str) -> int:
    return int(name.partition("-")[0])
