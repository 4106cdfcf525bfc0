"""The record at one moment: a snapshot, with the log of changes played over it."""

import hashlib
from copy import copy
from datetime import UTC, datetime
from functools import cached_property

from rayflow import times
from rayflow.contacts import assemble
from rayflow.contacts.happenings import Happenings
from rayflow.contacts.question import Site
from rayflow.contacts.timeline import Timeline
from rayflow.names import fold
from rayflow.store import changes, erasure, imports, rules
from rayflow.store.changes import Change, Log
from rayflow.store.policy import Policy
from rayflow.store.rooms import Rooms
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY


class State:
    """Reading one carries out any erasure or expiry that is due. The visits are read only when they are needed."""

    def __init__(self, store: Store, log: Log | None = None, supposed: Change | None = None) -> None:
        self.store, self._supposed = store, supposed
        self._read(log)

    @cached_property
    def timeline(self) -> Timeline:
        """If a run has replaced the snapshot by now, the whole state moves on to the new one."""
        while list(heads := self.store.read(assemble.NEEDS)) != self.heads:
            self._read(self.log)
        assembly = assemble.Assembly(self.recordings, self.rooms, self.log)
        if heads:
            assembly.add_footage(heads[self.heads[0]].visits, heads[self.heads[0]].map)
        else:
            assembly.add_footage(*(schema.empty_table() for schema in assemble.NEEDS.values()))
        del heads
        for change in self.sheets.values():
            assembly.add_sheet(change, imports.read(self.store, change.sheet))
        return assembly.timeline(times.ticks(self.policy.cutoff))

    @cached_property
    def happenings(self) -> Happenings:
        return Happenings(self.timeline, self.store)

    def inherit(self, older: "State") -> None:
        """Take an older state's visits, if the changes since then have moved none of them."""
        if self._placing() == older._placing():
            self.timeline = copy(older.timeline)
            self.timeline.rooms = self.rooms

    def supposing(self, change: Change) -> "State":
        """As it would be after a change that is not written."""
        state = State(self.store, self.log, change)
        state.inherit(self)
        return state

    def _read(self, known: Log | None) -> None:
        self.read_at, self.log = datetime.now(UTC), Log.read(self.store, known)
        self.policy = Policy(self.store, self.log)
        if erasure.sweep_if_due(self.store, self.policy):
            self.log = Log.read(self.store, self.log)
        if self._supposed:
            self.log = Log([*self.log.entries, self.log.draft(self._supposed)])
        heads = self.store.read(["recordings", "rooms"])
        snapshot = next(iter(heads.values()), EMPTY)
        self.heads, self.recordings, self.rooms = list(heads), snapshot.recordings, Rooms(snapshot.rooms, self.log)
        self.version = version_of(self.heads, self.log, self.policy)
        self.sheets = {change.sheet: change for _, change in self.log.standing(changes.Import)}
        own = {fold(change.name): change.rule for _, change in self.log.standing(changes.SetRule)}
        self.site = Site(self.log.zone, rules.presets() | own, self.rooms)

    def _placing(self) -> object:
        listed = list(map(self.rooms.listed, self.sheets))
        moves = [entry.name for entry, _ in self.log.standing(changes.Reassign)]
        rooms = [(room.id, room.into) for room in self.rooms.all]
        return self.heads, self.policy.signature, list(self.sheets), listed, moves, rooms, self.rooms.moved


def version_of(heads: list[str], log: Log, policy: Policy) -> str:
    return hashlib.sha256(repr((heads, [entry.name for entry in log.entries], policy.signature)).encode()).hexdigest()[
        :12
    ]
