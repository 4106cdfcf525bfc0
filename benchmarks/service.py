"""Time the service, with its token and audit log, beside an empty Serve endpoint: `service.py STORE [REPLICAS]`.

`queries.py` makes the store. The clients run on the same cores.
"""

import asyncio
import re
import sys
import time
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

import aiohttp
import hospital
import numpy as np
import psutil
from queries import questions
from ray import serve

from rayflow.jobs.embedded import embedded_ray
from rayflow.serve import deployment
from rayflow.store import tokens
from rayflow.store.store import Store
from rayflow.times import written

PORT, SECONDS, CLIENTS = 8077, 10, 16


def paths(route, count=5000):
    asked = (
        {"case": hospital.name(case), "from": written(start), "to": written(end)}
        for case, start, end in questions(count)
    )
    return [f"/v1/{route}?{urlencode(each)}" for each in asked]


async def load(session, label, urls, clients, seconds=SECONDS):
    urls, taken, deadline = cycle(urls), [], time.perf_counter() + seconds

    async def client():
        while (began := time.perf_counter()) < deadline:
            async with session.get(next(urls), raise_for_status=True) as response:
                await response.read()
            taken.append(1000 * (time.perf_counter() - began))

    await asyncio.gather(*(client() for _ in range(clients)))
    median, p99 = np.percentile(taken, [50, 99])
    print(
        f"{label}, {clients} at once: {len(taken) / seconds:.0f} a second, median {median:.1f} ms, p99 {p99:.1f} ms",
        flush=True,
    )


def replicas():
    return [
        each for each in psutil.Process().children(recursive=True) if "ServeReplica:default" in "".join(each.cmdline())
    ]


def peak_memory(label):
    peaks = [re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each.pid}/status").read_text())[1] for each in replicas()]
    print(f"{label}: a replica's peak RSS is {max(map(int, peaks)) / 1e6:.2f} GB", flush=True)


async def measure(token):
    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(f"http://127.0.0.1:{PORT}", headers=headers) as session:
        for clients in (1, CLIENTS, CLIENTS):
            await load(session, "empty", ["/empty"], clients)
            await load(session, "contacts", paths("contacts"), clients)
        await load(session, "three hops", paths("chains"), 1, 5)
        peak_memory("after these")
        await load(session, "30 days, c-difficile", ["/v1/contacts?case=person+1&rule=c-difficile"], 8, 5)
        peak_memory("after those")
        moment = written(hospital.FIRST), written(hospital.FIRST + 86_400_000)
        [room, *_] = (each["room"] for each in (await (await session.get("/v1/hotspots")).json())["rows"])
        corrections = {
            "rooms/linger": {"room": room, "minutes": None},
            "visits/reassign": {"person": hospital.name(0), "room": room, "from": moment[0], "to": moment[1]},
        }
        for route, body in corrections.items():
            began = time.perf_counter()
            made = await (await session.post(f"/v1/{route}", json=body, raise_for_status=True)).json()
            await session.get(paths("contacts", 1)[0], raise_for_status=True)
            print(f"{route}, until the next answer: {time.perf_counter() - began:.2f} s")
            await session.post(f"/v1/changes/{made['id']}/undo", raise_for_status=True)
        peak_memory("after corrections")


@serve.deployment(max_ongoing_requests=deployment.REQUESTS_AT_ONCE, ray_actor_options=deployment.REPLICA)
async def empty(_):
    return ""


def main(store, copies=2):
    token = tokens.create(Store.open(store), "benchmark", tokens.Role.CURATOR)
    with embedded_ray():
        serve.start(http_options={"host": deployment.HOST, "port": PORT}, logging_config=deployment.QUIET)
        began = time.perf_counter()
        serve.run(deployment.application({"store": store, "replicas": copies}), logging_config=deployment.QUIET)
        print(f"ready in {time.perf_counter() - began:.1f} s")
        peak_memory("when ready")
        serve.run(
            empty.options(num_replicas=int(copies)).bind(),
            name="empty",
            route_prefix="/empty",
            logging_config=deployment.QUIET,
        )
        asyncio.run(measure(token))


if __name__ == "__main__":
    main(*sys.argv[1:])
