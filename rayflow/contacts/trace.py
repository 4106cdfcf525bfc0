"""Who shared a room with a case, at the same time or soon after."""

from collections import Counter
from datetime import datetime
from difflib import get_close_matches
from typing import TypedDict

import numpy as np
import pyarrow.compute as pc

from rayflow.contacts.exposure import CaseVisits, Contact, exposures
from rayflow.contacts.intervals import SPAN_BITS, Intervals
from rayflow.contacts.question import Question
from rayflow.contacts.timeline import Timeline
from rayflow.errors import UnknownPersonError
from rayflow.footage.recording import NEEDS_ATTENTION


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
        "possible_contacts": list[Contact],  # in no room with the case, unless a doubtful visit was in a rival room
        "not_fully_assessed": list[Gap],
    },
)


def trace(timeline: Timeline, question: Question) -> Answer:
    case = _find(question.case, timeline.people)
    rows = slice(*np.searchsorted(timeline.person, [case, case + 1]))
    start = np.maximum(timeline.start[rows], _ticks(question.start) if question.start else 0)
    end = np.minimum(timeline.end[rows], _ticks(question.end) if question.end else 1 << SPAN_BITS)
    visits = CaseVisits(*(each[start < end] for each in (np.arange(rows.start, rows.stop), start, end)))
    _, start, end = visits

    linger = round(question.linger_minutes * 60_000)
    present = Intervals(start, end)
    unknown, unknown_in_all = _unknown(timeline, present), _unknown(timeline, Intervals(start, end + linger))
    unusable = Counter(timeline.recordings.filter(pc.field("status").isin(NEEDS_ATTENTION))["person"].to_pylist())
    everyone = exposures(timeline, case, visits, linger)
    return {
        "case": question.case,
        "from": question.start.isoformat() if question.start else None,
        "to": question.end.isoformat() if question.end else None,
        "linger_minutes": question.linger_minutes,
        "case_seconds": present.length / 1000,
        "case_unusable_recordings": unusable[question.case],
        "contacts": [each for each in everyone if each["rooms"]],
        "possible_contacts": [each for each in everyone if not each["rooms"]],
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
