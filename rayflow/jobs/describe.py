"""Stream recordings through the decoding and describing stages, and hand each back when it is whole."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import ray.data
from ray.exceptions import ActorDiedError

from rayflow.errors import ModelError
from rayflow.footage.decode import spans
from rayflow.jobs import hardware
from rayflow.jobs.stages import Describer, decode
from rayflow.store.tables import SAMPLES

RETRIES = 2  # Ray's default, no limit, would try a file that crashes the decoder for ever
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
        """Take in some rows, and return how many were samples."""
        receipts = rows.filter(rows["span_samples"].is_valid()).select(["span_samples", "error"]).to_pylist()
        self.tables.append(rows.filter(rows["span_samples"].is_null()).select(SAMPLES.names).cast(SAMPLES))
        self.spans_left -= len(receipts)
        self.samples_left += sum(receipt["span_samples"] for receipt in receipts) - len(self.tables[-1])
        self.error = next((receipt["error"] for receipt in receipts if receipt["error"]), self.error)
        return len(self.tables[-1])

    def outcome(self) -> pa.Table | str:
        samples = pa.concat_tables(self.tables).sort_by("offset")
        return self.error or (samples if len(samples) else "none of its frames can be decoded")


def describe(
    files: Mapping[str, tuple[Path, float]], model: Path, advance: Callable[[str, int], None]
) -> Iterator[tuple[str, pa.Table | str]]:
    """From each fingerprint's path and length, yield its samples, or the reason why it has none."""
    work = [
        {"fingerprint": fingerprint, "path": os.fsencode(path), "start": span.start, "end": span.end}
        for fingerprint, (path, seconds) in files.items()
        for span in spans(seconds)
    ]
    waiting = {fingerprint: _Parts(len(spans(seconds))) for fingerprint, (_, seconds) in files.items()}
    for batch in _batches(pa.Table.from_pylist(work), model):
        for fingerprint in batch["fingerprint"].unique().to_pylist():
            parts = waiting[fingerprint]
            advance(fingerprint, parts.add(batch.filter(pc.field("fingerprint") == fingerprint)))
            if parts.spans_left == parts.samples_left == 0:
                yield fingerprint, waiting.pop(fingerprint).outcome()
    for fingerprint in waiting:
        yield fingerprint, "the process that was reading it kept crashing"


def _batches(work: pa.Table, model: Path) -> Iterator[pa.Table]:
    try:
        yield from _dataset(work, model).iter_batches(batch_size=None, batch_format="pyarrow")
    except ActorDiedError as error:  # Ray passes on only the text of what a constructor raised
        last_line = str(error).strip().splitlines()[-1]
        raise ModelError(last_line.removeprefix("rayflow.errors.ModelError: ")) from error


def _dataset(work: pa.Table, model: Path) -> ray.data.Dataset:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    dataset = ray.data.from_arrow([work.take([row]) for row in range(len(work))])
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = BLOCK_BYTES
    context.max_errored_blocks = -1  # a lost block leaves its recording without a receipt, and that one fails alone
    pool = hardware.describers()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Ray has no other way to set retries
        return dataset.map_batches(decode, batch_format="pyarrow", max_retries=RETRIES).map_batches(
            Describer,
            fn_constructor_args=(model, pool.threads),
            batch_size=GPU_BATCH_ROWS if pool.gpus else None,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(size=pool.size),
            num_cpus=0,
            num_gpus=pool.gpus,
            max_task_retries=RETRIES,
        )
