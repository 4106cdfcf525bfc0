"""Grow a store from perturbed copies of a real one's graphs, in the same building or each in a new one."""

import struct
from datetime import timedelta
from functools import cache

import numpy as np
import pyarrow as pa

from rayflow.store.tables import RECORDINGS, VECTOR, VECTOR_LENGTH, to_column, to_matrix
from rayflow.vision.features import FEATURE, verify_all

FLIPPED_SHARE = 0.03  # of the features' bits
VECTOR_NOISE = 0.3  # of a vector's distance from the mean
UNRELATED = -8.0  # strength
PEOPLE, DAYS = 200, 30
NOISE = np.packbits(np.random.default_rng(0).random(1 << 24) < FLIPPED_SHARE)


class Copies:
    """A new building has its features' bits and its vectors' signs flipped by one pattern, which keeps all distances
    within it. The last feature of a copy is replaced by a label of its building and its original, for `remembered`.
    """

    def __init__(self, source, new_buildings):
        self.new_buildings = new_buildings
        self.recordings = [row for row in source.newest(["recordings"]).recordings.to_pylist() if row["status"] == "ok"]
        self.recordings.sort(key=lambda row: (row["start"], row["fingerprint"]))
        self.graphs = [source.graph(row["fingerprint"]) for row in self.recordings]
        self.firsts = np.cumsum([0, *map(len, self.graphs)])
        self.features = [each for graph in self.graphs for each in graph["features"].to_pylist()]
        self.mean = np.concatenate([unit(to_matrix(graph["vector"].drop_null())) for graph in self.graphs]).mean(0)
        self.strength = cache(lambda one, other: verify_all([(self.features[one], [self.features[other]])])[0][0])

    def commit(self, store, first, hours):
        """Write the graphs of about so many hours, from this number of recordings on. Returns their catalogue."""
        rows, seconds = [], 0
        while seconds < 3600 * hours:
            number = first + len(rows)
            copy, index = divmod(number, len(self.graphs))
            row, name, person = self.recordings[index], f"copy-{number}", f"person-{number % PEOPLE}"
            store.commit(name, self.perturbed(index, copy * self.new_buildings, np.random.default_rng(number)))
            start = row["start"] + timedelta(days=copy % DAYS, minutes=10 * (copy // DAYS))
            rows.append(row | {"fingerprint": name, "opening": name, "path": f"{person}/{name}.mp4"})
            rows[-1] |= {"person": person, "start": start}
            seconds += row["seconds"]
        return pa.Table.from_pylist(rows, RECORDINGS)

    def perturbed(self, index, building, rng):
        graph, pattern = self.graphs[index], np.random.default_rng([building, 1])
        flips, signs = pattern.integers(0, 256, 16, np.uint8), pattern.choice([-1, 1], VECTOR_LENGTH)
        features = []
        for original, stored in enumerate(graph["features"].to_pylist(), self.firsts[index]):
            if stored is not None:
                rows = np.frombuffer(stored + bytes(FEATURE.itemsize * (not stored)), FEATURE).copy()
                at = rng.integers(len(NOISE) - rows["bits"].size)
                rows["bits"] ^= flips ^ NOISE[at : at + rows["bits"].size].reshape(-1, 16)
                rows["bits"][-1] = np.frombuffer(label(building, original), np.uint8)
                stored = rows.tobytes()
            features.append(stored)
        own = unit(to_matrix(graph["vector"].drop_null())) - self.mean
        own += VECTOR_NOISE * np.linalg.norm(own, axis=1, keepdims=True) * unit(rng.normal(size=own.shape))
        blobs = iter(to_column(self.mean + signs * own).to_pylist())
        vectors = [next(blobs) if valid else None for valid in graph["vector"].is_valid().to_pylist()]
        graph = graph.drop_columns(["vector", "features"])
        return graph.append_column("vector", pa.array(vectors, VECTOR)).append_column("features", [features])

    def labels(self, wanted):
        """A quick stand-in for reading features while a store is grown."""
        for name, rows in wanted.items():
            copy, index = divmod(int(name.removeprefix("copy-")), len(self.graphs))
            yield [label(copy * self.new_buildings, self.firsts[index] + row) for row in rows]

    def remembered(self, comparisons):
        """A quick stand-in for verification while a store is grown: the originals' strength, a little weaker."""

        def strength(one, other):
            if one[-16:-8] != other[-16:-8]:
                return UNRELATED
            return min(self.strength(*(int.from_bytes(each[-8:], "little") for each in (one, other))), -1.2) - 0.3

        return [[strength(one, other) for other in others] for one, others in comparisons]


def label(building, original):
    return struct.pack("<qq", building, original)


def unit(vectors):
    return vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)
