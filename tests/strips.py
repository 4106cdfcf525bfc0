"""Made-up footage whose truth is exact. A wall is a strip of things, and a view is a window on it."""

from functools import cache
from tempfile import mkdtemp

import numpy as np
import pyarrow as pa
from kit import SCRATCH

from rayflow.evaluation.staging import START
from rayflow.footage.pieces import sample_ends
from rayflow.footage.recording import Recording
from rayflow.places.graph import place_graph
from rayflow.places.link import link
from rayflow.places.merge import merge
from rayflow.store.changes import Log
from rayflow.store.store import Store
from rayflow.store.tables import ANCHORS, EMPTY, RECORDINGS, VECTOR_LENGTH, to_column
from rayflow.vision.features import FEATURE

IN_VIEW = 120  # things
DARK, BARE = "dark", "bare"


@cache
def _thing(name):
    rng = np.random.default_rng(list(repr(name).encode()))
    return rng.integers(0, 2, 128, np.uint8), rng.integers(256), rng.normal(size=VECTOR_LENGTH).astype(np.float32)


def see(wall, at=0, *, twin_of=None):
    """One in ten of a twin's things is a copy, as in real look-alike corridors."""

    def name(n):
        return (twin_of, n) if twin_of is not None and n % 10 == 0 else (wall, n)

    return [name(n) for n in range(at, at + IN_VIEW)]


def working(room, facing, **twin):
    """Comes in by the door, faces one way, and glances aside."""
    door, task, aside = (see(room, at, **twin) for at in (0, 200 * (facing % 3 + 1), 200 * (facing % 3 + 1) + 110))
    return [door] * 2 + ([task] * 8 + [aside] * 2) * 2 + [task] * 8 + [door] * 2


def walking(corridor, seconds, **twin):
    return [see(corridor, 100 * second, **twin) for second in range(seconds)]


def samples(views, offsets=None, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for view in views:
        vector, features = np.zeros(VECTOR_LENGTH), None
        if view not in (DARK, BARE):
            bits, heights, vectors = map(np.array, zip(*map(_thing, view), strict=True))
            features = np.empty(IN_VIEW, FEATURE)
            features["position"] = np.column_stack([np.arange(IN_VIEW) * 2, heights])
            features["bits"] = np.packbits(bits ^ (rng.random(bits.shape) < 0.045), axis=1)
            vector, features = vectors.sum(0) + rng.normal(0, 8, VECTOR_LENGTH), features.tobytes()
        rows.append((vector, features))
    offsets = np.array(range(len(views) + 1) if offsets is None else offsets, float)
    return pa.table(
        {
            "offset": offsets[:-1],
            "end": sample_ends(offsets[:-1], Recording("", None, seconds=offsets[-1])),
            "usable": [features is not None for _, features in rows],
            "dark": [view == DARK for view in views],
            "vector": to_column(np.array([vector for vector, _ in rows])),
            "features": pa.array([features for _, features in rows], pa.binary()),
        }
    )


def commit(store, name, views, seed):
    store.commit(name, place_graph(samples(views, seed=seed), "cpu"))
    return name


def mapped(recordings, batches=1, survey=(), seeds=None):
    """`survey` is rows of recording, start, end and room. Recordings with the same seed have the same noise."""
    store = Store.create(mkdtemp(dir=SCRATCH.name))
    names = [commit(store, str(n), views, seeds[n] if seeds else n) for n, views in enumerate(recordings)]
    anchors = [dict(zip(ANCHORS.names, (str(row[0]), *row[1:]), strict=True)) for row in survey]
    snapshot = EMPTY._replace(anchors=pa.Table.from_pylist(anchors, ANCHORS))
    for batch in np.array_split(np.arange(len(recordings)), batches):
        snapshot = merge(link(snapshot, store, [names[n] for n in batch], "cpu"))
    return snapshot


def by_second(snapshot, recordings, column="room"):
    """For each recording, what the map says of each of its seconds."""
    found = [[None] * len(views) for views in recordings]
    for visit, value in zip(snapshot.visits.to_pylist(), snapshot.map[column].to_pylist(), strict=True):
        for second in range(int(visit["start_offset"]), int(visit["end_offset"])):
            found[int(visit["fingerprint"])][second] = value
    return found


def add_footage(location, shifts):
    """What a run does with each person's views, all from the same moment."""
    store = Store.create(location)

    def revision(snapshot):
        first = len(snapshot.recordings)
        files = [
            {"path": f"{person}/x.mp4", "person": person, "fingerprint": person, "opening": person} for person in shifts
        ]
        files = [{**file, "status": "ok", "start": START, "seconds": len(shifts[file["person"]])} for file in files]
        names = [commit(store, person, views, first + n) for n, (person, views) in enumerate(shifts.items())]
        recordings = pa.concat_tables([snapshot.recordings, pa.Table.from_pylist(files, RECORDINGS)])
        return merge(link(snapshot, store, names, "cpu"), Log.read(store))._replace(recordings=recordings)

    if not store.heads():
        store.publish(EMPTY, [])
    store.revise(revision)
