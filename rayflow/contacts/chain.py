"""Onward chains. Nobody passes an infection on before they were exposed and the latent period has gone by."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.answer import Answer, Heading
from rayflow.contacts.intervals import TOO_BROAD, Flags, Intervals, Numbers, Presence, Ticks
from rayflow.contacts.pages import Paged, paged
from rayflow.contacts.question import Terms
from rayflow.contacts.stays import Meetings, RoomIndex, Stays
from rayflow.contacts.timeline import Timeline
from rayflow.errors import QueryError
from rayflow.store.tables import TIME

STAYS_AT_ONCE = 50_000
MOST_STAYS = 30_000_000  # that a long linger time may make one hop go over again
NEVER = times.LAST * 2


class Step(TypedDict):
    hop: int
    source: str
    person: str
    exposed: str  # when the rule was first met
    room: str


class Chain(Heading, Paged):
    hops: int
    latent_hours: float
    until: str | None
    people_by_hop: list[int]
    not_ruled_out: int  # people in no step, who have unknown time while someone in the chain is infectious
    steps: list[Step]


class _Steps(NamedTuple):
    """For each of some people, their earliest exposure."""

    person: Ticks
    source: Ticks
    time: Ticks
    room: Ticks


class Onward:
    """Each person comes at the first hop that reaches them.

    A longer chain may reach them sooner. They come again then, if that is how someone else is reached.
    """

    def __init__(self, answer: Answer, hops: int, latent: int, until: int) -> None:
        if hops > 1 and (answer.terms.backward or answer.terms.rule.by == "place"):
            raise QueryError("Chains of more than one hop run forward, and by room.")
        self.answer, self._hops, self._latent, self._until = answer, hops, latent, until
        t, exposure = answer.timeline, answer.exposure
        earliest = np.full(len(t.people), NEVER)
        earliest[exposure.case : exposure.case + 1] = 0
        found = [_earliest(exposure.mapped.meetings, answer.terms)]
        firsts = [np.ones(len(found[0].person), bool)]
        for hop in range(2, hops + 1):
            earliest[found[-1].person] = found[-1].time
            infectious = np.full(len(t.people), NEVER)
            infectious[found[-1].person] = found[-1].time + latent
            to_beat = np.where(earliest == NEVER, NEVER, 0) if hop == hops else earliest.copy()
            parts = list(_pass_on(t, answer.terms, exposure.linger, infectious, to_beat, until))
            found.append(_Steps._make(map(np.concatenate, zip(_NONE, *parts, strict=True))))
            firsts.append(earliest[found[-1].person] == NEVER)
        self.lacking = answer.assessment.lacking.copy()  # who has unknown time while anyone is infectious
        if hops > 1 and len(found[0].time) and (start := found[0].time.min() + latent) < (end := min(until, t.span[1])):
            self.lacking |= t.coverage.lacking(Intervals(np.array([start]), np.array([end])), exposure.case)
        self._unseen = int(
            self.lacking.sum() - self.lacking[np.unique(np.concatenate([each.person for each in found]))].sum()
        )
        self._by_hop = [int(each.sum()) for each in firsts]

        needed, rows = np.zeros(0, np.int64), list[Ticks]()
        for hop, steps, first in reversed(list(zip(range(1, hops + 1), found, firsts, strict=True))):
            kept = first | np.isin(steps.person, needed)
            needed = steps.source[kept]
            rows.append(np.array([np.full(len(kept), hop), *steps])[:, kept])
        columns = np.concatenate(rows, axis=1)
        self._steps = columns[:, np.lexsort((columns[1], columns[3], columns[0]))]

    def table(self, rows: slice = slice(None)) -> pa.Table:
        """hop, source, person, exposed, room"""
        t, (hop, person, source, time, room) = self.answer.timeline, self._steps[:, rows]
        names = pa.array([*t.people, self.answer.heading()["room"]], pa.string())
        columns = hop, names.take(source), names.take(person), pa.array(time, TIME), t.room_names(room)
        return pa.table(list(columns), list(Step.__annotations__))

    def summary(self, page: int | None = None) -> Chain:
        """As the JSON has it: every step, or one page of 100. Coverage and counts are those of the first hop."""
        rows, paging = paged(self._steps.shape[1], page, self.answer.version)
        zone, steps = self.answer.zone, self.table(rows).to_pylist()
        return Chain(
            **self.answer.heading(),
            **paging,
            hops=self._hops,
            latent_hours=self._latent / times.HOUR,
            until=times.written(self._until, zone) if self._until != times.LAST else None,
            people_by_hop=self._by_hop,
            not_ruled_out=self._unseen,
            steps=[{**step, "exposed": times.written(times.ticks(step["exposed"]), zone)} for step in steps],  # type: ignore[typeddict-item]
        )


_NONE = _Steps._make(np.zeros((4, 0), np.int64))


def _pass_on(
    t: Timeline, terms: Terms, linger: Ticks, infectious: Ticks, to_beat: Ticks, until: int
) -> Iterator[_Steps]:
    """Walk through time. Whoever has been reached drops out, so a chain that reaches everyone is soon done."""
    index, handled = t.index, 0
    carried: list[Meetings] = []  # that may yet add up to the rule's total
    for start, end in index.periods(int(infectious.min(initial=NEVER)), min(until, t.span[1]), STAYS_AT_ONCE):
        is_open = to_beat > start
        if not is_open.any():
            return
        giving, taking = _sides(index, infectious, is_open, linger, start, end)
        if (handled := handled + len(giving.room) + len(taking.room)) > MOST_STAYS + 2 * len(index):
            raise QueryError(TOO_BROAD)
        m = Meetings.joined(*carried, RoomIndex(taking, index.rooms).meet(giving, linger))
        steps = _earliest(m, terms)
        sooner = steps.time < to_beat[steps.person]
        yield _Steps._make(column[sooner] for column in steps)
        to_beat[steps.person] = 0
        carried = [m.where((m.end > end - terms.within) & (to_beat[m.target] > end))]


def _sides(
    index: RoomIndex, infectious: Ticks, is_open: Flags, linger: Ticks, start: int, end: int
) -> tuple[Stays, Stays]:
    """A period's sources and targets. The smaller side is sought everywhere, and the other only near that one."""
    rooms, is_source = np.arange(index.rooms), infectious < end

    def sources(room: Numbers, first: Ticks | int, last: Ticks | int) -> Stays:
        stays = index.during(room, first - linger[room], last, is_source)
        stays = stays.where(stays.doubt >= 0)
        return stays.within(infectious[stays.person], end)

    def targets(room: Numbers, first: Ticks | int, last: Ticks | int) -> Stays:
        stays = index.during(room, first, last, is_open)
        return stays.where(stays.doubt >= 0).within(start, end)

    if is_source.sum() < is_open.sum():
        giving = sources(rooms, start, end)
        taking = targets(giving.room, giving.start.clip(start), (giving.end + linger[giving.room]).clip(start + 1, end))
    else:
        taking = targets(rooms, start, end)
        giving = sources(taking.room, taking.start, taking.end)
    return giving, taking


def _earliest(m: Meetings, terms: Terms) -> _Steps:
    time = m.start
    if terms.least > 1:
        _, pair = np.unique((m.source.astype(np.int64) << 32) + m.target, return_inverse=True)
        enough = np.bincount(pair, m.end - m.start) >= terms.least
        m, pair = m.where(enough[pair]), (np.cumsum(enough) - 1)[pair[enough[pair]]]
        reached = np.full(len(enough), NEVER)
        lanes, moments = Presence(pair, m.start, m.end).first_reaching(terms.least, terms.within)
        reached[lanes] = moments
        then = (m.start < reached[pair]) & (reached[pair] <= m.end)
        m, time = m.where(then), reached[pair[then]]
    soonest = np.full(m.target.max(initial=0) + 1, NEVER)
    np.minimum.at(soonest, m.target, time)
    ties = np.flatnonzero(time == soonest[m.target])
    ties = ties[np.lexsort((m.room[ties], m.source[ties], m.target[ties]))]
    rows = ties[np.unique(m.target[ties], return_index=True)[1]]
    return _Steps._make(np.array([m.target[rows], m.source[rows], time[rows], m.room[rows]], np.int64))
