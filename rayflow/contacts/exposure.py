"""Who met a case, by three readings of the map: without its doubtful visits, as it stands, and at worst."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rayflow.contacts.intervals import Flags, Numbers, Presence, Ticks
from rayflow.contacts.question import Terms
from rayflow.contacts.stays import Meetings, RoomIndex, Stays
from rayflow.contacts.timeline import NOWHERE, Timeline
from rayflow.errors import NotFoundError
from rayflow.turns import step_aside

Admits = Callable[[Numbers], Flags]


class Reading(NamedTuple):
    """Arrays have an entry for each person."""

    meetings: Meetings  # in which the case is the source, whichever way the question runs
    exposed: Presence
    direct: Ticks
    total: Ticks
    counted: Ticks  # the most within the rule's rolling period
    met: Flags  # whether that makes them a contact


class Exposure:
    def __init__(self, timeline: Timeline, terms: Terms) -> None:
        t, self._terms, self._people = timeline, terms, len(timeline.people)
        self.linger = terms.lingers(t.rooms)
        self.case = t.number(terms.case) if terms.case else self._people
        self.rows = t.rows_of(self.case, terms.start, terms.end) if terms.case else np.zeros(0, np.int64)
        self.stays = t.stays(self.rows).within(terms.start, terms.end) if terms.case else self._in_room(t)
        self._room: Numbers | None  # of each spot, by place
        self._own, self._index, self._room = (
            self._by_place(t) if terms.rule.by == "place" else (self.stays, t.index, None)
        )

        worst = self._meetings(self._own)
        self.sure = self.mapped = self.worst = self._reading(worst)
        if worst.source_doubt.any() or worst.target_doubt.any() or self._own.doubt.any():
            self.sure, self.mapped = (
                self._reading(self._narrowed(worst, admits)) for admits in (lambda d: d == 0, lambda d: d >= 0)
            )

    def _in_room(self, t: Timeline) -> Stays:
        if (room := t.rooms.by_id(str(self._terms.room))) is None:
            raise NotFoundError(f"There is no room {self._terms.room}.")
        return Stays._make(np.array([[self.case], [room], [self._terms.start], [self._terms.end], [0]]))

    def _narrowed(self, worst: Meetings, admits: Admits) -> Meetings:
        """Leaving out a source's stay changes what its other stays in that room answer for, so those are met anew."""
        if self._terms.backward or self._room is not None:
            return self._meetings(self._own.where(admits(self._own.doubt)), admits)
        anew = np.zeros(self._index.rooms, bool)
        anew[self._own.room[~admits(self._own.doubt)]] = True
        same = worst.where(~anew[worst.room] & admits(worst.target_doubt))
        if not anew.any():
            return same
        return Meetings.joined(
            same, self._meetings(self._own.where(anew[self._own.room] & admits(self._own.doubt)), admits)
        )

    def _meetings(self, own: Stays, admits: Admits | None = None) -> Meetings:
        index, linger = self._index, self.linger if self._room is None else self.linger[self._room]
        if self._terms.backward:
            others = index.during(own.room, own.start - linger[own.room], own.end)
            m = RoomIndex(own, index.rooms).meet(others.where(admits(others.doubt)) if admits else others, linger)
            m = m._replace(source=m.target, target=m.source, source_doubt=m.target_doubt, target_doubt=m.source_doubt)
        else:
            m = index.meet(own, linger)
        m = m.where(admits(m.target_doubt)) if admits else m
        return m if self._room is None else m._replace(room=self._room[m.room])

    def _reading(self, m: Meetings) -> Reading:
        count, together = self._people, np.flatnonzero(m.start < m.left)
        direct = Presence(m.target[together], m.start[together], np.minimum(m.end[together], m.left[together]))
        exposed = Presence(m.target, m.start, m.end)
        total = exposed.totals(count)
        counted = exposed.peaks(count, self._terms.within) if self._terms.rule.within_hours else total
        return Reading(m, exposed, direct.totals(count), total, counted, counted >= self._terms.least)

    def _by_place(self, t: Timeline) -> tuple[Stays, RoomIndex, Numbers]:
        """The case's stays and everyone's, with spots for rooms, and each spot's room.

        A stay with no place, as from a sheet, may have been at any in its room. So besides its places a room has two
        spots: one for the case's stays with no place and all of the others', and one for the rest the other way round.
        """
        step_aside()
        v, terms, rooms = t.visits, self._terms, len(t.rooms.all)
        near = np.zeros(rooms, bool)
        near[self.stays.room] = True
        reach = int(self.linger.max(initial=0))
        rows = np.flatnonzero(
            (near[v.room] | (v.doubt > 0)) & (v.end > terms.start - reach) & (v.start < terms.end + reach)
        )
        placed = self.rows[v.place[self.rows] != NOWHERE]
        places, firsts = np.unique(v.place[placed], return_index=True)
        room_of = np.r_[np.arange(rooms), np.arange(rooms), v.room[placed[firsts]]]

        def at_places(rows: Ticks) -> Stays:
            rows = rows[np.isin(v.place[rows], places)]
            return Stays(
                v.person[rows],
                2 * rooms + np.searchsorted(places, v.place[rows]),
                v.start[rows],
                v.end[rows],
                v.doubt[rows],
            )

        def placeless(rows: Ticks) -> Stays:
            """With all copies in rival rooms."""
            copies = t.stays(rows[v.place[rows] != NOWHERE])
            return Stays.joined(t.stays(rows[v.place[rows] == NOWHERE]), copies.where(copies.doubt < 0))

        def second(stays: Stays) -> Stays:
            return stays._replace(room=stays.room + rooms)

        own = Stays.joined(at_places(placed), placeless(self.rows), second(self.stays)) if terms.case else self.stays
        others = Stays.joined(at_places(rows), t.stays(rows), second(placeless(rows)))
        return own.within(terms.start, terms.end), RoomIndex(others, len(room_of)), room_of
