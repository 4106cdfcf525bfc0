"""The kind of area of each second of a store's recordings, learnt from its named rooms and from example pictures."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple, Self

import av
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from PIL import Image, ImageOps

from rayflow.activity import events, smoothing
from rayflow.activity.scenes import Floats, Kinds, kind_of
from rayflow.errors import FootageError
from rayflow.folders import open_folder
from rayflow.footage.pictures import Shaper
from rayflow.names import fold
from rayflow.store.changes import Log
from rayflow.store.parquet import read_ahead
from rayflow.store.rooms import Rooms
from rayflow.store.store import Store
from rayflow.store.tables import to_matrix
from rayflow.vision.weights import DEFAULT_MODEL, fetch

MOST_VISITS = 100  # of each kind of named room, that are learnt from
MOST_PICTURES = 10_000
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
Example = tuple[str, NDArray[np.number]]  # a kind and a vector


class Areas(NamedTuple):
    kinds: Kinds
    costs: Floats
    version: str

    @classmethod
    def learn(cls, store: Store, log: Log, pictures: str | None, model: str | None) -> Self | None:
        """None unless there are examples of two kinds."""
        snapshot = store.newest(["visits", "map", "rooms"])
        rooms, visits = Rooms(snapshot.rooms, log), snapshot.visits
        named = np.array([kind_of(room.name) if room.name else "" for room in rooms.all], object)
        names, kind = np.unique(np.append(named, ""), return_inverse=True)
        kind = kind[rooms.whole[rooms.of_visits(snapshot.map)]]
        examples = [
            *_of_visits(store, visits, names, kind),
            *(_of_pictures(store, pictures, model) if pictures else ()),
        ]
        if len({name for name, _ in examples}) < 2:
            return None
        kinds = Kinds.fit(np.array([vector for _, vector in examples]), [name for name, _ in examples])
        seconds = np.ceil(visits["end_offset"].to_numpy() - visits["start_offset"].to_numpy()).astype(int)
        number = np.searchsorted(kinds.names, names.astype(str))[kind[kind > 0]]
        costs = smoothing.change_costs([number.repeat(seconds[kind > 0])], len(kinds.names))
        version = hashlib.sha256(repr(kinds.names).encode() + kinds.weights.round(2).tobytes()).hexdigest()[:12]
        return cls(kinds, costs, version)

    def of(self, store: Store, fingerprint: str) -> pa.Table:
        """A sample has the vector of its visit, since the main job describes no view that hasn't changed."""
        graph = store.graph(fingerprint, ["start_offset", "end_offset", "local_place", "vector"])
        if not len(graph := graph.filter(graph["local_place"].is_valid())):
            return events.to_table([])
        start, end = (graph[edge].to_numpy() for edge in ("start_offset", "end_offset"))
        samples = np.ceil(end - start).astype(int).clip(1)
        chosen = smoothing.crf(self.kinds.log_chances(to_matrix(graph["vector"])).repeat(samples, axis=0), self.costs)
        spans = zip(chosen[samples.cumsum() - 1 - samples // 2], start.tolist(), end.tolist(), strict=True)
        return events.to_table(
            events.joined(events.Event("scene", self.kinds.names[kind], *span) for kind, *span in spans)
        )


def _of_visits(store: Store, visits: pa.Table, names: NDArray[np.object_], kind: NDArray[np.intp]) -> Iterator[Example]:
    rng = np.random.default_rng(0)
    rows = np.array(
        [row for each in range(1, len(names)) for row in rng.permutation(np.flatnonzero(kind == each))[:MOST_VISITS]],
        int,
    )
    chosen = visits.select(["fingerprint", "row"]).take(rows).append_column("kind", [kind[rows]])
    groups = (
        chosen.group_by("fingerprint", use_threads=False).aggregate([("row", "list"), ("kind", "list")]).to_pylist()
    )
    for group, graph in zip(
        groups, read_ahead(lambda it: store.graph(it["fingerprint"], ["vector"]), groups), strict=True
    ):
        yield from zip(names[group["kind_list"]], to_matrix(graph["vector"])[group["row_list"]], strict=True)


def _of_pictures(store: Store, location: str, model: str | None) -> Iterator[Example]:
    from rayflow.vision.descriptor import Descriptor  # slow to load

    folder = open_folder(location)
    found = sorted(each.name for each in folder.walk()) if folder.exists() else []
    files = [
        each for each in found if "/" in each and "/." not in f"/{each}" and each.lower().endswith(PICTURE_SUFFIXES)
    ]
    if not 0 < len(files) <= MOST_PICTURES:
        raise FootageError(
            f"{folder} needs a folder of pictures for each kind of area, with up to {MOST_PICTURES:,} in all."
        )
    store.check_model("default", (weights := fetch(model or DEFAULT_MODEL)).fingerprint)
    describe = Descriptor(weights, "cpu")
    for name in files:
        try:
            with folder.open(name) as file:
                frame = av.VideoFrame.from_ndarray(
                    np.array(ImageOps.exif_transpose(Image.open(file)).convert("RGB")), "rgb24"
                )
        except (OSError, Image.DecompressionBombError) as error:
            raise FootageError(f"{folder}/{name} is not a picture that can be read.") from error
        yield fold(name.partition("/")[0]), describe(np.ascontiguousarray(Shaper()(frame)[None]))[0]
