"""Every table's schema. docs/store.md explains the columns; changing one changes `FORMAT_VERSION`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

FORMAT_VERSION = 1
VECTOR_LENGTH = 2080
TIME = pa.timestamp("ms", "UTC")
VECTOR = pa.list_(pa.int8(), VECTOR_LENGTH)

# Written once for each recording.
SAMPLES = pa.schema({"offset": pa.float64(), "usable": pa.bool_(), "vector": VECTOR})
GRAPH = pa.schema(
    {"start_offset": pa.float64(), "end_offset": pa.float64(), "local_place": pa.int64(), "exemplar": pa.bool_()}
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
        "reason": pa.string(),
        "fingerprint": pa.string(),
        "opening": pa.string(),
    }
)
VISITS = pa.schema(
    {
        "visit": pa.int64(),
        "fingerprint": pa.string(),
        "start_offset": pa.float64(),
        "end_offset": pa.float64(),
        "local_place": pa.int64(),
    }
)
LINKS = pa.schema({"visit": pa.int64(), "exemplar": pa.int64(), "similarity": pa.float32(), "same_place": pa.bool_()})
EXEMPLARS = pa.schema({"visit": pa.int64(), "place": pa.int64(), "vector": VECTOR})
PLACES = pa.schema({"place": pa.int64(), "look": pa.list_(pa.int8(), VECTOR_LENGTH + 1)})
MAP = pa.schema({"local_place": pa.int64(), "place": pa.int64(), "room": pa.int64()})


class Snapshot(NamedTuple):
    """The whole archive at one moment."""

    recordings: pa.Table
    visits: pa.Table
    links: pa.Table
    exemplars: pa.Table
    places: pa.Table
    map: pa.Table


SNAPSHOT_SCHEMAS = dict(zip(Snapshot._fields, (RECORDINGS, VISITS, LINKS, EXEMPLARS, PLACES, MAP), strict=True))
EMPTY = Snapshot(*(schema.empty_table() for schema in SNAPSHOT_SCHEMAS.values()))


def to_matrix(column: pa.ChunkedArray) -> NDArray[np.int8]:
    return np.array(column.combine_chunks().flatten()).reshape(-1, column.type.list_size)


def to_column(vectors: NDArray[np.number]) -> pa.Array:
    """One byte a number. Only a vector's direction matters, so its scale is not kept."""
    wide = vectors.astype(np.float32)
    wide *= 127 / np.abs(wide).max(axis=1, keepdims=True, initial=1e-9)
    return pa.FixedSizeListArray.from_arrays(wide.round().astype(np.int8).ravel(), vectors.shape[1])
