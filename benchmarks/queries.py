"""Time a contact question through each door: `queries.py STORE [COPIES]` repeats the store's people COPIES times."""

import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

import rayflow
from rayflow.places.merge import merge
from rayflow.store import tokens
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot

RAYFLOW, PORT = Path(sys.executable).with_name("rayflow"), 8077


def repeated(one, copies):
    """Each copy's people retrace the originals' steps, and each of their visits is linked to its original."""

    def changed(table, copy, **shifts):
        for name in {"person", "fingerprint"} & set(table.column_names):
            shifts[name] = None
        for name, shift in shifts.items():
            column = (
                pc.binary_join_element_wise(table[name], str(copy), "-")
                if shift is None
                else pc.add(table[name], shift * copy)
            )
            table = table.set_column(table.column_names.index(name), name, column)
        return table

    step, visits = len(one.visits), one.visits["visit"]
    joins = pa.table([visits, visits, [0.8] * step, [-2.0] * step], schema=one.links.schema)
    return merge(
        one._replace(
            recordings=pa.concat_tables(changed(one.recordings, n) for n in range(copies)),
            visits=pa.concat_tables(changed(one.visits, n, visit=step) for n in range(copies)),
            links=pa.concat_tables(
                [changed(one.links, n, visit=step, other=step) for n in range(copies)]
                + [changed(joins, n, visit=step) for n in range(1, copies)]
            ),
        )
    )


def milliseconds(action, times=5):
    def once():
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return f"{1000 * median(once() for _ in range(times)):.1f} ms"


def main(folder, source, copies=1):
    store = Store.create(folder)
    store.publish(snapshot := repeated(Store.open(source).newest(Snapshot._fields), int(copies)), replacing=[])
    archive, case = rayflow.Archive.open(folder), snapshot.recordings["person"][0].as_py()
    print(f"{pc.sum(snapshot.recordings['seconds']).as_py() / 3600:.1f} hours, {len(snapshot.visits)} visits")
    print("merge", milliseconds(lambda: merge(snapshot), 1))
    print("Python, open", milliseconds(lambda: rayflow.Archive.open(folder)))
    print("Python, contacts", milliseconds(lambda: archive.contacts(case)))
    for command in (["contacts", case, "--format", "json"], ["export", "visits"]):
        full = [RAYFLOW, *command, "--store", folder]
        print("rayflow", command[0], milliseconds(lambda full=full: subprocess.check_output(full), 3))
    headers = {"Authorization": f"Bearer {tokens.create(store, 'benchmark', tokens.Role.TRACER)}"}
    with subprocess.Popen([RAYFLOW, "serve", "--store", folder, "--port", str(PORT)], stderr=subprocess.PIPE) as server:
        try:
            next(line for line in server.stderr if b"Serving at" in line)
            for route in (f"contacts?case={quote(case)}", "map"):
                request = urllib.request.Request(f"http://127.0.0.1:{PORT}/v1/{route}", headers=headers)
                print("HTTP", route, milliseconds(lambda request=request: urllib.request.urlopen(request).read()))
        finally:
            server.terminate()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch, *sys.argv[1:])
