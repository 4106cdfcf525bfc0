"""For how long two people looked at someone while they were together. Nobody is known by their face."""

import numpy as np
from typing_extensions import TypedDict

from rayflow.contacts.happenings import Happenings
from rayflow.contacts.intervals import Intervals, Presence
from rayflow.contacts.stays import Meetings


class Looking(TypedDict):
    wearer: str
    tracked_seconds: float  # of their time together, in which the wearer's eyes were tracked
    looking_seconds: float  # at any person whose face was in view
    alone_seconds: float  # of those, when the record has nobody else in the room
    faceless_seconds: float  # besides, at a body with no face in view: someone's back, or the wearer's own arms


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
        own = events.where(events.person == person)
        is_look = own.kind == "look"
        tracked, looking, faceless = map(own.where, (~is_look, is_look & own.sure, is_look & ~own.sure))
        tracked_ticks, looking_ticks, faceless_ticks = (
            int(together.overlap(each.start, each.end).sum()) for each in (tracked, looking, faceless)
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
                    faceless_seconds=faceless_ticks / 1000,
                )
            )
    return found
