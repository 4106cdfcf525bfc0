"""What each method does at each stage of the job. Models and FFmpeg load only in the stages that use them."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.errors import ModelError
from rayflow.store import tables
from rayflow.store.store import Store, read_ahead
from rayflow.store.tables import Snapshot
from rayflow.vision.weights import DEFAULT_MODEL, Weights

if TYPE_CHECKING:
    from rayflow.footage.pictures import Pixels

Describe = Callable[["Pixels"], NDArray[np.float32]]


class MethodName(StrEnum):
    DEFAULT = "default"
    EGOTOPO = "egotopo"
    THESIS = "thesis"


class Method:
    """The default."""

    name, samples_schema = MethodName.DEFAULT, tables.SAMPLES
    dense = False  # whether it takes six square samples a second

    def features(self, pixels: "Pixels") -> bytes:
        from rayflow.vision.features import extract

        return extract(pixels)

    def describer(self, weights: Weights, device: str) -> Describe:
        from rayflow.vision.descriptor import Descriptor

        return Descriptor(weights, device)

    def column(self, vectors: NDArray[np.float32]) -> pa.Array:
        return tables.to_column(vectors)

    def graph(self, samples: pa.Table, device: str) -> pa.Table:
        from rayflow.places.graph import place_graph

        return place_graph(samples, device)

    def link(self, old: Snapshot, store: Store, fingerprints: Sequence[str], weights: Weights, device: str) -> Snapshot:
        from rayflow.places.link import link

        return link(old, zip(fingerprints, read_ahead(store.graph, fingerprints), strict=True), device)


class Published(Method):
    """These grow one graph through all videos in turn, so a recording alone is only cut at its blanks and gaps."""

    samples_schema, dense = tables.EMBEDDED_SAMPLES, True

    def __init__(self, name: MethodName) -> None:
        self.name = name

    def features(self, pixels: "Pixels") -> bytes:
        return b""

    def describer(self, weights: Weights, device: str) -> Describe:
        from rayflow.published.network import PairNetwork

        return PairNetwork.load(weights, device).describe

    def column(self, vectors: NDArray[np.float32]) -> pa.Array:
        return pa.FixedSizeListArray.from_arrays(vectors.astype(np.float16).ravel(), vectors.shape[1])

    def graph(self, samples: pa.Table, device: str) -> pa.Table:
        from rayflow.places.graph import stretches

        return stretches(samples)

    def link(self, old: Snapshot, store: Store, fingerprints: Sequence[str], weights: Weights, device: str) -> Snapshot:
        from rayflow.published import network, nodes, topology

        kind = nodes.DiverseNode if self.name == MethodName.THESIS else nodes.EvenNode
        graph = topology.Topology(kind, network.PairNetwork.load(weights, device).similarities, old.nodes)
        recordings = ((each, store.samples(each, self.samples_schema), store.graph(each)) for each in fingerprints)
        return topology.link(old, recordings, graph)


def choose(name: str, model: str | None, *, surveyed: bool) -> tuple[Method, str]:
    """The method, and its model."""
    if name == MethodName.DEFAULT:
        return Method(), model or DEFAULT_MODEL
    if name not in list(MethodName):
        raise ModelError(f"There is no method {name!r}. There are {', '.join(MethodName)}.")
    if not model:
        raise ModelError(
            f"The method {name} needs a pair network for your site. "
            "Make one with `rayflow train FOOTAGE --output FOLDER`, and give `--model FOLDER`."
        )
    if surveyed:
        raise ModelError(f"The method {name} has no use for a survey. Leave out --survey or --method.")
    return Published(MethodName(name)), model
