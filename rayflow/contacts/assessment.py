"""What an answer can't know: of the case, and of everyone else."""

import numpy as np
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.exposure import Exposure
from rayflow.contacts.intervals import Intervals
from rayflow.contacts.pages import Paged, paged
from rayflow.contacts.question import Terms
from rayflow.contacts.timeline import Timeline

MOST_NAMED = 5  # rooms in a warning


class CaseCoverage(TypedDict):
    known_seconds: float  # the answer knows nothing of the rest of the case's time
    unknown_seconds: float  # of the period; where that is open, from the first visit or to the last
    unusable_recordings: int  # partial, held or failed, whenever they were made
    rooms_off_map: list[str]  # that only sheets know, in a store with footage


class Gap(TypedDict):
    person: str
    known_seconds: float  # of the case's time and the linger time
    unknown_seconds: float  # of the case's time in which this person is in no visit
    unknown_after_seconds: float  # and of the linger time
    unusable_recordings: int
    off_map: bool  # one of the two was filmed and the other is in a room that only sheets know, so they may be one


class Gaps(Paged):
    count: int
    not_assessed: list[Gap]


class Assessment:
    def __init__(self, timeline: Timeline, terms: Terms, exposure: Exposure) -> None:
        self._timeline, self._terms, self._case = timeline, terms, exposure.case
        stays, coverage = exposure.stays, timeline.coverage
        linger = exposure.linger[stays.room]
        self._present = Intervals(stays.start, stays.end)
        self._at_risk = (
            Intervals(np.maximum(stays.start - linger, 0), stays.end)
            if terms.backward
            else Intervals(stays.start, stays.end + linger)
        )
        v = timeline.visits
        still = exposure.rows[v.still[exposure.rows]]
        self._still = int((np.minimum(v.end[still], terms.end) - np.maximum(v.start[still], terms.start)).sum())
        off_map = timeline.rooms.off_map[stays.room]
        self._rooms_off_map = np.unique(stays.room[off_map]).tolist() if coverage.filmed.any() else []
        filmed = timeline.filmed[timeline.visits.source[exposure.rows]].any() if terms.case else not off_map.any()
        self._off_map = (coverage.filmed & off_map.any()) | (coverage.off_map & filmed)
        self.lacking = coverage.lacking(self._at_risk, self._case) | (coverage.unusable > 0) | self._off_map
        self.lacking[self._case : self._case + 1] = False
        self.count = int(np.count_nonzero(self.lacking))

    def coverage(self) -> CaseCoverage:
        terms, present = self._terms, self._present
        start = terms.start or (present.starts[0] if len(present) else terms.end)
        end = terms.end if terms.end != times.LAST else present.ends[-1] if len(present) else start
        return CaseCoverage(
            known_seconds=present.length / 1000,
            unknown_seconds=int(end - start - present.length) / 1000,
            unusable_recordings=int(self._timeline.coverage.unusable[self._case]) if terms.case else 0,
            rooms_off_map=[self._timeline.rooms.labels[room] for room in self._rooms_off_map],
        )

    def warnings(self) -> list[str]:
        found, coverage = [], self.coverage()
        if not coverage["known_seconds"]:
            found.append("Nothing is known of where the case was in this period, so no contact can be ruled out.")
        if self._terms.start < self._timeline.cutoff:
            day = times.written(self._timeline.cutoff)[:10]
            found.append(f"Visits that ended before {day} are past the retention period, so contacts then are missed.")
        if self._still:
            minutes = self._still / times.MINUTE
            found.append(f"The case's camera lay still for {minutes:.0f} minutes. They may have been anywhere then.")
        if count := coverage["unusable_recordings"]:
            found.append(f"Partial, held or failed recordings of the case: {count}. They may hide contacts.")
        if rooms := coverage["rooms_off_map"]:
            found.append(
                f"Not on the map: {', '.join(rooms[:MOST_NAMED])}{' and more' * (len(rooms) > MOST_NAMED)}. "
                "Camera wearers there are missed until a curator merges each with its room on the map."
            )
        return found

    def gaps(self, page: int | None, version: str) -> Gaps:
        """First those with a fault to look into, then those who were about, by how much of their time is unknown."""
        coverage, people = self._timeline.coverage, np.flatnonzero(self.lacking)
        meanwhile, in_all = (coverage.unknown(period)[people] for period in (self._present, self._at_risk))
        known, unusable, off_map = self._at_risk.length - in_all, coverage.unusable[people], self._off_map[people]
        order = np.lexsort((-in_all, -meanwhile, known == 0, ~(off_map & (known > 0)), unusable == 0))
        rows, paging = paged(len(people), page, version)
        gaps = [
            Gap(
                person=self._timeline.people[people[row]],
                known_seconds=int(known[row]) / 1000,
                unknown_seconds=int(meanwhile[row]) / 1000,
                unknown_after_seconds=int(in_all[row] - meanwhile[row]) / 1000,
                unusable_recordings=int(unusable[row]),
                off_map=bool(off_map[row]),
            )
            for row in order[rows].tolist()
        ]
        return Gaps(**paging, count=self.count, not_assessed=gaps)
