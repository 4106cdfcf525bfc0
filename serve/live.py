"""The archive as the service holds it: merged in memory, and merged again whenever a run publishes."""

from threading import Lock

from rayflow.archive import Archive
from rayflow.places import merge
from rayflow.store.store import Store


class LiveArchive:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, Lock()
        self._heads = store.heads()
        self._archive = self._merged()

    def current(self) -> Archive:
        """Waits for a new merge rather than answer from the old one, which would miss the newest contacts."""
        if self._store.heads() != self._heads:
            with self._lock:
                if (heads := self._store.heads()) != self._heads:
                    self._archive, self._heads = self._merged(), heads
        return self._archive

    def _merged(self) -> Archive:
        snapshot = self._store.newest(["recordings", *merge.NEEDS])
        return Archive(merge.merge(snapshot))
