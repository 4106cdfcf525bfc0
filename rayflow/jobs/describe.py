"""Stream recordings through the decoding and describing stages, and hand each back when it is whole."""

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import ray.data

from rayflow.folders import OUTAGE_SECONDS, Disk, Folder
from rayflow.footage.pieces import pieces
from rayflow.footage.recording import Recording
from rayflow.jobs.hardware import DECODER_CPUS, Layout
from rayflow.jobs.methods import Method
from rayflow.jobs.report import Meter
from rayflow.jobs.stages import RECEIPTS, Describer, decode
from rayflow.vision.weights import Weights

RETRIES = 2  # Ray's default, no limit, would try a file that crashes the decoder for ever
ACTOR_RETRIES = 10  # one lost node can use up several, before Ray notices that it has gone
ACTOR_START_DEATHS = 10  # in a row; spot nodes go at any moment, and Ray's default allows none
STALL_SECONDS = 30  # without a sample, after which a decoder is taken to hang
TASK_SECONDS = 30  # of footage, that short recordings are bundled up to
BLOCK_BYTES = 2 << 20
GPU_BATCH_ROWS = 256


@dataclass
class _Parts:
    """What has arrived of one recording. Spans finish in any order."""

    spans_left: int
    samples_left: int = 0
    error: str | None = None
    tables: list[pa.Table] = field(default_factory=list)

    def add(self, rows: pa.Table) -> int:
        """Take in some rows, and return about how many seconds they cover."""
        receipts = rows.filter(rows["span_samples"].is_valid()).select(["span_samples", "error"]).to_pylist()
        self.tables.append(rows.filter(rows["span_samples"].is_null()).drop_columns(RECEIPTS.names))
        self.spans_left -= len(receipts)
        self.samples_left += sum(receipt["span_samples"] for receipt in receipts) - len(self.tables[-1])
        self.error = next((receipt["error"] for receipt in receipts if receipt["error"]), self.error)
        return len(np.unique(self.tables[-1]["offset"].to_numpy().astype(int)))

    def outcome(self) -> pa.Table | str:
        samples = pa.concat_tables(self.tables)
        samples = samples.take(np.unique(samples["offset"].to_numpy(), return_index=True)[1])  # a burst has one time
        return self.error or (samples if len(samples) else "none of its frames can be decoded")


def describe(
    footage: Folder, recordings: Mapping[str, Recording], method: Method, weights: Weights, layout: Layout, meter: Meter
) -> Iterator[tuple[str, pa.Table | str]]:
    """For each recording's fingerprint, yield its samples, or the reason why it has none."""
    arguments = [ray.put(weights)], layout.describers.threads, method

    def stages(pieces: ray.data.Dataset) -> ray.data.Dataset:
        return pieces.map_batches(
            partial(decode, footage=footage, method=method, stall_seconds=stall_seconds(footage)),
            batch_format="pyarrow",
            num_cpus=DECODER_CPUS,
            num_gpus=layout.decoder_gpus,
            batch_size=1 if layout.decoder_gpus else None,
            max_calls=0,  # or Ray starts a new process for each task that has a share of a GPU
            max_retries=RETRIES,
        ).map_batches(
            Describer,
            fn_constructor_args=arguments,
            batch_size=GPU_BATCH_ROWS if layout.gpus else None,
            **actor_options(layout),
        )

    return stream(recordings, stages, layout, meter)


def stream(
    recordings: Mapping[str, Recording],
    stages: Callable[[ray.data.Dataset], ray.data.Dataset],
    layout: Layout,
    meter: Meter,
) -> Iterator[tuple[str, pa.Table | str]]:
    """`stages` turn pieces of recordings into samples and receipts."""
    os.environ["RAY_DATA_USAGE_DISABLED"] = "1"  # or Ray Data starts an actor for statistics, and asks Prometheus
    left = dict(recordings)
    # The second pass takes what was lost with a node, or shared a task with a file that crashed the decoder.
    for task_seconds in (TASK_SECONDS, 0):
        waiting = {name: _Parts(len(pieces(each))) for name, each in left.items()}
        source = _source(list(_tasks(left, task_seconds, bool(layout.decoder_gpus))), layout)
        with warnings.catch_warnings(
            action="ignore", category=DeprecationWarning
        ):  # Ray has no other way to set retries
            dataset = stages(source)
        batch: pa.Table
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
            if fatal := batch["fatal"].drop_null():
                raise pickle.loads(fatal[0].as_py())
            for name in batch["fingerprint"].unique().to_pylist():
                parts = waiting[name]
                meter.advance(name, parts.add(batch.filter(pc.field("fingerprint") == name)) * left[name].reel.step)
                if parts.spans_left == parts.samples_left == 0:
                    del left[name]
                    yield name, waiting.pop(name).outcome()
        if not left:
            return
    for name in left:
        yield name, "the process that was reading it kept crashing or hanging"


def _tasks(recordings: Mapping[str, Recording], least_seconds: float, nvdec: bool) -> Iterator[pa.Table]:
    rows: list[dict[str, Any]] = []
    seconds, on_gpu = 0.0, cycle([nvdec, False])  # the GPU's engines and the cores each take half
    for name, recording in recordings.items():
        for piece in pieces(recording):
            rows.append({"fingerprint": name, "piece": pickle.dumps(piece._replace(nvdec=next(on_gpu)))})
            seconds += max(1, piece.seconds)
            if seconds >= least_seconds:
                yield pa.Table.from_pylist(rows)
                rows, seconds = [], 0
    if rows:
        yield pa.Table.from_pylist(rows)


def actor_options(layout: Layout) -> dict[str, Any]:
    pool = layout.describers
    compute = ray.data.ActorPoolStrategy(min_size=pool.least, initial_size=pool.first, max_size=pool.most)
    return {"batch_format": "pyarrow", "compute": compute, "max_task_retries": ACTOR_RETRIES, **pool.resources}


def stall_seconds(footage: Folder) -> float:
    own = float(os.environ.get("RAYFLOW_STALL_SECONDS", STALL_SECONDS))
    return own if isinstance(footage, Disk) else own + OUTAGE_SECONDS


def _source(tasks: list[pa.Table], layout: Layout) -> ray.data.Dataset:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "The minimum number of concurrent actors")  # true of any short job
    dataset = ray.data.from_arrow(tasks)
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = BLOCK_BYTES
    context.max_errored_blocks = -1  # a lost block leaves its recording without a receipt
    context.max_consecutive_actor_init_deaths = ACTOR_START_DEATHS
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(gpu=layout.gpus)
    return dataset
