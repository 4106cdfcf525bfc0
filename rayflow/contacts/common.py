"""The rooms and people that several cases have in common."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from typing_extensions import TypedDict

from rayflow.contacts.answer import Answer
from rayflow.contacts.assessment import CaseCoverage
from rayflow.contacts.intervals import Presence
from rayflow.contacts.pages import Paged, paged


class CaseInRoom(TypedDict):
    case: str
    seconds: float


class CommonRoom(TypedDict):
    room: str
    cases: list[CaseInRoom]


class CaseMet(TypedDict):
    case: str
    direct_seconds: float
    after_seconds: float  # this person's, in rooms that the case had lately left
    before_seconds: float  # the case's, in rooms that this person had lately left
    uncertain: bool


class CommonPerson(TypedDict):
    person: str
    cases: list[CaseMet]


class Case(TypedDict):
    case: str
    coverage: CaseCoverage
    not_assessed: int
    warnings: list[str]


class Common(Paged):
    cases: list[Case]
    rooms: list[CommonRoom]  # that two or more were in, at any time in the period
    people: list[CommonPerson]  # who may be contacts of two or more, one way or the other


def in_common(answers: Iterable[tuple[Answer, Answer]], page: int | None) -> Common:
    """From each case's forward and backward answer. Those of most cases come first."""
    cases: list[Case] = []
    rooms, people = defaultdict[str, list[CaseInRoom]](list), defaultdict[str, list[CaseMet]](list)
    for forward, backward in answers:
        t, heading, there, back = forward.timeline, forward.heading(), forward.exposure, backward.exposure
        case, version = str(heading["case"]), forward.version
        lacking = int((forward.assessment.lacking | backward.assessment.lacking).sum())
        cases.append(Case(case=case, coverage=heading["coverage"], not_assessed=lacking, warnings=heading["warnings"]))
        stays = there.stays.where(there.stays.doubt >= 0)
        spent = Presence(stays.room, stays.start, stays.end).totals(len(t.rooms.all))
        for room in np.flatnonzero(spent).tolist():
            rooms[t.rooms.labels[room]].append(CaseInRoom(case=case, seconds=int(spent[room]) / 1000))
        for person in np.flatnonzero(there.worst.met | back.worst.met).tolist():
            direct = int(there.mapped.direct[person])
            met = CaseMet(
                case=case,
                direct_seconds=direct / 1000,
                after_seconds=(int(there.mapped.total[person]) - direct) / 1000,
                before_seconds=(int(back.mapped.total[person]) - direct) / 1000,
                uncertain=not (there.sure.met[person] or back.sure.met[person]),
            )
            people[t.people[person]].append(met)

    shared = [CommonRoom(room=room, cases=its) for room, its in rooms.items() if len(its) > 1]
    shared.sort(key=lambda room: (-len(room["cases"]), -sum(each["seconds"] for each in room["cases"])))
    known = [CommonPerson(person=person, cases=its) for person, its in people.items() if len(its) > 1]
    known.sort(
        key=lambda one: (-len(one["cases"]), -sum(each["direct_seconds"] for each in one["cases"]), one["person"])
    )
    rows, paging = paged(max(len(shared), len(known)), page, version)
    return Common(**paging, cases=cases, rooms=shared[rows], people=known[rows])
