"""Change the record. Each change is checked, audited, and then written as one object."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc
from typing_extensions import TypedDict

from rayflow import times
from rayflow.errors import NotFoundError, QueryError
from rayflow.folders import Location
from rayflow.footage.recording import Status
from rayflow.names import fold
from rayflow.record import corrections, importing
from rayflow.record.corrections import room_id
from rayflow.record.importing import ImportOptions, ImportReport
from rayflow.record.state import State
from rayflow.sheets.cells import Upload
from rayflow.store import changes, erasure, imports, plans
from rayflow.store.audit import Auditor
from rayflow.store.changes import Change, Entry
from rayflow.store.policy import NEVER
from rayflow.store.rooms import listed_id
from rayflow.store.rules import Rule
from rayflow.store.store import Store


class Made(TypedDict):
    id: str  # for `undo`
    time: str
    undone: bool
    change: dict[str, Any]


class Settings(TypedDict):
    timezone: str | None
    retention_days: int | None


class Editor:
    """Each method works on the record as it is when it is called. Rooms go by name or id."""

    def __init__(self, current: Callable[[], State], auditor: Auditor) -> None:
        self._current, self._auditor = current, auditor

    @classmethod
    def open(cls, store: Location, *, create: bool = False) -> "Editor":
        opened = Store.create(store) if create else Store.open(store)
        return cls(partial(State, opened), Auditor(opened))

    def name_room(self, room: str, name: str) -> Made:
        """A room that takes the name of one that only sheets know becomes that room."""
        return self._make(state := self._current(), corrections.naming(state, room, name))

    def merge_rooms(self, rooms: Sequence[str]) -> Made:
        """The first keeps its id and name. The result is private if any was, and has the longest own linger time."""
        return self._make(state := self._current(), corrections.merging(state, rooms))

    def split_room(self, room: str, places: Sequence[str], name: str | None = None) -> Made:
        """Make a new room of some of a room's places."""
        return self._make(state := self._current(), corrections.splitting(state, room, places, name))

    def confirm(self, rooms: Sequence[str]) -> Made:
        """Take a doubt off the review queue: two rooms are not one, or one is right as it is. No contact changes."""
        state = self._current()
        return self._make(state, changes.Confirm.of(rooms=[room_id(state, room) for room in rooms]))

    def reassign(self, person: str, room: str, start: str | date, end: str | date | None = None) -> Made:
        """Put in a room the person's visits that lie mostly in a period or, with no end, the visit at a moment."""
        return self._make(state := self._current(), corrections.reassigning(state, person, room, start, end), person)

    def set_linger(self, room: str, minutes: float | None) -> Made:
        """None takes the room's own time away."""
        state = self._current()
        return self._make(state, changes.SetLinger.of(room=room_id(state, room), minutes=minutes))

    def set_private(self, room: str, private: bool = True) -> Made:
        state = self._current()
        parts = [state.rooms.all[part].id for part in np.flatnonzero(state.rooms.whole == state.rooms.find(room))]
        parts = parts if private else [room_id(state, room)]  # a toilet that was merged by mistake keeps its mark
        return self._make(state, changes.SetPrivate.of(rooms=parts, private=private))

    def set_rule(self, name: str, **fields: object) -> Made:
        """Fields that aren't given stay as they are, or for a new rule take their defaults."""
        state = self._current()
        was = state.site.rules.get(fold(name), Rule.of())
        rule = Rule.of(**was.model_dump() | fields)
        if rule.within_hours and rule.least_minutes > 60 * rule.within_hours:
            raise QueryError("Nobody could be a contact: least_minutes is longer than within_hours.")
        if rule.most_incubation_days is not None and rule.least_incubation_days > rule.most_incubation_days:
            raise QueryError("least_incubation_days is more than most_incubation_days.")
        return self._make(state, changes.SetRule.of(name=name, rule=rule))

    def set_timezone(self, zone: str) -> Made:
        return self._make(self._current(), changes.SetTimezone(zone=times.zone_called(zone).key))

    def set_retention(self, days: int | None) -> Made:
        """Remove for good, now and from now on, whatever ended more than so many days ago. None keeps everything."""
        made = self._make(state := self._current(), changes.SetRetention.of(days=days))
        erasure.sweep(state.store)
        return made

    def import_visits(self, file: Location | Upload, **options: object) -> ImportReport:
        """All of a sheet's rows, or none. See `ImportOptions`."""
        state = self._current()
        change, imported, report = importing.prepare(state, file, ImportOptions.of(**options))
        if report["visits"] and change.sheet not in state.sheets:
            imports.write(state.store, change.sheet, imported)
            report["id"] = self._make(state, change)["id"]
            erasure.sweep_if_changed(state.store, state.policy)
        return report

    def erase(self, person: str) -> Made:
        """Remove a person's data for good, and keep it from coming back."""
        state = self._current()
        store, policy, owner = state.store, state.policy, state.store.opaque(fold(person))
        rows = state.recordings.to_pylist()
        planned = [trace for _, traces in plans.read(store) for trace in traces if trace.owner == owner]
        own = [row for row in rows if policy.trace(row).owner == owner]
        if not (own or planned or policy.erased_at(person) > NEVER or erasure.has_name(store, person)):
            state.timeline.number(person)
        # A copy of someone else's recording, or a stray file that others have too, stays theirs.
        footage = {trace.fingerprint for trace in planned} - {row["fingerprint"] for row in rows}
        footage |= {row["fingerprint"] for row in own if row["opening"] and row["status"] != Status.DUPLICATE}
        tombstone = changes.Erase(person=owner, footage=sorted(store.opaque(str(each)) for each in footage))
        made = self._make(state, tombstone, person)
        imports.unname(store, person)
        erasure.sweep(store)
        return made

    def dismiss(self, path: str) -> None:
        """Forget a held or failed file. If it is still in the footage, the next run finds it again."""
        state = self._current()
        unusable = (pc.field("path") == path) & pc.field("status").isin([Status.HELD, Status.FAILED])
        if not (people := state.recordings.filter(unusable)["person"].to_pylist()):
            raise NotFoundError(f"No held or failed file is called {path!r}. `rayflow export recordings` lists them.")
        self._auditor.note("dismiss", people, at_once=True)
        state.store.revise(lambda snapshot: snapshot._replace(recordings=snapshot.recordings.filter(~unusable)))
        state.store.touch()

    def undo(self, change: str) -> Made:
        state = self._current()
        made, target = self._make(state, corrections.undoing(state, change)), corrections.entry(state, change).change
        if isinstance(target, changes.Import):
            self._remove_sheet(self._current(), target.sheet)
        return made

    def entry(self, change: str) -> Entry:
        return corrections.entry(self._current(), change)

    def history(self) -> list[Made]:
        """Oldest first."""
        log = self._current().log
        self._auditor.note("list changes")
        return [_made(entry, entry.id in log.undone) for entry in log.entries]

    def settings(self) -> Settings:
        state = self._current()
        zone, retention = state.site.zone, state.log.latest(changes.SetRetention)
        return Settings(timezone=str(zone) if zone else None, retention_days=retention.days if retention else None)

    def _remove_sheet(self, state: State, sheet: str) -> None:
        """With the names of its rooms, unless corrected. In a sheet whose columns were mixed up, they are people's."""
        mentioned = "".join(entry.change.model_dump_json() for entry in state.log.entries)
        for entry in state.log.entries:
            if isinstance(change := entry.change, changes.Import) and change.sheet == sheet:
                if entry.id not in state.log.undone:  # it was imported twice at the same moment
                    self._make(state, changes.Undo(change=entry.id))
                rooms = [name for name in change.rooms if listed_id(name) in mentioned]
                changes.write(state.store, entry._replace(change=change.model_copy(update={"rooms": rooms})))
        imports.remove(state.store, sheet)

    def _make(self, state: State, change: Change, person: str | None = None) -> Made:
        entry = state.log.draft(change)
        self._auditor.note(f"change: {change.kind}", [person], change=entry.id, at_once=True)
        changes.write(state.store, entry)
        return _made(entry, False)


def _made(entry: Entry, undone: bool) -> Made:
    change = entry.change.model_dump(exclude={"footage", "openings"})
    return Made(id=entry.id, time=entry.time.isoformat(timespec="seconds"), undone=undone, change=change)
