"""What several test files use."""

import csv
import io
import os
import subprocess
import sys
import time
from datetime import timedelta
from functools import cache
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import psutil
import pyarrow as pa

from rayflow.evaluation.building import ROOMS, Building
from rayflow.evaluation.staging import START, write_video
from rayflow.store import tables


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
    """A snapshot with a recording of one visit for each (person, start, end, room, *rivals)."""
    recordings, visits, rooms = [], [], []
    for n, (person, start, end, room, *rivals) in enumerate(stays):
        recordings.append({"path": f"{n}", "person": person, "status": "ok", "start": at(start), "fingerprint": f"{n}"})
        times = {"start_offset": 0, "end_offset": end - start}
        visits.append({"visit": n, "fingerprint": f"{n}", **times, "place": room, "follows": False})
        rooms.append({"visit": n, "place": room, "room": room, "confidence": 1 / (1 + len(rivals)), "rivals": rivals})
    return tables.EMPTY._replace(
        recordings=pa.Table.from_pylist(recordings, tables.RECORDINGS),
        visits=pa.Table.from_pylist(visits, tables.VISITS),
        map=pa.Table.from_pylist(rooms, tables.MAP),
        rooms=pa.table([np.arange(10), [f"room-{n + 1}" for n in range(10)]], schema=tables.ROOMS),
    )
