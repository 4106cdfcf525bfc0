"""Score the kinds of area on walks through a tower, holding out one floor at a time.

    python benchmarks/scenes.py FOLDER        FOLDER/<floor>/<kind>_<walk>-<second>.jpg

Each method's strength is chosen for each held-out floor on the other floors alone.
"""

import sys
from functools import cache
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
from PIL import Image

from rayflow.activity import smoothing
from rayflow.activity.scenes import Kinds
from rayflow.footage.pictures import Shaper
from rayflow.store.tables import to_column, to_matrix
from rayflow.vision.descriptor import Descriptor
from rayflow.vision.weights import DEFAULT_MODEL, fetch

METHODS = smoothing.unsmoothed, smoothing.moving_average, smoothing.hmm, smoothing.crf
STRENGTHS = (0.5, 1, 2, 4)
ORDERS = 10  # in which a floor's walks are joined
FEW = 5  # pictures of each kind, and no sequences


class Tower:
    def __init__(self, folder):
        files, describe = sorted(Path(folder).glob("*/*.jpg")), Descriptor(fetch(DEFAULT_MODEL), "cpu")
        pictures = np.stack([Shaper()(av.VideoFrame.from_image(Image.open(each))) for each in files])
        self.vectors = to_matrix(pa.chunked_array([to_column(describe(pictures))]))
        self.kind, self.floor = np.array([[each.name.partition("_")[0], each.parent.name] for each in files]).T
        walk = np.unique([str(each).rpartition("-")[0] for each in files], return_inverse=True)[1]
        ranks = (np.random.default_rng(seed).permutation(walk.max() + 1)[walk] for seed in range(ORDERS))
        self.orders, self.fit = [np.argsort(each, stable=True) for each in ranks], cache(self._fit)

    def _fit(self, floors, examples, seed):
        known, rng, order = np.isin(self.floor, list(floors)), np.random.default_rng(seed), self.orders[seed]
        rows = [rng.permutation(np.flatnonzero(known & (self.kind == one))) for one in np.unique(self.kind[known])]
        shown = np.concatenate([each[:examples] for each in rows])
        kinds = Kinds.fit(self.vectors[shown], self.kind[shown])
        sequences = [np.searchsorted(kinds.names, self.kind[order[self.floor[order] == each]]) for each in floors]
        return kinds, smoothing.change_costs([] if examples else sequences, len(kinds.names))

    def right(self, method, strength, floors, held_out, examples):
        """How often each picture's kind is found, over the orders."""
        found = np.zeros(len(self.kind))
        for seed, order in enumerate(self.orders):
            (kinds, costs), rows = self.fit(floors - {held_out}, examples, seed), order[self.floor[order] == held_out]
            chosen = method(kinds.log_chances(self.vectors[rows]), costs, strength)
            found[rows] += (np.array(kinds.names)[chosen] == self.kind[rows]) / ORDERS
        return found

    def best_strength(self, method, floors, examples):
        return max(
            STRENGTHS, key=lambda it: sum(self.right(method, it, floors, each, examples).sum() for each in floors)
        )


def main(folder):
    tower = Tower(folder)
    floors, learnable = (
        frozenset(tower.floor),
        np.array([len(set(tower.floor[tower.kind == each])) > 1 for each in tower.kind]),
    )
    print(f"{len(learnable)} pictures, {learnable.sum()} of kinds that another floor has")
    for examples in None, FEW:
        for method in METHODS:
            chosen = {each: tower.best_strength(method, floors - {each}, examples) for each in floors}
            right = sum(tower.right(method, strength, floors, each, examples) for each, strength in chosen.items())
            print(f"{examples or 'all'} examples, {method.__name__} at {sorted(chosen.values())}:", end=" ")
            print(f"{right.mean():.3f}; of those kinds {right[learnable].mean():.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
