"""What several test files use."""

import csv
import io
import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import huggingface_hub.constants
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import strategies as st

from rayflow import Archive, Editor
from rayflow.activity.events import Event, to_table
from rayflow.evaluation.building import ROOMS, Building
from rayflow.evaluation.staging import START, write_video
from rayflow.store import shelves, tables
from rayflow.store.store import Store

SCRATCH = TemporaryDirectory(ignore_cleanup_errors=True)  # for property tests, which can't use tmp_path


class Command:
    """The installed `rayflow`, with an empty home and the tripwire in every Python process."""

    def __init__(self, folder):
        self.home, self.log = folder / "home", folder / "addresses"
        self.home.mkdir()
        self.log.touch()
        self.env = {
            **os.environ,
            "HOME": str(self.home),
            "HF_HUB_CACHE": huggingface_hub.constants.HF_HUB_CACHE,
            "MPLCONFIGDIR": str(folder / "matplotlib"),
            "PYTHONPATH": str(Path(__file__).parent / "tripwire"),
            "TRIPWIRE_LOG": str(self.log),
        }

    def start(self, *args):
        command = [Path(sys.executable).with_name("rayflow"), *map(str, args)]
        return subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")

    def __call__(self, *args, status=0, timeout=200):
        process = self.start(*args)
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            process.kill()
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(args, status, stdout, stderr)

    def rows(self, what, store):
        return list(csv.DictReader(io.StringIO(self("export", what, "--store", store, "--format", "csv").stdout)))

    def addresses(self):
        return self.log.read_text().splitlines()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return result


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def living(processes, ask):
    """What `ask` finds of each process that is still there. Ray's workers end at any moment, even as they are asked."""
    found = {}
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            if each.is_running() and each.status() != psutil.STATUS_ZOMBIE:
                found[each] = ask(each)
    return found


@cache
def _building():
    return Building(11)


def view(room, heading):
    return _building().view(ROOMS[room].centre, heading, 1.6, 384, 216)


def film(path, seconds=10, room=0, heading=0.0, **options):
    """Someone who turns slowly in the middle of a room."""
    write_video(path, (view(room, heading + frame / 40) for frame in range(seconds * 4)), **options)
    return path


def at(seconds):
    return START + timedelta(seconds=seconds)


def write_stays(path, stays):
    """A survey or labels, from rows of person, start, end and room."""
    rows = [(person, at(start).isoformat(), at(end).isoformat(), room) for person, start, end, room in stays]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("person", "start", "end", "room"), *rows])
    return path


def snapshot(stays):
    """A snapshot with a recording of one visit for each (person, start, end, room, *rivals).

    A room has a place of the same number. Room 2.1 is room 2 at another place, number 12.
    """
    recordings, visits, rooms = [], [], []
    for n, (person, start, end, room, *rivals) in enumerate(stays):
        place, clock = (
            int(room) + round(room % 1 * 100),
            {"start": at(start), "clock": "container", "clock_uncertainty": 1},
        )
        file = {"path": f"{person}/{n}.mp4", "fingerprint": f"{n}", "opening": f"{n}", "seconds": end - start}
        recordings.append({**file, **clock, "person": person, "status": "ok"})
        times = {"start_offset": 0, "end_offset": end - start}
        visits.append({"visit": n, "fingerprint": f"{n}", **times, "place": place, "follows": False})
        doubt = {"confidence": 1 / (1 + len(rivals)), "rivals": rivals, "settled": False}
        rooms.append({"visit": n, "place": place, "room": int(room), **doubt})
    return tables.EMPTY._replace(
        recordings=pa.Table.from_pylist(recordings, tables.RECORDINGS),
        visits=pa.Table.from_pylist(visits, tables.VISITS),
        map=pa.Table.from_pylist(rooms, tables.MAP),
        rooms=pa.Table.from_pylist([{"room": n, "id": f"room-{n + 1}"} for n in range(10)], tables.ROOMS),
    )


def store_of(filmed=(), listed=()):
    """A new store, with the stays of `snapshot` and those of `write_stays`."""
    folder = Path(mkdtemp(dir=SCRATCH.name))
    Store.create(folder / "store").publish(filmed if isinstance(filmed, tables.Snapshot) else snapshot(filmed), [])
    if listed:
        Editor.open(folder / "store").import_visits(write_stays(folder / "beds.csv", listed))
    return folder / "store"


def enriched(store, events):
    """Give some recordings, by path, these rows of kind, label, start and end. Each is watched for its whole length."""
    opened = Store.open(store)
    opened.folder.put(shelves.SETTINGS, b"{}")
    both = {name: shelves.Shelf(opened, name) for name in ("activity", "scenes")}
    for row in opened.newest(["recordings"]).recordings.to_pylist():
        if row["path"] in events:
            rows = [Event(*each) for each in [("watched", "", 0, row["seconds"]), *events[row["path"]]]]
            for name, shelf in both.items():
                own = [each for each in rows if (each.kind == "scene") == (name == "scenes")]
                shelf.put(row["fingerprint"], "staged", to_table(own))
    return store


def archive_of(filmed=(), listed=()):
    return Archive.open(store_of(filmed, listed))


def seconds(answer, standing="contacts"):
    return {each["person"]: (each["direct_seconds"], each["after_seconds"]) for each in answer.summary()[standing]}


def everything_in(store):
    """All of a store's text: its files' names and contents, with Parquet unpacked."""
    texts = []
    for path in store.rglob("*"):
        texts.append(str(path.relative_to(store)))
        if path.suffix == ".parquet":
            table = pq.read_table(path)
            texts += [
                str(column.combine_chunks().dictionary)
                for column in table.columns
                if pa.types.is_dictionary(column.type)
            ]
            texts.append(
                str(
                    table.drop_columns(
                        [name for name in ("vector", "features") if name in table.column_names]
                    ).to_pydict()
                )
            )
        elif path.is_file():
            texts.append(path.read_text())
    return "\n".join(texts).casefold()


def stays_of(rooms, people="abcd", most=14):
    """For Hypothesis: rows of person, start, end and room, in whole seconds."""

    def stay(person, start, length, room):
        return person, start, start + length, room

    parts = st.sampled_from(people), st.integers(0, 80), st.integers(1, 30), st.sampled_from(rooms)
    return st.lists(st.builds(stay, *parts), min_size=most // 3, max_size=most)
