"""What each method does at each stage of the job. Models and FFmpeg load only in the stages that use them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.errors import ModelError
from rayflow.store import tables
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot
from rayflow.vision.weights import DEFAULT_MODEL, Weights

if TYPE_CHECKING:
    from rayflow.footage.decode import Sample
    from rayflow.footage.pictures import Pixels
    from rayflow.vision.features import Verifier

Describe = Callable[["Pixels"], NDArray[np.float32]]


class MethodName(StrEnum):
    DEFAULT = "default"
    EGOTOPO = "egotopo"
    THESIS = "thesis"


class Seen(NamedTuple):
    """What a decoder makes of a sample."""

    offset: float
    usable: bool
    dark: bool
    features: bytes | None
    pixels: "Pixels | None"  # if it is to be described


class Method:
    """The default. With `full_gpu`, a GPU decodes and compares as well as describes."""

    name, vector_length = MethodName.DEFAULT, tables.VECTOR_LENGTH
    dense = False  # whether it takes six square samples a second

    def __init__(self, *, full_gpu: bool = False) -> None:
        self.full_gpu = full_gpu

    def look(self, samples: "Iterable[Sample]") -> Iterator[Seen]:
        """Only a view that has changed is described."""
        from rayflow.places.views import View
        from rayflow.vision.blank import is_dark, is_usable
        from rayflow.vision.features import extract

        view, last = View(), None
        for offset, pixels in samples:
            if offset != last:  # a burst of photos has one time
                features = extract(pixels) if (usable := is_usable(pixels)) else None
                changed, last = view.changes(features), offset
                yield Seen(
                    offset, usable, not usable and is_dark(pixels), features, pixels if usable and changed else None
                )

    def describer(self, weights: Weights, device: str) -> Describe:
        from rayflow.vision.descriptor import Descriptor

        return Descriptor(weights, device, pinned=self.full_gpu and device != "cpu")

    def column(self, vectors: NDArray[np.float32]) -> pa.Array:
        return tables.to_column(vectors)

    def commit(self, store: Store, fingerprint: str, samples: pa.Table, device: str) -> None:
        from rayflow.places.graph import place_graph

        store.commit(fingerprint, place_graph(samples, device if self.full_gpu else "cpu"))

    def link(
        self, old: Snapshot, store: Store, new: Sequence[str], weights: Weights, device: str, verifier: "Verifier"
    ) -> Snapshot:
        from rayflow.places.link import link
        from rayflow.vision.matching import verify_on

        if self.full_gpu:
            return link(old, store, new, device, partial(verify_on, device))
        return link(old, store, new, "cpu", verifier)


class Published(Method):
    """These grow one graph through all videos in turn, so a recording alone is only cut at its blanks and gaps."""

    vector_length, dense = tables.EMBEDDING_LENGTH, True

    def __init__(self, name: MethodName, *, full_gpu: bool = False) -> None:
        super().__init__(full_gpu=full_gpu)
        self.name = name

    def look(self, samples: "Iterable[Sample]") -> Iterator[Seen]:
        from rayflow.vision.blank import is_dark, is_usable

        for offset, pixels in samples:
            usable = is_usable(pixels)
            yield Seen(offset, usable, not usable and is_dark(pixels), None, pixels if usable else None)

    def describer(self, weights: Weights, device: str) -> Describe:
        from rayflow.published.network import PairNetwork

        return PairNetwork.load(weights, device).describe

    def column(self, vectors: NDArray[np.float32]) -> pa.Array:
        return pa.FixedSizeListArray.from_arrays(vectors.astype(np.float16).ravel(), vectors.shape[1])

    def commit(self, store: Store, fingerprint: str, samples: pa.Table, device: str) -> None:
        from rayflow.places.graph import stretches

        store.commit(fingerprint, stretches(samples), samples.select(tables.SAMPLES.names).cast(tables.SAMPLES))

    def link(
        self, old: Snapshot, store: Store, new: Sequence[str], weights: Weights, device: str, verifier: "Verifier"
    ) -> Snapshot:
        from rayflow.published import network, nodes, topology

        kind = nodes.DiverseNode if self.name == MethodName.THESIS else nodes.EvenNode
        graph = topology.Topology(kind, network.PairNetwork.load(weights, device).similarities, old.nodes)
        return topology.link(old, ((each, store.samples(each), store.graph(each)) for each in new), graph)


def choose(name: str, model: str | None, *, surveyed: bool, full_gpu: bool = False) -> tuple[Method, str]:
    """The method, and its model."""
    if name == MethodName.DEFAULT:
        return Method(full_gpu=full_gpu), model or DEFAULT_MODEL
    if name not in list(MethodName):
        raise ModelError(f"There is no method {name!r}. There are {', '.join(MethodName)}.")
    if not model:
        raise ModelError(
            f"The method {name} needs a pair network for your site. "
            "Make one with `rayflow train FOOTAGE --output FOLDER`, and give `--model FOLDER`."
        )
    if surveyed:
        raise ModelError(f"The method {name} has no use for a survey. Leave out --survey or --method.")
    return Published(MethodName(name), full_gpu=full_gpu), model
