"""Every table's schema. docs/store.md explains the columns; changing one changes `FORMAT_VERSION`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.store.parts import Parts

FORMAT_VERSION = 4
VECTOR_LENGTH = 512
EMBEDDING_LENGTH = 512  # of the published methods
TIME = pa.timestamp("ms", "UTC")
VECTOR = pa.binary(VECTOR_LENGTH)  # signed bytes. As a list of numbers, Parquet takes ten times as long over them.

LINK = {"other": pa.int64(), "similarity": pa.float32(), "strength": pa.float32()}

# Written once for each recording. Only the published methods keep samples, and only exemplars have features.
SAMPLES = pa.schema({"offset": pa.float64(), "usable": pa.bool_(), "vector": pa.list_(pa.float16(), EMBEDDING_LENGTH)})
GRAPH = pa.schema(
    {
        "start_offset": pa.float64(),
        "end_offset": pa.float64(),
        "dark": pa.bool_(),
        "still": pa.bool_(),
        "local_place": pa.int64(),
        "links": pa.list_(pa.struct(LINK)),
        "vector": VECTOR,
        "features": pa.large_binary(),
    }
)

# Written together, as a snapshot.
RECORDINGS = pa.schema(
    {
        "path": pa.string(),
        "person": pa.string(),
        "status": pa.string(),
        "start": TIME,
        "seconds": pa.float64(),
        "clock": pa.string(),
        "clock_uncertainty": pa.float64(),
        "clock_offset": pa.float64(),
        "reason": pa.string(),
        "fingerprint": pa.string(),
        "opening": pa.string(),
        "speed": pa.float64(),
        "files": pa.int64(),
        "worn_from": TIME,
        "worn_until": TIME,
        "still_seconds": pa.float64(),
    }
)
VISITS = pa.schema(
    {
        "visit": pa.int64(),
        "fingerprint": pa.string(),
        "start_offset": pa.float64(),
        "end_offset": pa.float64(),
        "place": pa.int64(),
        "follows": pa.bool_(),
        "score": pa.float32(),
        "still": pa.bool_(),
        "row": pa.int64(),
    }
)
LINKS = pa.schema({"visit": pa.int64(), **LINK})
EXEMPLARS = pa.schema({"visit": pa.int64(), "cell": pa.int64()})
VECTORS = pa.schema({"visit": pa.int64(), "vector": VECTOR})
NODES = pa.schema({"place": pa.int64(), "frames": pa.large_binary(), "similarity_sum": pa.float64()})
ANCHORS = pa.schema(
    {"fingerprint": pa.string(), "start_offset": pa.float64(), "end_offset": pa.float64(), "room": pa.string()}
)
MAP = pa.schema(
    {
        "visit": pa.int64(),
        "place": pa.int64(),
        "room": pa.int64(),
        "confidence": pa.float64(),
        "rivals": pa.list_(pa.int64()),
        "settled": pa.bool_(),
    }
)
ROOMS = pa.schema(
    {"room": pa.int64(), "id": pa.string(), "name": pa.string(), "successor": pa.int64(), "origin": pa.int64()}
)

# Written for each recording by `enrich`.
BOX = {
    "label": pa.string(),
    "track": pa.int64(),
    "score": pa.float32(),
    "sure": pa.bool_(),
    "corners": pa.list_(pa.float32()),
}
SIGHTINGS = pa.schema(
    {
        "offset": pa.float64(),
        "end": pa.float64(),
        "detected": pa.bool_(),
        "motion": pa.list_(pa.float32()),
        "boxes": pa.list_(pa.struct(BOX)),
    }
)
ACTIVITY = pa.schema(
    {
        "kind": pa.string(),
        "label": pa.string(),
        "start_offset": pa.float64(),
        "end_offset": pa.float64(),
        "sure": pa.bool_(),
    }
)

# Written once for each imported sheet.
NAME = pa.dictionary(pa.int32(), pa.string())
STAYS = pa.schema({"person": NAME, "start": TIME, "end": TIME, "room": NAME, "line": pa.int32()})

# What users see of visits, and a saved answer keeps.
SAVED_VISITS = pa.schema(
    {
        "person": pa.string(),
        "start": TIME,
        "end": TIME,
        "place": pa.string(),
        "room": pa.string(),
        "seconds": pa.float64(),
        "path": pa.string(),
        "offset": pa.float64(),
        "confidence": pa.float64(),
        "rivals": pa.list_(pa.string()),
        "room_id": pa.string(),
        "line": pa.int32(),
        "clock": pa.string(),
        "clock_uncertainty": pa.float64(),
        "still": pa.bool_(),
    }
)


class Snapshot(NamedTuple):
    """The whole archive at one moment."""

    recordings: pa.Table
    visits: pa.Table
    exemplars: pa.Table
    nodes: pa.Table
    anchors: pa.Table
    map: pa.Table
    rooms: pa.Table
    links: Parts
    vectors: Parts


SNAPSHOT_SCHEMAS = dict(
    zip(Snapshot._fields, (RECORDINGS, VISITS, EXEMPLARS, NODES, ANCHORS, MAP, ROOMS, LINKS, VECTORS), strict=True)
)
IN_PARTS = ("links", "vectors")
EMPTY = Snapshot(
    **{name: Parts(each) if name in IN_PARTS else each.empty_table() for name, each in SNAPSHOT_SCHEMAS.items()}
)


def to_matrix(column: pa.ChunkedArray) -> NDArray[np.int8]:
    blobs = column.combine_chunks()
    flat = np.frombuffer(blobs.buffers()[1] or b"", np.int8, len(blobs) * VECTOR_LENGTH, blobs.offset * VECTOR_LENGTH)
    return flat.reshape(-1, VECTOR_LENGTH)


def to_blobs(vectors: NDArray[np.int8]) -> pa.Array:
    return pa.Array.from_buffers(VECTOR, len(vectors), [None, pa.py_buffer(vectors.ravel())])


def to_column(vectors: NDArray[np.number]) -> pa.Array:
    """One byte a number. Only a vector's direction matters, so its scale is not kept."""
    wide = vectors.astype(np.float32)
    wide *= 127 / np.abs(wide).max(axis=1, keepdims=True, initial=1e-9)
    return to_blobs(wide.round().astype(np.int8))
