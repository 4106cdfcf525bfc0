"""The two Ray Data stages. A row is a sample, the receipt that closes a span, or an error that ends the job.

Ray Data is told to carry on past a lost block, so that a crash costs one recording and not the job. It then drops
exceptions too, which is why the stages send them as rows.
"""

import faulthandler
import pickle
import socket
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import Any

import av
import cv2
import numpy as np
import pyarrow as pa
import ray
from numpy.typing import NDArray

from rayflow.errors import FootageError, RayflowError
from rayflow.folders import Folder
from rayflow.footage.files import explain
from rayflow.footage.pieces import Piece, samples
from rayflow.jobs import metrics
from rayflow.jobs.hardware import claim_device
from rayflow.jobs.methods import Method
from rayflow.places.views import same_view
from rayflow.vision.weights import Weights

BATCH_ROWS = 32
SKIPPING_SPEED = 10  # times real time, at which a decoder gets at least to the part of a file that it wants
STANDARD_ERROR = 2
RECEIPTS = pa.schema(
    {
        "fingerprint": pa.string(),
        "span_samples": pa.int64(),  # on a receipt: how many samples the span gave
        "error": pa.string(),  # on a receipt: why the span must be tried again another time
        "fatal": pa.binary(),  # a pickled exception
    }
)
SEEN = {
    "offset": pa.float64(),
    "height": pa.int32(),
    "pixels": pa.binary(),  # RGB; null for a blank or unchanged view
    "usable": pa.bool_(),
    "dark": pa.bool_(),
    "features": pa.binary(),
}
DECODED = pa.unify_schemas([RECEIPTS, pa.schema(SEEN)])
Look = Callable[[Piece], Iterator[dict[str, Any]]]  # gives a row for each sample


def decode(pieces: pa.Table, footage: Folder, method: Method, stall_seconds: float) -> Iterator[pa.Table]:
    def look(piece: Piece) -> Iterator[dict[str, Any]]:
        for seen in method.look(samples(footage, piece, dense=method.dense, same_view=same_view)):
            picture = {} if seen.pixels is None else {"height": len(seen.pixels), "pixels": seen.pixels.tobytes()}
            yield seen._asdict() | picture

    yield from work_through(pieces, footage, look, stall_seconds, DECODED)


def work_through(
    pieces: pa.Table, footage: Folder, look: Look, stall_seconds: float, schema: pa.Schema
) -> Iterator[pa.Table]:
    cv2.setNumThreads(1)  # the parallelism is between pieces
    work = [(each["fingerprint"], pickle.loads(each["piece"])) for each in pieces.to_pylist()]
    rows = ({"fingerprint": name, **row} for name, piece in work for row in _with_receipt(footage, piece, look))
    stall_seconds += max((piece.reel.start for _, piece in work), default=0) / SKIPPING_SPEED
    while True:
        with metrics.stage("decode"):
            batch = list(islice(iter(partial(_next_or_exit, rows, stall_seconds), None), BATCH_ROWS))
        if not batch:
            return
        yield pa.Table.from_pylist(batch, schema)


def _next_or_exit(rows: Iterator[dict[str, Any]], seconds: float) -> dict[str, Any] | None:
    """Nothing can interrupt a decoder that hangs, so a watchdog ends the process, and Ray takes it for a crash."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=STANDARD_ERROR)
    try:
        return next(rows, None)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _with_receipt(footage: Folder, piece: Piece, look: Look) -> Iterator[dict[str, Any]]:
    count, reason = 0, None
    try:
        for row in look(piece):
            yield row
            count += 1
    except av.FFmpegError as error:
        reason = explain(error)
    except FootageError as error:
        reason = str(error)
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

    def __init__(self, weights: "list[ray.ObjectRef[Weights]]", threads: int, method: Method) -> None:
        self._method = method
        self._fatal: Exception | None = None
        try:
            self._descriptor = method.describer(ray.get(weights[0]), claim_device(threads))
        except RayflowError as error:
            self._fatal = error

    def __call__(self, batch: pa.Table) -> pa.Table:
        vectors = np.zeros((len(batch), self._method.vector_length), np.float32)
        try:
            if not self._fatal:
                with metrics.stage("describe"):
                    self._describe(batch["height"].to_pylist(), batch["pixels"].to_pylist(), vectors)
        except Exception as error:  # a GPU out of memory, say
            self._fatal = RayflowError(f"The model failed on {socket.gethostname()}: {error!r}")
        fatal = pa.array([pickle.dumps(self._fatal)] * len(batch)) if self._fatal else batch["fatal"]
        kept = {
            name: batch[name]
            for name in ("fingerprint", "offset", "usable", "dark", "features", "span_samples", "error")
        }
        vector = self._method.column(vectors)
        return pa.table({**kept, "fatal": fatal, "vector": vector})

    def _describe(self, heights: list[int], pixels: list[bytes], vectors: NDArray[np.float32]) -> None:
        wanted = [row for row, picture in enumerate(pixels) if picture]
        for (height, _), alike in groupby(wanted, lambda row: (heights[row], len(pixels[row]))):
            rows = list(alike)
            pictures = np.stack([np.frombuffer(pixels[row], np.uint8).reshape(height, -1, 3) for row in rows])
            vectors[rows] = self._descriptor(pictures)
