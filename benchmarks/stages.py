"""Where the time goes: `stages.py FOOTAGE` runs each stage on one core, without Ray."""

import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pyarrow as pa
import torch

from rayflow.footage.decode import Span, samples
from rayflow.footage.files import open_video
from rayflow.places.graph import place_graph
from rayflow.places.link import link
from rayflow.places.merge import merge
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY, SAMPLES, to_column
from rayflow.vision.blank import is_usable
from rayflow.vision.descriptor import Descriptor
from rayflow.vision.features import extract
from rayflow.vision.weights import DEFAULT_MODEL, fetch

spent = Counter()


@contextmanager
def stage(name):
    began = time.perf_counter()
    yield
    spent[name] += time.perf_counter() - began


def main(footage, store):
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    descriptor, count = Descriptor(fetch(DEFAULT_MODEL), "cpu"), 0
    for number, path in enumerate(sorted(footage.rglob("*.mp4"))):
        with stage("decode and shrink"), path.open("rb") as file, open_video(file) as container:
            offsets, pictures = zip(*samples(container, Span()), strict=True)
        with stage("blank test"):
            usable = np.array([is_usable(picture) for picture in pictures])
        with stage(f"describe ({descriptor.dtype})"):
            described = descriptor(np.stack(pictures)[usable])
        with stage("local features"):
            features = [extract(picture) if seen else None for picture, seen in zip(pictures, usable, strict=True)]
        vectors = np.zeros((len(usable), described.shape[1]), np.float32)
        vectors[usable] = described
        with stage("place graph and commit"):
            table = pa.table([offsets, usable, to_column(vectors)], schema=SAMPLES)
            described = table.append_column("dark", [~usable]).append_column("features", [features])
            store.commit(
                str(number),
                table,
                place_graph(described.append_column("end", [[*offsets[1:], offsets[-1] + 1]]), "cpu"),
            )
        count += len(table)
    with stage("link"):
        snapshot = link(EMPTY, [(name, store.graph(name)) for name in sorted(store.finished())], "cpu")
    with stage("merge and publish"):
        store.publish(merge(snapshot), replacing=[])
    print("| Stage | ms a sample |\n|---|---|")
    for name, seconds in [*spent.items(), ("all", spent.total())]:
        print(f"| {name} | {1000 * seconds / count:.2f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Store.create(folder))
