"""Who handled the same thing after the case. A thing is known by its kind and its room, so two taps there are one."""

from collections import defaultdict
from collections.abc import Collection
from datetime import tzinfo
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.happenings import Events, Happenings
from rayflow.contacts.intervals import SPAN, Numbers, Presence, on_lane
from rayflow.contacts.question import Terms
from rayflow.contacts.timeline import NOWHERE, Timeline

DOORWAY = 3000  # milliseconds round a touch of a door, in which the wearer may be on either side of it
SLACK = 3000  # milliseconds of a stay that may be unwatched, as at the end of a recording


class Touched(TypedDict):
    thing: str
    room: str
    touches: int
    seconds: float
    first: str
    last: str


class Handling(Touched):
    person: str
    seconds_after: float  # the least, from the case's letting go
    same_place: bool  # both faced the same spot, so it was probably the very same one
    sure: bool  # both hands stayed on it, and neither's room is in doubt
    recording: str  # of the touch that came soonest after
    offset: float | None


Handled = TypedDict(
    "Handled",
    {
        "case": str,
        "from": str | None,
        "to": str | None,
        "linger_minutes": float,
        "touched": list[Touched],  # by the case
        "handlings": list[Handling],  # the sure ones first, and then the soonest
        "unwatched": list[str],  # in those rooms in that time with no enriched video, or with an unusable recording
        "warnings": list[str],
    },
)


def handled(happenings: Happenings, terms: Terms, zone: tzinfo | None) -> Handled:
    t, linger = happenings.timeline, round(terms.rule.linger_minutes * times.MINUTE)
    case = t.number(str(terms.case))
    mine = happenings.of(["touch", "watched"], terms.start, terms.end, [case])
    mine = mine._replace(start=mine.start.clip(terms.start), end=mine.end.clip(max=terms.end))
    own, own_room = _in_rooms(happenings, mine.where(mine.kind == "touch"))
    clock = np.array([round(1000 * (each.clock_uncertainty or 0)) for each in t.sources], np.int64)
    period = (int(own.start.min() - 2 * clock.max()), int(own.end.max()) + linger) if len(own_room) else (0, 0)
    everyone = happenings.of(["touch", "watched"], *period)
    others = everyone.where((everyone.kind == "touch") & (everyone.person != case))
    theirs, room = _in_rooms(happenings, others, set(zip(own.label, own_room.tolist(), strict=True)))

    touched, handlings = defaultdict[tuple[Any, ...], list[int]](list), defaultdict[tuple[Any, ...], list[int]](list)
    for row, key in enumerate(zip(own.label, own_room.tolist(), strict=True)):
        touched[key].append(row)
    things = {key: number for number, key in enumerate(touched)}
    own_thing, thing = (
        np.array([things.get(key, -1) for key in zip(e.label, r.tolist(), strict=True)], int)
        for e, r in ((own, own_room), (theirs, room))
    )
    gap = _since(
        own_thing, own, thing, theirs._replace(end=theirs.end + clock[theirs.source] + clock[own.source].max(initial=0))
    )
    sure = theirs.sure & (_since(own_thing[own.sure], own.where(own.sure), thing, theirs) <= linger)
    for row in np.flatnonzero(gap <= linger).tolist():
        handlings[theirs.person[row], theirs.label[row], int(room[row])].append(row)

    def summed(events: Events, label: str, room: int) -> Touched:
        first, last = times.written(int(events.start.min()), zone), times.written(int(events.end.max()), zone)
        seconds = int((events.end - events.start).sum()) / 1000
        return Touched(
            thing=label, room=t.rooms.labels[room], touches=len(events.end), seconds=seconds, first=first, last=last
        )

    def handling(person: int, label: str, room: int, rows: Numbers) -> Handling:
        places = set(t.visits.place[own.visit[touched[label, room]]].tolist()) - {NOWHERE}
        source = t.sources[theirs.source[soonest := rows[gap[rows].argmin()]]]
        return Handling(
            person=t.people[person],
            **summed(theirs.where(rows), label, room),
            seconds_after=int(gap[soonest]) / 1000,
            same_place=not places.isdisjoint(t.visits.place[theirs.where(rows).placed().visit].tolist()),
            sure=bool(sure[rows].any()),
            recording=source.path,
            offset=source.offset(int(theirs.start[soonest])),
        )

    found = [handling(*key, np.array(rows)) for key, rows in handlings.items()]  # type: ignore[call-arg]
    return {
        "case": t.people[case],
        "from": times.written(terms.start, zone) if terms.start else None,
        "to": times.written(terms.end, zone) if terms.end != times.LAST else None,
        "linger_minutes": terms.rule.linger_minutes,
        "touched": [summed(own.where(np.array(rows)), *key) for key, rows in touched.items()],
        "handlings": sorted(found, key=lambda each: (not each["sure"], each["seconds_after"], each["person"])),
        "unwatched": _unwatched(t, Presence(own_room, own.start, own.end + linger), everyone, case),
        "warnings": _warnings(t, terms, mine, case),
    }


def _in_rooms(
    happenings: Happenings, touches: Events, suspects: Collection[tuple[str, int]] = ()
) -> tuple[Events, Numbers]:
    """Each in its room, with an unsure copy in every other that it may have been in.

    One in no known room may have been of any of the `suspects`, which are pairs of a thing and a room.
    """
    t, v = happenings.timeline, happenings.timeline.visits
    reach = np.array([DOORWAY * ("door" in label) for label in touches.label], np.int64)
    near, near_visit = happenings.visits_during(touches.source, touches.start - reach, touches.end + reach)
    placed = np.flatnonzero(touches.visit >= 0)
    row, visit = np.r_[placed, near], np.r_[touches.visit[placed], near_visit]
    doubtful, rival = t.rivals_of(v.doubt[visit])
    lost = [
        (each, room)
        for each in np.flatnonzero(touches.visit < 0)
        for thing, room in suspects
        if thing == touches.label[each]
    ]
    pairs = np.hstack([[row, v.room[visit]], [row[doubtful], rival], np.array(lost, np.int64).reshape(-1, 2).T])
    kept = np.sort(np.unique(pairs, axis=1, return_index=True)[1])
    sure, own = np.zeros(pairs.shape[1], bool), touches.visit[placed]
    sure[: len(placed)] = touches.sure[placed] & (v.doubt[own] == 0) & (touches.start[placed] < v.end[own])
    return touches.where(pairs[0, kept])._replace(sure=sure[kept]), pairs[1, kept]


def _since(own_thing: Numbers, own: Events, thing: Numbers, theirs: Events) -> Numbers:
    """For each of their touches, how long before it the case last held that thing; or for ever."""
    held = Presence(own_thing + 1, own.start, own.end)
    if not len(held):
        return np.full(len(thing), SPAN)
    before = np.searchsorted(held.starts, on_lane(thing + 1, theirs.end)) - 1
    gap = np.maximum(theirs.start - (held.ends[before] & SPAN), 0)
    return np.where((before >= 0) & (held.lane[before] == thing + 1), gap, SPAN)


def _unwatched(t: Timeline, soiled: Presence, events: Events, case: int) -> list[str]:
    stays = t.index.during(soiled.lane, soiled.starts & SPAN, soiled.ends & SPAN)
    first = np.searchsorted(soiled.ends, on_lane(stays.room, stays.start), side="right")
    last = np.searchsorted(soiled.starts, on_lane(stays.room, stays.end)) - 1
    stays = stays.within(soiled.starts[first] & SPAN, soiled.ends[last] & SPAN)
    seen = events.where(events.kind == "watched").presence().during(stays.person, stays.start, stays.end)
    seen = np.minimum(seen, t.coverage.known.during(stays.person, stays.start, stays.end))  # not by a camera put down
    lacking = stays.person[(seen == 0) | (stays.end - stays.start - seen > SLACK)]
    unusable = np.flatnonzero(t.coverage.unusable * bool(len(soiled)))
    return [t.people[each] for each in np.union1d(lacking, unusable).tolist() if each != case]


def _warnings(t: Timeline, terms: Terms, own: Events, case: int) -> list[str]:
    stays, watched = (
        t.stays(t.rows_of(case, terms.start, terms.end)).within(terms.start, terms.end),
        own.where(own.kind == "watched"),
    )
    if not len(watched.start):
        return ["None of the case's footage in this period has been through `rayflow enrich` as it is set now."]
    known = Presence(stays.person, stays.start, stays.end)
    unwatched = known.length - int(watched.presence().overlap(known.starts, known.ends).sum())
    lost = int(((own.kind == "touch") & (own.visit < 0)).sum())
    return [
        *[f"For {unwatched / times.MINUTE:.0f} minutes the case has no enriched footage."]
        * (unwatched >= times.MINUTE),
        *[f"Partial, held or failed recordings of the case: {t.coverage.unusable[case]}."]
        * bool(t.coverage.unusable[case]),
        *[f"Touches by the case in no known room, which are left out: {lost}."] * (lost > 0),
    ]
