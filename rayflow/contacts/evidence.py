"""The intervals behind one contact, each with the recordings or sheets that show it."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.exposure import Exposure
from rayflow.contacts.happenings import Happenings
from rayflow.contacts.intervals import Ticks
from rayflow.contacts.looks import Looking, looks
from rayflow.contacts.question import Terms
from rayflow.contacts.stays import Meetings
from rayflow.contacts.timeline import Timeline

Kind = Literal["direct", "after"]


class Witness(TypedDict):
    """What shows that one of the two was there. For the one who had left, the last moment of it."""

    recording: str  # its path, or a sheet's name
    offset: float | None  # in seconds into a recording
    line: int | None  # of a sheet
    confidence: float  # that the room is right
    rivals: list[str]
    still: bool  # the camera had been put down
    clock: str | None
    clock_uncertainty_seconds: float | None


class Interval(TypedDict):
    kind: Kind
    room: str
    room_id: str
    private: bool
    start: str
    end: str
    seconds: float
    confidence: float  # the lesser of the two
    clock_uncertainty_seconds: float | None  # of the two together
    of_case: Witness | None  # None in a question about a room
    of_person: Witness


class Evidence(TypedDict):
    case: str | None
    person: str
    direct_seconds: float
    after_seconds: float
    intervals: list[Interval]
    possible_intervals: list[Interval]  # that would count if a doubtful visit was in this rival room
    looks: list[Looking]  # of those whose eyes were tracked. A saved answer keeps none.


def evidence(
    t: Timeline, terms: Terms, exposure: Exposure, person: int, zone: tzinfo | None, happenings: Happenings | None
) -> Evidence:
    mapped, worst = (each.meetings.where(each.meetings.target == person) for each in (exposure.mapped, exposure.worst))
    own = t.rows_of(person, 0, times.LAST)

    def intervals(meetings: Meetings) -> list[Interval]:
        found = []
        for start, end, kind, room in _pieces(meetings):
            gone = kind == "after"
            of_person = _witness(t, own, room, start, end, gone=gone and terms.backward)
            of_case = None
            if terms.case:
                of_case = _witness(t, exposure.rows, room, start, end, gone=gone and not terms.backward)
            both = [each for each in (of_case, of_person) if each]
            clocks = [each["clock_uncertainty_seconds"] for each in both]
            interval = Interval(
                kind=kind,
                room=t.rooms.labels[room],
                room_id=t.rooms.all[room].id,
                private=t.rooms.all[room].private,
                start=times.written(start, zone),
                end=times.written(end, zone),
                seconds=(end - start) / 1000,
                confidence=min(each["confidence"] for each in both),
                clock_uncertainty_seconds=None if None in clocks else sum(filter(None, clocks)),
                of_case=of_case,
                of_person=of_person,
            )
            found.append(interval)
        return found

    direct, total = int(exposure.mapped.direct[person]), int(exposure.mapped.total[person])
    return Evidence(
        case=t.people[exposure.case] if terms.case else None,
        person=t.people[person],
        direct_seconds=direct / 1000,
        after_seconds=(total - direct) / 1000,
        intervals=intervals(mapped),
        possible_intervals=intervals(worst.where((worst.source_doubt < 0) | (worst.target_doubt < 0))),
        looks=looks(happenings, mapped, [exposure.case, person]) if happenings and terms.case else [],
    )


def _pieces(m: Meetings) -> Iterator[tuple[int, int, Kind, int]]:
    pieces: set[tuple[int, int, Kind, int]] = set()
    for room, start, left, end in zip(*(each.tolist() for each in (m.room, m.start, m.left, m.end)), strict=True):
        pieces |= {(start, min(left, end), "direct", room), (max(start, left), end, "after", room)}
    return (piece for piece in sorted(pieces) if piece[0] < piece[1])


def _witness(t: Timeline, rows: Ticks, room: int, start: int, end: int, *, gone: bool) -> Witness:
    v = t.visits
    rows = rows[(v.start[rows] <= start if gone else (v.start[rows] < end) & (v.end[rows] > start))]
    there = v.room[rows] == room
    doubtful = np.flatnonzero(~there & (v.doubt[rows] > 0))
    perhaps = rows[doubtful[[room in t.choices[choice] for choice in v.doubt[rows[doubtful]].tolist()]]]
    rows = rows[there] if there.any() else perhaps
    if gone:
        rows = rows[[np.argmax(v.end[rows])]]
    source, moment = t.sources[v.source[rows[0]]], int(v.end[rows[0]]) if gone else max(start, int(v.start[rows[0]]))
    confidence = float(np.average(v.confidence[rows], weights=v.end[rows] - v.start[rows]))
    rivals = {each for choice in set(v.doubt[rows].tolist()) for each in t.choices[choice]} - {room}
    return Witness(
        recording=source.path,
        offset=source.offset(moment),
        line=int(v.position[rows[0]]) if source.start is None else None,
        confidence=round(confidence if there.any() else 1 - confidence, 3),
        rivals=[t.rooms.labels[each] for each in sorted(rivals)],
        still=bool(v.still[rows].any()),
        clock=source.clock,
        clock_uncertainty_seconds=source.clock_uncertainty,
    )
