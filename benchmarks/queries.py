"""Time questions on 10 million visits, in process and beside DuckDB: `queries.py mixed|wards|filmed STORE [VISITS]`.

It makes the store, which `service.py` can then use.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import duckdb
import hospital
import numpy as np
import pyarrow as pa
from pyarrow import csv

import rayflow
from rayflow.store.store import Store
from rayflow.times import DAY, HOUR, written

RAYFLOW = Path(sys.executable).with_name("rayflow")

# DuckDB gets whole numbers and a copy sorted for each side of the join. The case's windows are made disjoint, so plain
# sums will do. Long stays are in a table of their own, so that the rest can be skipped by their start.
SETUP = f"""
create table by_person as from visits order by person, s;
create table brief as from visits where e - s <= {HOUR} order by s;
create table long as from visits where e - s > {HOUR} order by s;
"""
WINDOWS = f"""
select room, greatest(s, $from) s, least(e, $to) gone,
       least(gone + {HOUR}, lead(s) over (partition by room order by s)) e
from by_person where person = $case and s < $to and e > $from
"""
BRIEF, LONG = (
    f"from brief where s >= $from - {HOUR} and s < $to + {HOUR}",
    f"from long where s < $to + {HOUR} and e > $from",
)
OVERLAP = "v.room = w.room and v.s < w.e and v.e > w.s"
PAIRS = "select v.person, v.s, v.e, w.s ws, w.gone, w.e we from"
BUCKETED = f"(select *, unnest(range(s // {HOUR} - 1, e // {HOUR} + 1)) slot from w)"
JOINS = {
    "on room": f"{PAIRS} ({BRIEF} union all {LONG}) v join w on {OVERLAP}",
    "on room and hour": f"""{PAIRS} ({BRIEF}) v join {BUCKETED} w on v.s // {HOUR} = slot and {OVERLAP}
        union all {PAIRS} ({LONG}) v join w on {OVERLAP}""",
}
SUMS = """
with w as materialized ({windows})
select person, sum(greatest(least(e, gone) - greatest(s, ws), 0))::bigint direct,
       sum(least(e, we) - greatest(s, ws))::bigint - direct later
from ({pairs}) where person != $case group by 1 order by 2 desc, 3 desc
"""


def questions(count, seed=1):
    """Two days of a random person."""
    rng = np.random.default_rng(seed)
    starts = hospital.FIRST + rng.integers((hospital.DAYS - 2) * 24, size=count) * HOUR
    return [
        (int(case), int(start), int(start) + 2 * DAY)
        for case, start in zip(rng.integers(hospital.PEOPLE, size=count), starts, strict=True)
    ]


def timed(label, action, arguments=((),)):
    results, taken = [], []
    for each in arguments:
        began = time.perf_counter()
        results.append(action(*each))
        taken.append(1000 * (time.perf_counter() - began))
    print(
        f"{label}: median {np.median(taken):.2f} ms" + (f", most {max(taken):.2f}" if len(taken) > 1 else ""),
        flush=True,
    )
    return results


def make(kind, store, columns):
    if kind == "filmed":
        Store.create(store).publish(hospital.snapshot(*columns), [])
        return
    with NamedTemporaryFile(suffix=".csv") as file:
        csv.write_csv(hospital.sheet(*columns), file.name)
        timed(
            "rayflow import",
            partial(subprocess.run, [RAYFLOW, "import", "visits", file.name, "--store", store], check=True),
        )


def main(kind, store, count=10_000_000):
    columns = hospital.visits("mixed" if kind == "mixed" else "wards", int(count))
    if not Path(store).exists():
        make(kind, store, columns)
    [archive] = timed("open", partial(rayflow.Archive.open, store))
    asked = questions(100)

    def ask(method, case, start, end, **more):
        return method(hospital.name(case), start=written(start), end=written(end), **more)

    timed("first question", partial(ask, archive.contacts), asked[:1])
    ours = timed("contacts, as a table", lambda *each: ask(archive.contacts, *each).table(), asked)
    print(f"{archive.size()['visits']} visits; median {np.median(list(map(len, ours))):.0f} people in an answer")
    database = duckdb.connect()
    database.register("visits", pa.table(list(columns), ["person", "s", "e", "room"]))
    database.execute(SETUP)
    for label, pairs in JOINS.items():
        query = SUMS.format(windows=WINDOWS, pairs=pairs)

        def join(*each, query=query):
            return database.sql(query, params=dict(zip(("case", "from", "to"), each, strict=True))).to_arrow_table()

        for found, table in zip(timed(f"DuckDB, joined {label}", join, asked), ours, strict=True):
            rows = zip(
                *(table[name].to_pylist() for name in ("person", "direct_seconds", "after_seconds")), strict=True
            )
            theirs = {
                (hospital.name(row["person"]), row["direct"] / 1000, row["later"] / 1000) for row in found.to_pylist()
            }
            assert theirs == {row for row in rows if any(row[1:])}

    timed("contacts, first page", lambda *each: ask(archive.contacts, *each).summary(1), asked)
    timed("contacts, all as dicts", lambda *each: ask(archive.contacts, *each).summary(), asked[:20])
    timed("contacts, not assessed", lambda *each: ask(archive.contacts, *each).not_assessed(1), asked[:10])
    timed(
        "contacts, evidence",
        lambda *each: (it := ask(archive.contacts, *each)).evidence(it.table()[0][0].as_py()),
        asked[:10],
    )
    for more in ({"rule": "covid"}, {"backward": True}, {"by": "place"}, {"rule": "c-difficile"}):
        timed(f"contacts {more}", lambda *each, more=more: ask(archive.contacts, *each, **more).summary(1), asked[:10])
    for more in ({}, {"linger": 0}, {"latent": 24}, {"rule": "covid"}, {"rule": "measles"}, {"rule": "c-difficile"}):
        timed(f"three hops {more}", lambda *each, more=more: ask(archive.chain, *each, **more).summary(1), asked[:7])
    timed("30 days' contacts", lambda: archive.contacts(hospital.name(0)).summary(1))
    timed("30 days' contacts, c-difficile", lambda: archive.contacts(hospital.name(0), rule="c-difficile").summary(1))
    timed("five cases in common", lambda: archive.common(map(hospital.name, range(5)), page=1))
    timed("save an answer", lambda: archive.saved.add(ask(archive.contacts, *asked[0])))
    timed("hot spots", archive.hot_spots)
    timed("occupancy", archive.occupancy)
    timed("map", archive.map)
    command = [RAYFLOW, "contacts", hospital.name(0), "--store", store, "--to", written(hospital.FIRST + 2 * DAY)]
    timed("rayflow contacts", partial(subprocess.check_output, [*command, "--format", "json"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
