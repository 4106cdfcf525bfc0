"""The two Ray Data stages. A row is a sample, the receipt that closes a span, or an error that ends the job.

Ray Data is told to carry on past a lost block, so that a crash costs one recording and not the job. It then drops
exceptions too, which is why the stages send them as rows.
"""

import os
import pickle
import socket
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

import av
import numpy as np
import pyarrow as pa
import ray
from numpy.typing import NDArray

from rayflow.errors import FootageError, RayflowError
from rayflow.folders import Folder
from rayflow.footage.decode import Span, samples
from rayflow.footage.files import explain, fingerprint, open_video
from rayflow.jobs import metrics
from rayflow.jobs.hardware import claim_device
from rayflow.store.tables import VECTOR_LENGTH, to_column
from rayflow.vision.blank import is_usable
from rayflow.vision.weights import Weights

BATCH_ROWS = 32
DECODED = pa.schema(
    {
        "fingerprint": pa.string(),
        "offset": pa.float64(),
        "height": pa.int32(),
        "pixels": pa.binary(),  # RGB; null for a blank view
        "span_samples": pa.int64(),  # on a receipt: how many samples the span gave
        "error": pa.string(),  # on a receipt: why the span must be tried again another time
        "fatal": pa.binary(),  # a pickled exception
    }
)


def decode(spans: pa.Table, footage: Folder) -> Iterator[pa.Table]:
    rows = ({"fingerprint": span["fingerprint"], **row} for span in spans.to_pylist() for row in _decode(footage, span))
    while True:
        with metrics.stage("decode"):
            batch = list(islice(rows, BATCH_ROWS))
        if not batch:
            return
        yield pa.Table.from_pylist(batch, DECODED)


def _decode(footage: Folder, span: dict[str, Any]) -> Iterator[dict[str, Any]]:
    count, container, reason = 0, None, None
    try:
        with footage.open(os.fsdecode(span["file"])) as file:
            if fingerprint(file) != span["fingerprint"]:  # or today's pictures would get yesterday's clock
                raise OSError("it changed during the run")
            with open_video(file) as container:
                for offset, pixels in samples(container, Span(span["start"], span["end"])):
                    content = pixels.tobytes() if is_usable(pixels) else None
                    yield {"offset": offset, "height": len(pixels), "pixels": content}
                    count += 1
    except av.FFmpegError as error:
        reason = None if container else explain(error)  # damage further on shows as missing time
    except OSError as error:
        reason = explain(error)
        if not footage.exists():
            advice = "Put the footage in a bucket, or mount it at that path on every node."
            yield {"fatal": pickle.dumps(FootageError(f"{socket.gethostname()} can't see {footage}. {advice}"))}
    except RayflowError as error:
        yield {"fatal": pickle.dumps(error)}
    except Exception as error:
        reason = f"can't be decoded: {error!r}"
    yield {"span_samples": count, "error": reason}


class Describer:
    """Replaces each sample's pixels by its vector."""

    def __init__(self, weights: "list[ray.ObjectRef[Weights]]", threads: int) -> None:
        from rayflow.vision.descriptor import Descriptor  # torch loads in the actors alone

        self._fatal: Exception | None = None
        try:
            self._descriptor = Descriptor(ray.get(weights[0]), claim_device(threads))
        except RayflowError as error:
            self._fatal = error

    def __call__(self, batch: pa.Table) -> pa.Table:
        vectors = np.zeros((len(batch), VECTOR_LENGTH), np.float32)
        try:
            if not self._fatal:
                with metrics.stage("describe"):
                    self._describe(batch["height"].to_pylist(), batch["pixels"].to_pylist(), vectors)
        except Exception as error:  # a GPU out of memory, say
            self._fatal = RayflowError(f"The model failed on {socket.gethostname()}: {error!r}")
        fatal = pa.array([pickle.dumps(self._fatal)] * len(batch)) if self._fatal else batch["fatal"]
        kept = {name: batch[name] for name in ("fingerprint", "offset", "span_samples", "error")}
        return pa.table({**kept, "fatal": fatal, "usable": batch["pixels"].is_valid(), "vector": to_column(vectors)})

    def _describe(self, heights: list[int], pixels: list[bytes], vectors: NDArray[np.float32]) -> None:
        usable = [row for row, picture in enumerate(pixels) if picture]
        for (height, _), alike in groupby(usable, lambda row: (heights[row], len(pixels[row]))):
            rows = list(alike)
            pictures = np.stack([np.frombuffer(pixels[row], np.uint8).reshape(height, -1, 3) for row in rows])
            vectors[rows] = self._descriptor(pictures)
