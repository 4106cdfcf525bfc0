"""For how long two people looked at someone while they were together. Nobody is known by their face."""

import numpy as np
from typing_extensions import TypedDict

from rayflow.contacts.happenings import Happenings
from rayflow.contacts.intervals import Intervals, Presence
from rayflow.contacts.stays import Meetings


class Looking(TypedDict):
    wearer: str
    tracked_seconds: float  # of their time together, in which the wearer's eyes were tracked
    looking_seconds: float  # at any person
    alone_seconds: float  # of those, when the record has nobody else in the room


def looks(happenings: Happenings, meetings: Meetings, pair: list[int]) -> list[Looking]:
    """For each of the two whose eyes were tracked then."""
    t, m = happenings.timeline, meetings.where(meetings.start < meetings.left)
    if not len(m.start):
        return []
    together = Intervals(m.start, until := np.minimum(m.end, m.left))
    events, found = happenings.of(["gaze", "look"], int(m.start.min()), int(until.max()), pair), []
    if not len(events.start):
        return []
    others = t.index.during(m.room, m.start, until, ~np.isin(np.arange(len(t.people)), pair))
    crowded, shared = Presence(others.room, others.start, others.end), Presence(m.room, m.start, until)
    for person in pair:
        tracked, looking = (
            events.where((events.person == person) & (events.kind == kind)) for kind in ("gaze", "look")
        )
        tracked_ticks, looking_ticks = (
            int(together.overlap(each.start, each.end).sum()) for each in (tracked, looking)
        )
        room = t.visits.room[looking.visit]
        alone = (looking.visit >= 0) & (crowded.during(room, looking.start, looking.end) == 0)
        alone_ticks = int(shared.during(room, looking.start, looking.end)[alone].sum())
        if tracked_ticks:
            found.append(
                Looking(
                    wearer=t.people[person],
                    tracked_seconds=tracked_ticks / 1000,
                    looking_seconds=looking_ticks / 1000,
                    alone_seconds=alone_ticks / 1000,
                )
            )
    return found
