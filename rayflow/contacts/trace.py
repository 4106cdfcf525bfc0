"""Who shared a room with a case, at the same time or soon after."""

from collections import Counter
from datetime import datetime
from difflib import get_close_matches
from typing import TypedDict

import numpy as np
import pyarrow.compute as pc

from rayflow.contacts.intervals import Intervals, Ticks
from rayflow.contacts.question import Question
from rayflow.contacts.timeline import SPAN_BITS, Timeline, names
from rayflow.errors import UnknownPersonError
from rayflow.footage.recording import NEEDS_ATTENTION


class Contact(TypedDict):
    person: str
    direct_seconds: float  # in a room with the case
    after_seconds: float  # in a room that the case left less than the linger time before
    rooms: list[str]


class Gap(TypedDict):
    """Someone who may have had more contact than the answer shows."""

    person: str
    unknown_seconds: float  # of the case's time in which this person is in no visit
    unknown_after_seconds: float  # and of the linger time after it
    unusable_recordings: int  # partial, held or failed, whenever they were made


Answer = TypedDict(
    "Answer",
    {
        "case": str,
        "from": str | None,
        "to": str | None,
        "linger_minutes": float,
        "case_seconds": float,  # the case's time in visits; the answer knows nothing of the rest
        "case_unusable_recordings": int,
        "contacts": list[Contact],
        "not_fully_assessed": list[Gap],
    },
)


def trace(timeline: Timeline, question: Question) -> Answer:
    case = _find(question.case, timeline.people)
    rows = slice(*np.searchsorted(timeline.person, [case, case + 1]))
    start = np.maximum(timeline.start[rows], _ticks(question.start) if question.start else 0)
    end = np.minimum(timeline.end[rows], _ticks(question.end) if question.end else 1 << SPAN_BITS)
    start, end, room = start[start < end], end[start < end], timeline.room[rows][start < end]

    linger = round(question.linger_minutes * 60_000)
    present = Intervals(start, end)
    unknown, unknown_in_all = _unknown(timeline, present), _unknown(timeline, Intervals(start, end + linger))
    unusable = Counter(timeline.recordings.filter(pc.field("status").isin(NEEDS_ATTENTION))["person"].to_pylist())
    return {
        "case": question.case,
        "from": question.start.isoformat() if question.start else None,
        "to": question.end.isoformat() if question.end else None,
        "linger_minutes": question.linger_minutes,
        "case_seconds": present.length / 1000,
        "case_unusable_recordings": unusable[question.case],
        "contacts": _contacts(timeline, case, (start, end, room), linger),
        "not_fully_assessed": [
            Gap(
                person=person,
                unknown_seconds=ticks / 1000,
                unknown_after_seconds=(in_all - ticks) / 1000,
                unusable_recordings=unusable[person],
            )
            for person, ticks, in_all in zip(timeline.people, unknown, unknown_in_all, strict=True)
            if person != question.case and (in_all or unusable[person])
        ],
    }


def _unknown(timeline: Timeline, period: Intervals) -> list[float]:
    """For each person, how much of the period they are in no visit."""
    known = np.bincount(timeline.person, period.overlap(timeline.start, timeline.end), len(timeline.people))
    return [period.length - ticks for ticks in known.tolist()]


def _contacts(timeline: Timeline, case: int, visits: tuple[Ticks, Ticks, Ticks], linger: int) -> list[Contact]:
    """Each room gets its own stretch of one line, so that one pass over it serves all rooms."""
    start, end, room = visits
    lane = room << SPAN_BITS
    together, exposed = Intervals(lane + start, lane + end), Intervals(lane + start, lane + end + linger)

    rows = np.flatnonzero(np.isin(timeline.room, room) & (timeline.person != case))
    person, room = timeline.person[rows], timeline.room[rows]
    theirs = (room << SPAN_BITS) + timeline.start[rows], (room << SPAN_BITS) + timeline.end[rows]
    exposure = exposed.overlap(*theirs)
    direct, total = np.bincount(person, together.overlap(*theirs)), np.bincount(person, exposure)

    contacts = {
        who: Contact(
            person=timeline.people[who],
            direct_seconds=float(direct[who]) / 1000,
            after_seconds=float(total[who] - direct[who]) / 1000,
            rooms=[],
        )
        for who in np.flatnonzero(total).tolist()
    }
    who_met, where = np.divmod(np.unique(((person << 32) + room)[exposure > 0]), 1 << 32)
    for who, name in zip(who_met.tolist(), names("room", where).to_pylist(), strict=True):
        contacts[who]["rooms"].append(name)
    return sorted(contacts.values(), key=lambda each: (-each["direct_seconds"], -each["after_seconds"]))


def _find(case: str, people: list[str]) -> int:
    if case in people:
        return people.index(case)
    near = [person for person in people if person.casefold() == case.strip().casefold()] or get_close_matches(
        case, people, 1
    )
    raise UnknownPersonError(
        f"Nobody in the store is called {case!r}." + (f" Did you mean {near[0]!r}?" if near else "")
    )


def _ticks(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
