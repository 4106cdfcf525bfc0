"""Who asked or changed what, and when. People appear only as opaque ids, so an erasure leaves the log whole."""

import atexit
import json
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from threading import Lock, Timer
from typing import Any

from typing_extensions import TypedDict

from rayflow.errors import StoreError
from rayflow.names import fold
from rayflow.store.store import Store

BURST_SECONDS = 1.0  # for which a program's further questions wait, to be written as one object


class Event(TypedDict):
    time: str
    by: str  # `token:` and a token's id, or `uid:` and an account's number
    action: str
    people: list[str]
    details: dict[str, Any]


class AuditLog:
    """A bucket can't append, so each write is a new object. Events that come while one is written share the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[Event] = []
        self.added = self.written = 0
        self._counting, self._timing, self._writing = Lock(), Lock(), Lock()
        self._written_at = -BURST_SECONDS

    def add(self, event: Event) -> None:
        with self._counting:
            self._waiting.append(event)
            self.added += 1

    def flush_soon(self) -> None:
        if time.monotonic() > self._written_at + BURST_SECONDS:
            self.flush()
        elif self._timing.acquire(blocking=False):
            atexit.register(self._flush_if_there)
            timer = Timer(BURST_SECONDS, self._end_burst)
            timer.daemon = True
            timer.start()

    def flush(self) -> None:
        with self._writing:
            if events := self._waiting.copy():
                name = f"audit/{datetime.now(UTC):%Y-%m-%d/%H%M%S%f}-{secrets.token_hex(4)}.jsonl"
                try:
                    self._store.folder.put(name, "".join(f"{json.dumps(event)}\n" for event in events).encode())
                except OSError as error:
                    raise StoreError(
                        f"Nothing is done without the audit log, which can't be written: {error}"
                    ) from error
                del self._waiting[: len(events)]
                self.written, self._written_at = self.written + len(events), time.monotonic()

    def _end_burst(self) -> None:
        try:
            self._flush_if_there()
        finally:
            atexit.unregister(self._flush_if_there)
            self._timing.release()
        if self._waiting and self._store.folder.exists():
            self.flush_soon()

    def _flush_if_there(self) -> None:
        if self._store.folder.exists():  # a store that has been removed must not come back
            self.flush()


class Auditor:
    """The audit log, for one user. For a token's holder, the service flushes it before each response."""

    def __init__(self, store: Store, log: AuditLog | None = None, token: str | None = None) -> None:
        self._store, self._log, self._token = store, log or AuditLog(store), token
        self.noted = False

    def note(self, action: str, people: Iterable[str | None] = (), *, at_once: bool = False, **details: object) -> None:
        """`details` must name nobody."""
        event = Event(
            time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            by=f"token:{self._token}" if self._token else f"uid:{os.getuid()}",
            action=action,
            people=[self._store.opaque(fold(person)) for person in people if person],
            details={name: value for name, value in details.items() if value is not None},
        )
        self._log.add(event)
        self.noted = True
        if at_once:
            self._log.flush()
        elif not self._token:
            self._log.flush_soon()


def read(store: Store, day: date | None = None) -> Iterator[Event]:
    """The events of one UTC day, or of all, newest first."""
    for folder in [day.isoformat()] if day else reversed(store.folder.names("audit")):
        for name in reversed(store.folder.names(f"audit/{folder}")):
            yield from map(json.loads, reversed(store.folder.get(f"audit/{folder}/{name}").splitlines()))
