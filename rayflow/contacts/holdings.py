"""What the archive holds: each file's status, and how much of each person's days is known."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.pages import Paged, paged
from rayflow.contacts.question import FileQuestion
from rayflow.contacts.timeline import Timeline
from rayflow.errors import QueryError
from rayflow.footage.recording import Status

MOST_DAYS = 92
WORST_FIRST = (Status.FAILED, Status.HELD, Status.PARTIAL, Status.OK, Status.DUPLICATE, Status.IGNORED)


class File(TypedDict):
    path: str
    person: str | None
    status: Status
    start: str | None
    seconds: float | None
    clock: str | None
    reason: str | None


class Files(Paged):
    counts: dict[Status, int]  # of all that the search finds, whatever status was asked for
    files: list[File]


class Known(TypedDict):
    person: str
    seconds: list[float]  # of each day
    unusable_recordings: int  # partial, held or failed, whenever they were made


class Days(TypedDict):
    days: list[date]
    people: list[Known]


def files(t: Timeline, asked: FileQuestion, page: int | None, version: str, zone: tzinfo | None) -> Files:
    """Those that need attention first, and then the newest."""
    found = t.recordings.select(list(File.__annotations__))
    if asked.search:
        path, person = (pc.match_substring(found[each], asked.search, ignore_case=True) for each in ("path", "person"))
        found = found.filter(pc.or_kleene(path, person))
    counts = Counter(found["status"].to_pylist())
    if asked.status:
        found = found.filter(pc.field("status") == asked.status)
    ranked = found.append_column("rank", pc.index_in(found["status"], pa.array(WORST_FIRST)))
    order = pc.sort_indices(ranked, [("rank", "ascending"), ("start", "descending"), ("path", "ascending")])
    rows, paging = paged(len(found), page, version)
    listed = found.take(order[rows]).to_pylist()
    for each in listed:
        each["start"] = each["start"] and times.written(times.ticks(each["start"]), zone)
    return Files(**paging, counts={status: counts[status] for status in WORST_FIRST}, files=listed)


def days(t: Timeline, start: int, end: int, zone: tzinfo | None) -> Days:
    """The site's calendar days that the period touches."""
    first, last = (datetime.fromtimestamp(each / 1000, zone or UTC).date() for each in (start, max(start, end - 1)))
    if (count := (last - first).days + 1) > MOST_DAYS:
        raise QueryError(f"Coverage is for at most {MOST_DAYS} days at a time. Give a shorter period.")
    dates = [first + timedelta(day) for day in range(count + 1)]
    midnights = np.array([[times.ticks(datetime.combine(day, time(), zone or UTC))] for day in dates])
    people, coverage = np.arange(len(t.people)), t.coverage
    known = np.array([coverage.known.during(people, *day) for day in pairwise(midnights)]).T / 1000
    rows = zip(t.people, known.tolist(), coverage.unusable.tolist(), strict=True)
    return Days(days=dates[:-1], people=[Known(person=p, seconds=s, unusable_recordings=n) for p, s, n in rows])
