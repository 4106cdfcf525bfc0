"""The two Ray Data stages. A row is a sample, or the receipt that closes a span."""

import errno
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.footage.decode import Span, samples
from rayflow.footage.files import explain, open_video
from rayflow.jobs.hardware import claim_device
from rayflow.store.tables import VECTOR_LENGTH, to_column
from rayflow.vision.blank import is_usable

BATCH_ROWS = 32
DISK_ERRORS = (errno.EIO, errno.ESTALE)
DECODED = pa.schema(
    {
        "fingerprint": pa.string(),
        "offset": pa.float64(),
        "height": pa.int32(),
        "pixels": pa.binary(),  # RGB; null for a blank view
        "span_samples": pa.int64(),  # on a receipt: how many samples the span gave
        "error": pa.string(),  # on a receipt: why the span must be tried again another time
    }
)


def decode(spans: pa.Table) -> Iterator[pa.Table]:
    for span in spans.to_pylist():
        rows = _decode(Path(span["path"].decode(errors="surrogateescape")), Span(span["start"], span["end"]))
        while batch := [{"fingerprint": span["fingerprint"], **row} for row in islice(rows, BATCH_ROWS)]:
            yield pa.Table.from_pylist(batch, DECODED)


def _decode(path: Path, span: Span) -> Iterator[dict[str, Any]]:
    count, container, reason = 0, None, None
    try:
        with open_video(path) as container:
            for offset, pixels in samples(container, span):
                yield {
                    "offset": offset,
                    "height": len(pixels),
                    "pixels": pixels.tobytes() if is_usable(pixels) else None,
                }
                count += 1
    except (OSError, av.FFmpegError) as error:
        if container is None or error.errno in DISK_ERRORS:  # anything else is damage, and shows as missing time
            reason = explain(error)
    yield {"span_samples": count, "error": reason}


class Describer:
    """Replaces each sample's pixels by its vector."""

    def __init__(self, model: Path, threads: int) -> None:
        from rayflow.vision.descriptor import Descriptor  # torch loads in the actors alone

        self._descriptor = Descriptor(model, claim_device(threads))

    def __call__(self, batch: pa.Table) -> pa.Table:
        heights, pixels = batch["height"].to_pylist(), batch["pixels"].to_pylist()
        vectors = np.zeros((len(batch), VECTOR_LENGTH), np.float32)
        usable = [row for row, picture in enumerate(pixels) if picture]
        for (height, _), alike in groupby(usable, lambda row: (heights[row], len(pixels[row]))):
            rows = list(alike)
            pictures = np.stack([np.frombuffer(pixels[row], np.uint8).reshape(height, -1, 3) for row in rows])
            vectors[rows] = self._descriptor(pictures)
        described = batch.drop_columns(["height", "pixels"]).append_column("usable", pc.is_valid(batch["pixels"]))
        return described.append_column("vector", to_column(vectors))
