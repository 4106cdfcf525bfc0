"""How long each person was exposed to a case, and how much of that the map is sure of."""

from collections import defaultdict
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow.compute as pc

from rayflow.contacts.intervals import Intervals, Presence, Ticks
from rayflow.contacts.timeline import Timeline


class Contact(TypedDict):
    person: str
    direct_seconds: float  # in a room with the case
    after_seconds: float  # in a room that the case left less than the linger time before
    rooms: list[str]
    uncertain: bool  # none of those seconds is sure
    uncertain_seconds: float  # those of them that rest on a visit with rivals
    possible_seconds: float  # further ones, if such a visit was in a rival room
    rivals: list[str]  # the rooms that those visits may have been in


class CaseVisits(NamedTuple):
    rows: Ticks  # of the timeline
    start: Ticks  # clipped to the question's period
    end: Ticks


def exposures(timeline: Timeline, case: int, visits: CaseVisits, linger: int) -> list[Contact]:
    """Everyone with any exposure, or any possible one, the most exposed first."""
    t, (own, start, end) = timeline, visits
    rival_row, rival = (each(t.rivals).to_numpy() for each in (pc.list_parent_indices, pc.list_flatten))
    doubtful = np.bincount(rival_row, minlength=len(t.room)) > 0
    theirs = t.person[rival_row] != case
    mine = np.isin(rival_row, own)
    mine_at = np.searchsorted(own, rival_row[mine])

    sure = ~doubtful[own]
    together, exposed = Presence(t.room[own], start, end), Presence(t.room[own], start, end + linger)
    surely = Presence(t.room[own][sure], start[sure], end[sure] + linger)
    either = np.r_[np.arange(len(own)), mine_at]
    perhaps = Presence(np.r_[t.room[own], rival[mine]], start[either], end[either] + linger)

    near = np.isin(t.room, np.r_[t.room[own], rival[mine]])
    near[rival_row[np.isin(rival, t.room[own])]] = True
    rows = np.flatnonzero(near & (t.person != case))
    stays = t.room[rows], t.start[rows], t.end[rows]
    direct, total, certain = together.during(*stays), exposed.during(*stays), surely.during(*stays) * ~doubtful[rows]

    # One doubt at a time: the case was in a rival room, or the other was. A visit counts with its worst.
    worst, row = perhaps.during(*stays), rival_row[theirs]
    elsewhere = exposed.during(rival[theirs], t.start[row], t.end[row])
    np.maximum.at(worst, np.searchsorted(rows, row[elsewhere > 0]), elsewhere[elsewhere > 0])

    person = t.person[rows]
    sums = [np.bincount(person, ticks) / 1000 for ticks in (direct, total - direct, total - certain, worst - total)]
    sure_ticks, rooms = np.bincount(person, certain), _rooms_by_person(t, rows[total > 0], t.room[rows[total > 0]])
    rivals = _rivals_by_person(t, visits, linger, rows[worst > certain])

    contacts = [
        Contact(
            person=t.people[who],
            direct_seconds=float(sums[0][who]),
            after_seconds=float(sums[1][who]),
            rooms=rooms[who],
            uncertain=not sure_ticks[who],
            uncertain_seconds=float(sums[2][who]),
            possible_seconds=float(sums[3][who]),
            rivals=rivals[who],
        )
        for who in np.unique(person[worst > 0]).tolist()
    ]
    return sorted(
        contacts, key=lambda each: (-each["direct_seconds"], -each["after_seconds"], -each["possible_seconds"])
    )


def _rivals_by_person(t: Timeline, visits: CaseVisits, linger: int, in_doubt: Ticks) -> dict[int, list[str]]:
    """For the people of these rows: the rooms that they, or the case at the time, may have been in."""
    own, start, end = visits
    rivals = t.rivals.take(in_doubt)
    named = [
        (in_doubt, t.room[in_doubt]),
        (in_doubt[pc.list_parent_indices(rivals)], pc.list_flatten(rivals).to_numpy()),
    ]
    doubts = defaultdict(list)
    for at, (room, others) in enumerate(zip(t.room[own].tolist(), t.rivals.take(own).to_pylist(), strict=True)):
        if others:
            doubts[room, *others].append(at)
    for rooms, ats in doubts.items():
        among = in_doubt[np.isin(t.room[in_doubt], rooms)]
        touched = among[Intervals(start[ats], end[ats] + linger).overlap(t.start[among], t.end[among]) > 0]
        named += [(touched, np.full(len(touched), room)) for room in rooms]
    return _rooms_by_person(t, *map(np.concatenate, zip(*named, strict=True)))


def _rooms_by_person(timeline: Timeline, rows: Ticks, rooms: Ticks) -> dict[int, list[str]]:
    people, rooms = np.divmod(np.unique((timeline.person[rows] << 32) + rooms), 1 << 32)
    found = defaultdict(list)
    for person, name in zip(people.tolist(), timeline.names("room", rooms).to_pylist(), strict=True):
        found[person].append(name)
    return found
