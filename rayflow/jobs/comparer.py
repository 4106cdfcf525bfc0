"""The actor that compares visits: within a recording to build its graph, and across the archive to link it."""

from itertools import chain
from typing import NamedTuple

import cv2
import pyarrow as pa
import ray

from rayflow.jobs import hardware, metrics
from rayflow.jobs.methods import Method
from rayflow.store.changes import Log
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY
from rayflow.vision.features import Comparisons, verify_all
from rayflow.vision.weights import Weights

TASK_VISITS = 64  # that are verified in one task, of about a seventh of a second
TASK_RETRIES = 10


class Addition(NamedTuple):
    """What a run adds to the newest snapshot."""

    heads: list[str]
    recordings: pa.Table  # all of them
    new: list[str]  # fingerprints, in the order of linking
    survey: pa.Table | None  # unless it stays as it is


class Comparer:
    def __init__(self, store: Store, method: Method) -> None:
        self._store, self._method, self._device = store, method, hardware.claim_device(threads=1)
        cv2.setNumThreads(1)

    def commit(self, fingerprint: str, samples: pa.Table) -> None:
        with metrics.stage("graph"):
            self._method.commit(self._store, fingerprint, samples, self._device)

    def publish(self, addition: Addition, weights: Weights, log: Log) -> None:
        """Link, merge and publish, unless another writer gets there first."""
        from rayflow.places.merge import merge

        store, (heads, recordings, new, survey) = self._store, addition
        if list(snapshots := store.read()) != heads:
            return
        snapshot = next(iter(snapshots.values()), EMPTY)._replace(recordings=recordings)
        if survey is not None:
            snapshot = snapshot._replace(anchors=survey)
        with store.unless_replaced(heads):
            with metrics.stage("link"):
                snapshot = self._method.link(snapshot, store, new, weights, self._device, _verify_on_every_core)
            with metrics.stage("merge"):
                snapshot = merge(snapshot, log, new_survey=survey is not None)
            store.publish(snapshot, replacing=heads)


_verify_remotely = ray.remote(num_cpus=hardware.DECODER_CPUS, max_retries=TASK_RETRIES)(verify_all)


def _verify_on_every_core(comparisons: Comparisons) -> list[list[float]]:
    if len(comparisons) <= TASK_VISITS:
        return verify_all(comparisons)
    firsts = range(0, len(comparisons), TASK_VISITS)
    tasks = [_verify_remotely.remote(comparisons[first : first + TASK_VISITS]) for first in firsts]
    return list(chain.from_iterable(ray.get(tasks)))
