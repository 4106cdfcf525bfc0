"""The stages of the job without Ray: `stages.py FOOTAGE [DEVICE] [PROCESSES]`, on FOOTAGE/**/*.mp4.

Processes decode, as Ray's tasks would, and this one does the rest as their pieces arrive. With `cuda` it does what
`--full-gpu` does, and then all of it again on the CPU, to see whether the two agree.
"""

import multiprocessing
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import clips
import cv2
import numpy as np
import pyarrow as pa

from rayflow.footage.decode import samples, spans
from rayflow.footage.files import open_video
from rayflow.jobs.methods import Method
from rayflow.places.views import same_view
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY, VECTOR_LENGTH, to_matrix
from rayflow.vision.features import verify_all
from rayflow.vision.weights import DEFAULT_MODEL, fetch


@contextmanager
def stage(spent, name):
    began = time.perf_counter()
    yield
    spent[name] += time.perf_counter() - began


def decode(path, span, nvdec):
    spent = Counter()
    with stage(spent, "decode and shrink"), path.open("rb") as file, open_video(file, nvdec=nvdec) as container:
        pictures = list(samples(container, span, same_view))
        if nvdec and not container.streams.video[0].codec_context.is_hwaccel:
            print(f"NVDEC did not take {path}", file=sys.stderr)
    with stage(spent, "blank test, local features and change of view"):
        return list(Method().look(pictures)), spent


def described(seen, describe, method):
    vectors = np.zeros((len(seen), VECTOR_LENGTH), np.float32)
    if changed := [row for row, each in enumerate(seen) if each.pixels is not None]:
        vectors[changed] = describe(np.stack([seen[row].pixels for row in changed]))
    offsets, usable, dark, features, _ = map(list, zip(*seen, strict=True))
    columns = {"offset": offsets, "usable": usable, "dark": dark, "features": pa.array(features, pa.binary())}
    return pa.table(columns | {"end": [*offsets[1:], offsets[-1] + 1], "vector": method.column(vectors)})


def run(files, device, decoders, store):
    """Prints the times, and returns the vectors and each second's room."""
    from rayflow.places.merge import merge

    method, weights, spent, tables = Method(full_gpu=device != "cpu"), fetch(DEFAULT_MODEL), Counter(), []
    describe, lengths, nvdec = (
        method.describer(weights, device),
        list(map(clips.length, files)),
        cycle([method.full_gpu, False]),
    )
    began = time.perf_counter()
    work = [(path, span, next(nvdec)) for path, length in zip(files, lengths, strict=True) for span in spans(length)]
    pieces = decoders.map(decode, *zip(*work, strict=True))
    for name, length in enumerate(lengths):
        seen, times = zip(*islice(pieces, len(spans(length))), strict=True)
        spent = sum(times, spent)
        with stage(spent, f"describe ({describe.dtype})"):
            tables.append(described([each for piece in seen for each in piece], describe, method))
        with stage(spent, "place graph"):
            method.commit(store, str(name), tables[-1], device)
    with stage(spent, "link"):
        snapshot = method.link(EMPTY, store, list(map(str, range(len(files)))), weights, device, verify_all)
    with stage(spent, "merge and publish"):
        store.publish(snapshot := merge(snapshot), replacing=[])
    whole, vectors = time.perf_counter() - began, to_matrix(pa.concat_tables(tables)["vector"]).astype(float)
    print(f"{device}: {sum(lengths) / whole:.0f} times real time; {vectors.any(1).mean():.0%} of samples described")
    print("| Stage | ms a sample |\n|---|---|")
    for name, seconds in [*spent.items(), ("all", spent.total())]:
        print(f"| {name} | {1000 * seconds / len(vectors):.2f} |")
    edges = (snapshot.visits[edge].to_numpy().round().astype(int) for edge in ("end_offset", "start_offset"))
    return vectors, np.repeat(snapshot.map["room"].to_numpy(), np.subtract(*edges))


def compare(vectors, rooms, cpu_vectors, cpu_rooms):
    both = vectors.any(1) & cpu_vectors.any(1)
    one, other = (each[both] / np.linalg.norm(each[both], axis=1, keepdims=True) for each in (vectors, cpu_vectors))
    pairs = np.random.default_rng(0).integers(min(len(rooms), len(cpu_rooms)), size=(2, 1_000_000))
    together = [np.equal(*each[pairs]) for each in (rooms, cpu_rooms)]
    print(f"Least cosine with the CPU's vectors: {(one * other).sum(1).min():.4f}")
    share = np.all(together, 0).sum() / np.any(together, 0).sum()
    print(f"Of pairs of seconds that either puts in one room, both do {share:.1%}")


def main(footage, device="cpu", processes=0):
    import torch

    files, results = sorted(Path(footage).rglob("*.mp4")), []
    processes = int(processes) or max(1, os.cpu_count() - 1)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,)) as decoders:
        for each in dict.fromkeys([device, "cpu"]):
            with TemporaryDirectory() as folder:
                results += run(files, each, decoders, Store.create(folder))
    if device != "cpu":
        compare(*results)


if __name__ == "__main__":
    main(*sys.argv[1:])
