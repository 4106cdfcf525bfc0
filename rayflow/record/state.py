"""The record at one moment: a snapshot, with the log of changes played over it."""

import hashlib
from copy import copy
from datetime import UTC, datetime
from functools import cached_property

import pyarrow as pa

from rayflow.contacts import assemble
from rayflow.contacts.question import Site
from rayflow.contacts.timeline import Timeline
from rayflow.errors import StoreError
from rayflow.names import fold
from rayflow.store import changes, erasure, imports, rules
from rayflow.store.changes import Log
from rayflow.store.policy import Policy
from rayflow.store.rooms import Rooms
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY


class State:
    """Reading one carries out any erasure or expiry that is due. The visits are read only when they are needed."""

    def __init__(self, store: Store, log: Log | None = None) -> None:
        self.read_at = datetime.now(UTC)
        self.store, self.log = store, Log.read(store, log)
        self.policy = Policy(store, self.log)
        if erasure.sweep_if_due(store, self.policy):
            self.log = Log.read(store, self.log)
        heads = store.read(assemble.NEEDS)
        self.heads, self.snapshot = list(heads), next(iter(heads.values()), EMPTY)
        self.rooms = Rooms(self.snapshot.rooms, self.log)
        self.version = version_of(self.heads, self.log, self.policy)

    @cached_property
    def site(self) -> Site:
        own = {fold(change.name): change.rule for _, change in self.log.standing(changes.SetRule)}
        return Site(self.log.zone, rules.presets() | own, self.rooms)

    @cached_property
    def timeline(self) -> Timeline:
        sheets = ((change, imports.read(self.store, change.sheet)) for change in self.sheets.values())
        try:
            return assemble.assemble(self.snapshot, sheets, self.rooms, self.log)
        except FileNotFoundError as error:
            raise StoreError(f"{error.filename or error} is missing. Restore it from a backup.") from error
        finally:
            pa.default_memory_pool().release_unused()

    @cached_property
    def sheets(self) -> dict[str, changes.Import]:
        return {change.sheet: change for _, change in self.log.standing(changes.Import)}

    def inherit(self, older: "State") -> None:
        """Take an older state's visits, if the changes since then have moved none of them."""
        if self._placing() == older._placing():
            self.timeline = copy(older.timeline)
            self.timeline.rooms = self.rooms

    def _placing(self) -> object:
        listed = [self.rooms.find(name) for change in self.sheets.values() for name in change.rooms]
        moves = [entry.name for entry, _ in self.log.standing(changes.Reassign)]
        rooms = [(room.id, room.into) for room in self.rooms.all]
        return self.heads, self.policy.signature, list(self.sheets), listed, moves, rooms, self.rooms.moved


def version_of(heads: list[str], log: Log, policy: Policy) -> str:
    return hashlib.sha256(repr((heads, [entry.name for entry in log.entries], policy.signature)).encode()).hexdigest()[
        :12
    ]
