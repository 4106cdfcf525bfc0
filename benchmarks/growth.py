"""The cost of an hour as the archive grows: `growth.py SOURCE STORE hours|rooms [HOURS...]`.

STORE is grown from copies of the store SOURCE, with more hours in the same rooms or with more rooms. At each size, new
processes on one core merge it whole, and then add one hour as a run does. Only growing takes a shortcut.
"""

import multiprocessing
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import torch
from copies import Copies

from rayflow.places import index
from rayflow.places.atlas import Atlas
from rayflow.places.link import link
from rayflow.places.merge import merge
from rayflow.store.store import Store
from rayflow.store.tables import SNAPSHOT_SCHEMAS
from rayflow.vision.features import verify_all


@contextmanager
def timed(figures, name):
    began = time.process_time()
    yield
    figures[name] = time.process_time() - began


def hours_in(recordings):
    return recordings["seconds"].to_numpy().sum() / 3600


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def with_recordings(snapshot, added):
    return snapshot._replace(recordings=pa.concat_tables([snapshot.recordings, added]))


def grow(store, source, kind, hours):
    copies, snapshot = Copies(Store.open(source), kind == "rooms"), store.newest(SNAPSHOT_SCHEMAS)
    added = copies.commit(store, len(snapshot.recordings), hours - hours_in(snapshot.recordings))
    store.features = copies.labels
    if kind == "rooms":
        index.SEARCHED_CELLS //= 4
    linked = link(snapshot, store, added["fingerprint"].to_pylist(), "cpu", copies.remembered)
    store.publish(with_recordings(linked, added), store.heads())
    return copies.commit(store, len(snapshot.recordings) + len(added), 1)


def merge_whole(store):
    figures, before, snapshot = {}, peak_megabytes(), store.newest(SNAPSHOT_SCHEMAS)
    with timed(figures, "seconds"):
        snapshot = merge(snapshot, new_survey=True)
    store.publish(snapshot, store.heads())
    hours = hours_in(snapshot.recordings)
    return {
        "Whole merge, s an hour": figures["seconds"] / hours,
        "Whole merge, MB an hour": (peak_megabytes() - before) / hours,
        "Visits": len(snapshot.visits),
        "Exemplars": len(snapshot.exemplars),
        "Rooms": len(snapshot.map["room"].unique()),
    }


def add_hour(store, added):
    figures = {}
    with timed(figures, "read"):
        snapshot = store.newest(SNAPSHOT_SCHEMAS)
    with timed(figures, "link"):
        linked = link(snapshot, store, added["fingerprint"].to_pylist(), "cpu")
    with timed(figures, "merge"):
        merged = merge(linked)
    with timed(figures, "publish"):
        store.publish(with_recordings(merged, added), store.heads())
    whole, peak = sum(figures.values()), peak_megabytes()
    with timed(figures, "load"):  # the part of linking that a run does once, however many hours it adds
        link(store.newest(SNAPSHOT_SCHEMAS), store, [], "cpu")
    return {
        "Linking, s an hour": (figures["link"] - figures["load"]) / hours_in(added),
        "Adding an hour, s": whole,
        "of which merging": figures["merge"],
        "of which reading and writing": figures["read"] + figures["load"] + figures["publish"],
        "Adding an hour, peak MB": peak,
    }


def recall(store):
    """The share of the ten most similar exemplars that a search finds, for a hundred of the newest."""
    snapshot = store.newest(SNAPSHOT_SCHEMAS)
    cells, visits = Atlas(snapshot, store, verify_all, "cpu").index, snapshot.exemplars["visit"].to_numpy()[-100:]
    found = cells.nearest(visits)
    index.SEARCHED_CELLS = len(snapshot.exemplars)
    shares = [
        np.isin(list(best)[1:11], list(some)).mean() for some, best in zip(found, cells.nearest(visits), strict=True)
    ]
    return {"Nearest ten that are found": np.mean(shares)}


def one_core():
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of memory so far
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), one_core) as process:
        return process.submit(function, *arguments).result()


def main(source, location, kind, *sizes):
    store, columns = Store.create(location), {}
    for hours in map(int, sizes or (10, 100, 1000)):
        added = alone(grow, store, source, kind, hours)
        figures = alone(merge_whole, store) | alone(add_hour, store, added) | alone(recall, store)
        files = [path.stat().st_size for path in Path(location).rglob("*") if path.is_file()]
        columns[hours] = figures | {
            "Store, MB an hour": sum(files) / 1e6 / (hours + 1),
            "Files besides one a recording": len(files) - len(store.finished()),
        }
        print(hours, columns[hours], file=sys.stderr)
    print("| Hours |", " | ".join(map(str, columns)), "|\n|---|" + "---|" * len(columns))
    for name in columns[hours]:
        print(f"| {name} |", " | ".join(f"{round(each[name], 2):,}" for each in columns.values()), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
