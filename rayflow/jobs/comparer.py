"""The actor that compares visits: within a recording to build its graph, and across the archive to link it."""

import pyarrow as pa

from rayflow.jobs import hardware, metrics
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot


class Comparer:
    def __init__(self, store: Store) -> None:
        self._store, self._device = store, hardware.claim_device(threads=1)

    def commit(self, fingerprint: str, samples: pa.Table, seconds: float) -> None:
        from rayflow.places.graph import place_graph  # torch loads in the actors alone

        with metrics.stage("graph"):
            self._store.commit(fingerprint, samples, place_graph(samples, seconds, self._device))

    def link(self, snapshot: Snapshot, fingerprints: list[str]) -> Snapshot:
        from rayflow.places.link import link
        from rayflow.places.merge import merge

        with metrics.stage("link"):
            linked = link(snapshot, self._store, fingerprints, self._device)
        with metrics.stage("merge"):
            return linked._replace(map=merge(linked))
