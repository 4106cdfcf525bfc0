"""The answer to a contact question: a ranked list, what it rests on, and who is missing from it."""

from collections import defaultdict
from collections.abc import Callable
from datetime import tzinfo
from functools import cache, cached_property
from typing import Any, Literal, get_args

import numpy as np
import pyarrow as pa
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.assessment import Assessment, CaseCoverage, Gaps
from rayflow.contacts.evidence import Evidence, evidence
from rayflow.contacts.exposure import Exposure, Reading
from rayflow.contacts.happenings import Happenings
from rayflow.contacts.intervals import SPAN, Numbers, Ticks, stable_order
from rayflow.contacts.pages import Paged, paged
from rayflow.contacts.question import Terms
from rayflow.contacts.timeline import Timeline
from rayflow.store.rules import Level
from rayflow.store.tables import TIME

Standing = Literal["contacts", "possible_contacts", "below_threshold"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)


@cache
def _standings() -> pa.Array:
    return pa.array(STANDINGS)


class Contact(TypedDict):
    person: str
    direct_seconds: float  # in a room with the case
    after_seconds: float  # in a room that the case left less than the linger time before
    counted_seconds: float  # of both, the most within the rule's rolling period
    first_exposed: str
    last_exposed: str
    rooms: list[str]
    uncertain: bool  # the sure visits alone would make no contact, or none with direct time
    uncertain_seconds: float  # those that would not count, or not as direct, if a visit was in a rival room
    possible_seconds: float  # those that would then count too, or as direct
    rivals: list[str]  # the rooms that such visits may have been in


class Counts(TypedDict):
    contacts: int
    possible_contacts: int
    below_threshold: int
    not_assessed: int


Asked = TypedDict(
    "Asked",
    {
        "case": str | None,
        "room": str | None,
        "backward": bool,
        "from": str | None,
        "to": str | None,
        "rule": str | None,
        "least_minutes": float,
        "within_hours": float | None,
        "by": Level,
        "linger_minutes": float,
        "room_linger_minutes": dict[str, float],
    },
)


class Heading(Asked):
    coverage: CaseCoverage
    counts: Counts
    warnings: list[str]


class Ranking(Heading, Paged):
    contacts: list[Contact]
    possible_contacts: list[Contact]  # would be contacts if a doubtful visit was in a rival room
    below_threshold: list[Contact]  # were exposed, but for less than the rule asks


class Answer:
    """All figures are worked out at once. Names, dates and evidence are written out only as they are asked for."""

    def __init__(
        self,
        timeline: Timeline,
        terms: Terms,
        zone: tzinfo | None,
        version: str,
        audit: Callable[..., None],
        happenings: Callable[[], Happenings] | None = None,
    ) -> None:
        self._happenings = happenings
        self.timeline, self.terms, self.zone, self.version, self._audit = timeline, terms, zone, version, audit
        self.exposure = e = Exposure(timeline, terms)
        self.assessment = Assessment(timeline, terms, e)
        people = np.flatnonzero(e.worst.total)
        standing = 2 - e.worst.met[people].astype(np.int64) - e.mapped.met[people]
        direct, counted = e.mapped.direct[people], e.mapped.counted[people]
        first, second = (counted, direct) if terms.rule_name else (direct, counted)
        order = np.arange(len(people))
        for key in (SPAN - np.where(counted, second, e.worst.total[people]), SPAN - first, standing):
            order = order[stable_order(key[order])]
        self.ranked: Ticks = people[order]
        self._standing = standing[order]

    def summary(self, page: int | None = None) -> Ranking:
        """As the JSON has it: everyone, or one page of 100."""
        rows, paging = paged(len(self.ranked), page, self.version)
        people, e = self.ranked[rows], self.exposure
        figures = {name: column.tolist() for name, column in self._figures(people).items()}
        for name in ("first_exposed", "last_exposed"):
            figures[name] = [times.written(moment, self.zone) for moment in figures[name]]
        rooms, rivals = self._rooms(people, e.mapped), self._rivals(people)
        lists: Any = {standing: [] for standing in STANDINGS}
        for person, standing, *row in zip(
            people.tolist(), self._standing[rows].tolist(), *figures.values(), strict=True
        ):
            contact = {"person": self.timeline.people[person], **dict(zip(figures, row, strict=True))}
            lists[STANDINGS[standing]].append({**contact, "rooms": rooms[person], "rivals": rivals[person]})
        return {**self.heading(), **paging, **lists}  # type: ignore[typeddict-item]

    def table(self) -> pa.Table:
        """Everyone's figures, in rank order, with `standing` for the list that each is in."""
        figures = self._figures(self.ranked)
        return pa.table(
            {
                "person": self.timeline.names.take(self.ranked),
                "standing": _standings().take(self._standing),
                **{name: pa.array(column, TIME if "exposed" in name else None) for name, column in figures.items()},
            }
        )

    def evidence(self, person: str) -> Evidence:
        """The intervals behind one person's entry, and where to find each in the footage or the sheets."""
        self._audit("evidence", [self.terms.case, person])
        return evidence(
            self.timeline,
            self.terms,
            self.exposure,
            self.timeline.number(person),
            self.zone,
            self._happenings and self._happenings(),
        )

    def not_assessed(self, page: int | None = None) -> Gaps:
        """Who may have had more contact than the answer shows."""
        self._audit("not assessed", [self.terms.case])
        return self.assessment.gaps(page, self.version)

    def heading(self) -> Heading:
        terms, rooms = self.terms, self.timeline.rooms
        own = set(self.exposure.stays.room.tolist())
        lingers = ((rooms.by_id(room), minutes) for room, minutes in terms.room_lingers.items())
        contacts, possible, below = np.bincount(self._standing, minlength=3).tolist()
        return {
            "case": self.timeline.people[self.exposure.case] if terms.case else None,
            "room": None if terms.case else rooms.labels[min(own)],
            "backward": terms.backward,
            "from": times.written(terms.start, self.zone) if terms.start else None,
            "to": times.written(terms.end, self.zone) if terms.end != times.LAST else None,
            "rule": terms.rule_name,
            "least_minutes": terms.rule.least_minutes,
            "within_hours": terms.rule.within_hours,
            "by": terms.rule.by,
            "linger_minutes": terms.rule.linger_minutes,
            "room_linger_minutes": {
                rooms.labels[room]: minutes for room, minutes in lingers if room is not None and room in own
            },
            "coverage": self.assessment.coverage(),
            "counts": Counts(
                contacts=contacts, possible_contacts=possible, below_threshold=below, not_assessed=self.assessment.count
            ),
            "warnings": self.assessment.warnings(),
        }

    @cached_property
    def _doubt(self) -> tuple[Ticks, Ticks]:
        sure, mapped, worst = self.exposure.sure, self.exposure.mapped, self.exposure.worst
        return (
            np.maximum(mapped.direct - sure.direct, mapped.total - sure.total),
            np.maximum(worst.direct - mapped.direct, worst.total - mapped.total),
        )

    def _figures(self, people: Ticks) -> dict[str, Any]:
        sure, mapped, worst = self.exposure.sure, self.exposure.mapped, self.exposure.worst
        direct, total = mapped.direct[people], mapped.total[people]
        first, last = _ends(worst, people)
        if mapped is not worst:
            first[total > 0], last[total > 0] = _ends(mapped, people[total > 0])
        unsure = (sure.met[people] != worst.met[people]) | (sure.total[people] == 0)
        return {
            "direct_seconds": direct / 1000,
            "after_seconds": (total - direct) / 1000,
            "counted_seconds": mapped.counted[people] / 1000,
            "first_exposed": first,
            "last_exposed": last,
            "uncertain": unsure | ((direct > 0) & (sure.direct[people] == 0)),
            "uncertain_seconds": self._doubt[0][people] / 1000,
            "possible_seconds": self._doubt[1][people] / 1000,
        }

    def _rooms(self, people: Ticks, reading: Reading) -> dict[int, list[str]]:
        found = defaultdict(list)
        for person, room in self._pairs(people, reading.meetings.target, reading.meetings.room):
            found[person].append(self.timeline.rooms.labels[room])
        return found

    def _rivals(self, people: Ticks) -> dict[int, list[str]]:
        m, found = self.exposure.worst.meetings, defaultdict[int, set[int]](set)
        if len(people := people[(self._doubt[0] + self._doubt[1])[people] > 0]):
            for doubt in (m.source_doubt, m.target_doubt):
                for person, choice in self._pairs(people, m.target, np.abs(doubt)):
                    found[person].update(rooms if len(rooms := self.timeline.choices[choice]) > 1 else ())
        labels = self.timeline.rooms.labels
        return defaultdict(list, {person: [labels[room] for room in sorted(rooms)] for person, rooms in found.items()})

    def _pairs(self, people: Ticks, person: Numbers, value: Numbers) -> list[tuple[int, int]]:
        """The distinct values of each of these people."""
        wanted = np.zeros(len(self.timeline.people), bool)
        wanted[people] = True
        rows = np.flatnonzero(wanted[person])
        pairs = np.sort((person[rows].astype(np.int64) << 32) + value[rows])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return list(zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True))


def _ends(reading: Reading, people: Ticks) -> tuple[Ticks, Ticks]:
    exposed = reading.exposed
    counts = np.bincount(exposed.lane, minlength=len(reading.total))
    after = np.cumsum(counts)[people]
    return exposed.starts[after - counts[people]] & SPAN, exposed.ends[after - 1] & SPAN
