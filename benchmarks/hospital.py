"""Made-up visits at the scale of a hospital: 2,000 people, 500 rooms, 30 days."""

import numpy as np
import pyarrow as pa

from rayflow.store import tables
from rayflow.times import DAY, HOUR

PEOPLE, ROOMS, DAYS, WARD_ROOMS = 2000, 500, 30, 20
FIRST = 1_772_409_600_000  # 2 March 2026


def visits(kind, count, seed=0):
    """person, start, end and room, as numbers.

    `mixed`: everyone goes anywhere at any hour, with gaps between visits. Nearly everyone is a contact of any case.
    `wards`: unbroken eight-hour shifts, nine visits in ten on the person's own ward. A tenth of people lie in bed.
    """
    rng, staff = np.random.default_rng(seed), PEOPLE if kind == "mixed" else PEOPLE * 9 // 10
    each = count // staff // DAYS + 1
    person = np.repeat(np.arange(staff), DAYS * each)
    day = FIRST + np.tile(np.repeat(np.arange(DAYS) * DAY, each), staff)
    length = DAY if kind == "mixed" else 8 * HOUR
    edges = np.cumsum(rng.exponential(size=(staff * DAYS, each + 1)) + 0.05, axis=1)
    edges = (edges / edges[:, -1:] * length).astype(np.int64) // 1000 * 1000
    start, end, room = edges[:, :-1].ravel(), edges[:, 1:].ravel(), rng.integers(ROOMS, size=len(person))
    if kind == "mixed":
        end = start + ((end - start) * rng.uniform(0.3, 1, len(start))).astype(np.int64) // 1000 * 1000 + 1000
        return person, day + start, day + end, room
    day += person % 3 * 8 * HOUR
    own = person % (ROOMS // WARD_ROOMS) * WARD_ROOMS + room % WARD_ROOMS
    room = np.where(rng.random(len(room)) < 0.9, own, room)
    patients = np.repeat(np.arange(staff, PEOPLE), DAYS // 5)
    admitted = FIRST + np.tile(np.arange(0, DAYS, 5) * DAY, PEOPLE - staff)
    beds = patients, admitted, admitted + 5 * DAY, rng.integers(ROOMS, size=len(patients))
    return tuple(map(np.concatenate, zip((person, day + start, day + end, room), beds, strict=True)))


def name(person):
    return f"person {person}"


def sheet(person, start, end, room):
    people, rooms = pa.array(map(name, range(PEOPLE))), pa.array(f"room {n}" for n in range(ROOMS))
    start, end = (pa.array(edge // 1000, pa.timestamp("s", "UTC")) for edge in (start, end))
    return pa.table({"person": people.take(person), "start": start, "end": end, "room": rooms.take(room)})


def snapshot(person, start, end, room):
    """The same as if it had been filmed, in a recording for each person, with a rival room for 3% of visits."""
    people, count = list(map(name, range(PEOPLE))), len(person)
    doubtful = np.random.default_rng(0).random(count) < 0.03
    rivals = pa.ListArray.from_arrays(np.r_[0, np.cumsum(doubtful)].astype(np.int32), room[doubtful] ^ 1)
    files = [{"path": each, "person": each, "fingerprint": each, "status": "ok", "start": FIRST} for each in people]
    numbers, never, offsets = np.arange(count), np.zeros(count, bool), ((start - FIRST) / 1000, (end - FIRST) / 1000)
    return tables.EMPTY._replace(
        recordings=pa.Table.from_pylist(files, tables.RECORDINGS),
        visits=pa.table(
            [numbers, pa.array(people).take(person), *offsets, room, never, pa.nulls(count), never, numbers],
            schema=tables.VISITS,
        ),
        map=pa.table([numbers, room, room, 1 - doubtful / 2, rivals, never], schema=tables.MAP),
        rooms=pa.Table.from_pylist([{"room": n, "id": f"room-{n + 1}"} for n in range(ROOMS)], tables.ROOMS),
    )
