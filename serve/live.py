"""The record as a replica holds it: in memory, and read again when it changes."""

import time
from threading import Lock, Thread

from rayflow.record.state import State, version_of
from rayflow.store.changes import Log
from rayflow.store.policy import Policy
from rayflow.store.store import Store

WATCH_SECONDS = 1


class Live:
    """After a run, a correction or an erasure the store's stamp differs, and requests wait for the new state.

    The old one would miss contacts, or name someone who has been erased. Whatever leaves the stamp alone, such as a
    merge that has yet to be announced or a new day's expiry, is read in the background while requests go on.
    """

    def __init__(self, store: Store) -> None:
        self.store, self._lock = store, Lock()
        self._held: tuple[bytes, State] | None = None
        self.refresh()
        Thread(target=self._watch, daemon=True).start()

    def at_hand(self) -> State | None:
        return held[1] if (held := self._held) and held[0] == self.store.stamp() else None

    def current(self) -> State:
        return self.at_hand() or self.refresh()

    def refresh(self) -> State:
        with self._lock:
            stamp = self.store.stamp()
            state = self._held[1] if self._held else None
            log = Log.read(self.store, state.log if state else None)
            if not state or state.version != version_of(self.store.heads(), log, Policy(self.store, log)):
                older, state = state, State(self.store, log)
                if older:
                    state.inherit(older)
                if self._held and self._held[0] != stamp:
                    self._held = None  # nobody may use it any more, so its memory is free for the new one
                del older
                state.timeline.prepare()
            self._held = stamp, state
            return state

    def _watch(self) -> None:
        while True:
            time.sleep(WATCH_SECONDS)
            try:
                self.refresh()
            except Exception:
                self._held = None  # so that the next request meets the fault, and reports it
