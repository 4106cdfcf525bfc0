"""How long each person was exposed to a case, and how much of that the map is sure of."""

from collections import defaultdict
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.contacts.intervals import Intervals, Presence, Ticks
from rayflow.contacts.timeline import Timeline


class Contact(TypedDict):
    person: str
    direct_seconds: float  # in a room with the case
    after_seconds: float  # in a room that the case left less than the linger time before
    rooms: list[str]
    uncertain: bool  # none of the direct seconds is sure or, where there are none, none of the after seconds
    uncertain_seconds: float  # those that would not count, or not as direct, if a visit was in a rival room
    possible_seconds: float  # those that would then count too, or as direct
    rivals: list[str]  # the rooms that such visits may have been in


class CaseVisits(NamedTuple):
    rows: Ticks  # of the timeline
    start: Ticks  # clipped to the question's period
    end: Ticks


class _Bounds(NamedTuple):
    """For each of some visits, its exposure: without the visits that have rivals, by the map, and at worst."""

    sure: Ticks
    counted: Ticks
    worst: Ticks


def exposures(t: Timeline, case: int, visits: CaseVisits, linger: int) -> list[Contact]:
    """Everyone with any exposure, or any possible one, the most exposed first."""
    rival_row, rival = _flat(t.rivals)
    rooms_of_case = np.r_[t.room[visits.rows], rival[np.isin(rival_row, visits.rows)]]
    near = np.isin(t.room, rooms_of_case)
    near[rival_row[np.isin(rival, rooms_of_case)]] = True
    rows = np.flatnonzero(near & (t.person != case))

    direct, total, person = _bounds(t, visits, 0, rows), _bounds(t, visits, linger, rows), t.person[rows]
    doubtful = np.maximum(direct.counted - direct.sure, total.counted - total.sure)
    possible = np.maximum(direct.worst - direct.counted, total.worst - total.counted)
    sums = (direct.counted, total.counted - direct.counted, doubtful, possible, direct.sure, total.sure)
    seconds = np.column_stack([np.bincount(person, ticks) for ticks in sums]) / 1000
    rooms = _rooms_by_person(t, rows[total.counted > 0], t.room[rows[total.counted > 0]])
    rivals = _rivals_by_person(t, visits, linger, rows[doubtful + possible > 0])

    contacts = []
    for who in np.unique(person[total.worst > 0]).tolist():
        direct_seconds, after_seconds, uncertain_seconds, possible_seconds, sure_direct, sure = seconds[who].tolist()
        contact = Contact(
            person=t.people[who],
            direct_seconds=direct_seconds,
            after_seconds=after_seconds,
            rooms=rooms[who],
            uncertain=not (sure_direct if direct_seconds else sure),
            uncertain_seconds=uncertain_seconds,
            possible_seconds=possible_seconds,
            rivals=rivals[who],
        )
        contacts.append(contact)
    return sorted(contacts, key=lambda c: (-c["direct_seconds"], -c["after_seconds"], -c["possible_seconds"]))


def _bounds(t: Timeline, visits: CaseVisits, linger: int, rows: Ticks) -> _Bounds:
    room, start, end = t.room[visits.rows], visits.start, visits.end + linger
    own, own_rival = _flat(t.rivals.take(visits.rows))
    perhaps = Presence(np.r_[room, own_rival], np.r_[start, start[own]], np.r_[end, end[own]])
    surely = Presence(*(np.delete(each, own) for each in (room, start, end)))

    stays, (doubtful, rival) = (t.room[rows], t.start[rows], t.end[rows]), _flat(t.rivals.take(rows))
    sure, worst = surely.during(*stays), perhaps.during(*stays)
    sure[doubtful] = 0
    np.maximum.at(worst, doubtful, perhaps.during(rival, t.start[rows[doubtful]], t.end[rows[doubtful]]))
    return _Bounds(sure, Presence(room, start, end).during(*stays), worst)


def _flat(rivals: pa.ChunkedArray) -> tuple[Ticks, Ticks]:
    """For each rival, its row and its room."""
    return pc.list_parent_indices(rivals).to_numpy(), pc.list_flatten(rivals).to_numpy()


def _rivals_by_person(t: Timeline, visits: CaseVisits, linger: int, in_doubt: Ticks) -> dict[int, list[str]]:
    """For the people of these rows: the rooms that they, or the case at the time, may have been in."""
    own, start, end = visits
    index, rival = _flat(t.rivals.take(in_doubt))
    row, choice = np.r_[in_doubt, in_doubt[index]], np.r_[t.room[in_doubt], rival]
    named = [(row, choice)]
    doubts = defaultdict(list)
    for at, (room, others) in enumerate(zip(t.room[own].tolist(), t.rivals.take(own).to_pylist(), strict=True)):
        if others:
            doubts[room, *others].append(at)
    for rooms, ats in doubts.items():
        among = row[np.isin(choice, rooms)]
        touched = among[Intervals(start[ats], end[ats] + linger).overlap(t.start[among], t.end[among]) > 0]
        named += [(touched, np.full(len(touched), room)) for room in rooms]
    return _rooms_by_person(t, *map(np.concatenate, zip(*named, strict=True)))


def _rooms_by_person(timeline: Timeline, rows: Ticks, rooms: Ticks) -> dict[int, list[str]]:
    people, rooms = np.divmod(np.unique((timeline.person[rows] << 32) + rooms), 1 << 32)
    found = defaultdict(list)
    for person, name in zip(people.tolist(), timeline.names("room", rooms).to_pylist(), strict=True):
        found[person].append(name)
    return found
