"""Time every command and route that needs no footage: `commands.py STORE...`. Each store is left as it was."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import rayflow

RAYFLOW, PORT = Path(sys.executable).with_name("rayflow"), 8078
COMMANDS = [
    "contacts {case}",
    "contacts {case} --rule covid --not-assessed",
    "contacts {case} --evidence {other}",
    "chain {case}",
    "common {case} {other}",
    "occupancy",
    "hotspots",
    *(f"export {what}" for what in ("visits", "recordings", "rooms", "places", "graph", "sociopatterns")),
    *(f"export {what} --case {{case}}" for what in ("contacts", "linelist", "edges")),
    "answers list",
    *(f"answers {verb} {{answer}}" for verb in ("show", "reproduce", "compare")),
    "rooms list",
    "rooms review",
    "rooms suggest",
    "touches {case}",
    "profiles",
    "rooms name room-1 Bay",
    "rooms merge room-2 room-3",
    "rooms split {room} {place}",
    "rooms linger room-4 5",
    "rooms private room-4",
    "reassign {case} room-4 --from {start} --to {end}",
    "import visits {sheet}",
    "changes",
    "undo {change}",
    "rules list",
    "rules set mine --linger-minutes 5",
    "settings --timezone UTC",
    "token create someone --role tracer",
    "audit --person {case}",
    "remerge",
    "erase {erased} --yes",
]
ROUTES = [
    *(f"GET {route}?case={{case}}" for route in ("contacts", "contacts/not-assessed", "chains")),
    "GET contacts/evidence?case={case}&person={other}",
    "GET common?case={case}&case={other}",
    *(f"GET {route}" for route in ("occupancy", "hotspots", "map", "people", "rules", "settings", "changes", "audit")),
    "GET exports/visits?case={case}",
    *(f"GET {route}" for route in ("site", "rooms", "review", "recordings", "stays?person={case}&from={start}")),
    *(f"GET {route}?from={{start}}&to={{end}}" for route in ("headcounts", "coverage")),
    "POST rooms/merge/preview rooms=room-2,room-3",
    *(f"GET {route}" for route in ("touches?case={case}", "profiles", "scenes")),
    "GET answers",
    *(f"GET answers/{{answer}}{part}" for part in ("", "/evidence?person={other}", "/reproduction", "/comparison")),
    "POST answers case={case}",
    "POST rooms/name room=room-1 name=Bay",
    "POST rooms/merge rooms=room-2,room-3",
    "POST rooms/split room={room} places={place},",
    "POST rooms/linger room=room-4 minutes=5",
    "POST rooms/private room=room-4",
    "POST visits/reassign person={case} room=room-4 from={start} to={end}",
    "POST imports",
    "POST changes/{change}/undo",
    "PATCH rules/mine linger_minutes=5",
    "PUT settings/timezone timezone=UTC",
    "PUT settings/retention days=3650",
    "POST merges",
    "POST erasures person={erased}",
]


def prepared(original, folder):
    """A copy, which shares its files since none is ever rewritten in place, and what the commands need to name."""
    store = shutil.copytree(original, folder / "store", copy_function=os.link)
    archive = rayflow.Archive.open(store)
    case, answer = next((each, it) for each in archive.people() if len((it := archive.contacts(each)).table()) > 1)
    other, erased, *_ = answer.table()["person"].to_pylist()
    start = archive.table("visits", case=case)["start"][0].as_py()
    start, end = (f"{each:%Y-%m-%dT%H:%M:%SZ}" for each in (start, start + timedelta(minutes=1)))
    places = archive.table("places").sort_by("room").to_pylist()
    place = next(one for one, other in pairwise(reversed(places)) if one["room"] == other["room"])
    (sheet := folder / "beds.csv").write_text(f"person,start,end,room\npatient,{start},{end},Bay\n")
    names = {"case": case, "other": other, "erased": erased, "start": start, "end": end, "sheet": sheet}
    change = rayflow.Editor.open(store).set_linger("room-5", 1)["id"]
    return store, names | {
        "answer": archive.saved.add(answer),
        "change": change,
        "room": place["room"],
        "place": place["place"],
    }


def command(store, words):
    return subprocess.run([RAYFLOW, *words, "--store", store], capture_output=True, text=True, errors="replace")


def commands(store, names):
    for line in COMMANDS:
        began = time.perf_counter()
        result = command(store, [word.format(**names) for word in shlex.split(line)])
        yield line, time.perf_counter() - began, result.returncode and result.stderr


def routes(store, names):
    token = command(store, ["token", "create", "benchmark", "--role", "admin"]).stdout.strip()
    arguments = [RAYFLOW, "serve", "--store", store, "--port", str(PORT), "--replicas", "1"]
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{PORT}/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=3600
    )
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server, client:
        try:
            began = time.perf_counter()
            ready = next((line for line in server.stderr if "Serving" in line), None)
            yield "serve, until ready", time.perf_counter() - began, not ready and "it did not start"
            for line in ROUTES:
                verb, path, *fields = (word.format(**names) for word in line.split())
                body = dict(field.split("=") for field in fields)
                body = {name: text.strip(",").split(",") if "," in text else text for name, text in body.items()}
                sheet, began = names["sheet"].read_bytes() if path == "imports" else None, time.perf_counter()
                reply = client.request(verb, path, json=body or None, content=sheet)
                client.get("people")  # which waits until the replica has read any change
                yield line, time.perf_counter() - began, reply.is_error and reply.text
        finally:
            server.terminate()


def main(*stores):
    rows = {}
    for original in stores:
        for interface in commands, routes:
            with TemporaryDirectory(dir=Path(original).parent) as folder:
                for line, seconds, failure in interface(*prepared(original, Path(folder))):
                    rows.setdefault(line, []).append("failed" if failure else f"{seconds:.2f} s")
                    print(line, rows[line][-1], failure or "", file=sys.stderr, flush=True)
    print("| |", " | ".join(stores), "|\n|---|" + "---|" * len(stores))
    for line, cells in rows.items():
        print(f"| {line} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
