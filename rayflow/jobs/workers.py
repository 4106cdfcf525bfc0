"""The driver's side of the work on Ray."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from rayflow.errors import RayflowError
from rayflow.folders import Disk, Folder
from rayflow.footage.pieces import sample_ends
from rayflow.footage.recording import NEEDS_ATTENTION, Recording
from rayflow.jobs import metrics
from rayflow.jobs.comparer import Addition, Comparer
from rayflow.jobs.describe import ACTOR_RETRIES, describe
from rayflow.jobs.embedded import connected_ray
from rayflow.jobs.hardware import Layout, lay_out
from rayflow.jobs.methods import Method
from rayflow.jobs.report import Meter
from rayflow.store.changes import Log
from rayflow.store.store import Store
from rayflow.vision.weights import Weights

QUEUED_RECORDINGS = 16  # for each comparer; beyond that, decoding waits


class Workers:
    def __init__(self, store: Store, method: Method, layout: Layout) -> None:
        self._store, self._method, self._layout = store, method, layout
        options = layout.comparers.resources
        if isinstance(store.folder, Disk) and not layout.one_machine:  # other nodes don't have that disk
            options = {"num_cpus": 0, "label_selector": {"ray.io/node-id": ray.get_runtime_context().get_node_id()}}
        comparer = ray.remote(max_restarts=-1, max_task_retries=ACTOR_RETRIES, **options)(Comparer)
        self._comparers: list[Any] = [comparer.remote(store, method) for _ in range(layout.comparers.first)]

    def build_graphs(
        self, footage: Folder, recordings: Mapping[str, Recording], weights: Weights, meter: Meter
    ) -> dict[str, str]:
        """Decode, describe and commit these recordings. Returns why some failed, by fingerprint."""
        comparers, commits, failures, claimed = cycle(self._comparers), deque[Any](), {}, False
        for name, samples in describe(footage, recordings, self._method, weights, self._layout, meter):
            meter.finish(name)
            if isinstance(samples, str):
                failures[name] = samples
                continue
            if not claimed:  # only now, when the model is known to work
                self._store.claim_model(self._method.name, weights.fingerprint)
                claimed = True
            starts = samples["offset"].to_numpy()
            samples = samples.append_column("end", [sample_ends(starts, recordings[name])])
            commits.append(next(comparers).commit.remote(name, samples))
            metrics.hours().inc(max(recordings[name].seconds or 0, 0.001) / 3600)
            if len(commits) > QUEUED_RECORDINGS * len(self._comparers):
                ray.get(commits.popleft())
        ray.get(list(commits))
        return failures

    def count_failures(self, found: list[Recording]) -> None:
        for recording in found:
            if recording.status in NEEDS_ATTENTION:
                metrics.failures().inc(tags={"status": recording.status.value})

    def publish(self, addition: Addition, weights: Weights, log: Log) -> None:
        ray.get(self._comparers[0].publish.remote(addition, weights, log))


@contextmanager
def start(store: Store, method: Method, gpus: int | None) -> Iterator[Workers]:
    with laid_out(gpus, full_gpu=method.full_gpu) as layout:
        yield Workers(store, method, layout)


@contextmanager
def laid_out(gpus: int | None, *, full_gpu: bool = False) -> Iterator[Layout]:
    """On a running Ray, whose errors come out as rayflow's."""
    with connected_ray():
        try:
            yield lay_out(gpus, full_gpu=full_gpu)
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, RayflowError | OSError):
                raise error.cause from error  # a full disk should read as a full disk
            raise RayflowError(f"Ray could not finish the job. The same command goes on from here.\n{error}") from error
