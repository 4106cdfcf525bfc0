"""The actor that compares visits: within a recording to build its graph, and across the archive to link it."""

import pyarrow as pa

from rayflow.jobs import hardware, metrics
from rayflow.jobs.methods import Method
from rayflow.store.changes import Log
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot
from rayflow.vision.weights import Weights


class Comparer:
    def __init__(self, store: Store, method: Method) -> None:
        self._store, self._method, self._device = store, method, hardware.claim_device(threads=1)

    def commit(self, fingerprint: str, samples: pa.Table) -> None:
        kept = self._method.samples_schema
        with metrics.stage("graph"):
            graph = self._method.graph(samples, self._device)
            self._store.commit(fingerprint, samples.select(kept.names).cast(kept), graph)

    def link(
        self, snapshot: Snapshot, fingerprints: list[str], weights: Weights, log: Log, new_survey: bool
    ) -> Snapshot:
        from rayflow.places.merge import merge

        with metrics.stage("link"):
            linked = self._method.link(snapshot, self._store, fingerprints, weights, self._device)
        with metrics.stage("merge"):
            return merge(linked, log, new_survey=new_survey)
