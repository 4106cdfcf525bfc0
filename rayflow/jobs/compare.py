"""The actors that compare visits: within a recording to build its graph, and across the archive to link it."""

from collections import deque
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayTaskError

from rayflow.jobs import hardware
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot

RESTARTS = 2
QUEUED_RECORDINGS = 4  # for each actor; beyond that, decoding waits


class Comparer:
    def __init__(self, store: Store, threads: int) -> None:
        self._store, self._device = store, hardware.claim_device(threads)

    def commit(self, fingerprint: str, samples: pa.Table, seconds: float) -> None:
        from rayflow.places.graph import place_graph  # torch loads in the actors alone

        self._store.commit(fingerprint, samples, place_graph(samples, seconds, self._device))

    def link(self, snapshot: Snapshot, fingerprints: list[str]) -> Snapshot:
        from rayflow.places.link import link
        from rayflow.places.merge import merge

        linked = link(snapshot, self._store, fingerprints, self._device)
        return linked._replace(map=merge(linked))


class Comparers:
    """The driver's side of the pool."""

    def __init__(self, store: Store) -> None:
        pool = hardware.comparers()
        actor = ray.remote(num_cpus=0, num_gpus=pool.gpus, max_restarts=RESTARTS, max_task_retries=RESTARTS)(Comparer)
        self._actors: Iterator[Any] = cycle([actor.remote(store, pool.threads) for _ in range(pool.size)])
        self._commits: deque[ray.ObjectRef[None]] = deque()
        self._most_commits = QUEUED_RECORDINGS * pool.size

    def commit(self, fingerprint: str, samples: pa.Table, seconds: float) -> None:
        """Build and store a recording's graph in the background."""
        self._commits.append(next(self._actors).commit.remote(fingerprint, samples, seconds))
        self.wait(self._most_commits)

    def wait(self, leaving: int = 0) -> None:
        while len(self._commits) > leaving:
            _result(self._commits.popleft())

    def link(self, snapshot: Snapshot, fingerprints: list[str]) -> Snapshot:
        linked: Snapshot = _result(next(self._actors).link.remote(snapshot, fingerprints))
        return linked


def _result(call: "ray.ObjectRef[Any]") -> Any:
    """An actor's answer, or its error as it was raised: a full disk should read as a full disk."""
    try:
        return ray.get(call)
    except RayTaskError as error:
        raise error.cause from error
