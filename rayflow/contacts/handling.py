"""Who handled the same thing after the case. A thing is known by its kind and its room, so two taps there are one."""

from collections import defaultdict
from collections.abc import Collection
from datetime import tzinfo
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts.happenings import Events, Happenings
from rayflow.contacts.intervals import SPAN, Intervals, Numbers, Presence, on_lane
from rayflow.contacts.question import Terms
from rayflow.contacts.timeline import NOWHERE, Timeline

DOORWAY = 3000  # milliseconds round a touch of a door, in which the wearer may be on either side of it
CARRIED = {"phone", "cup", "mug", "bottle", "pen"}  # two people in one room will each have their own
SLACK = 3000  # milliseconds of a stay that may be unwatched, as at the end of a recording


class Touched(TypedDict):
    thing: str
    room: str
    touches: int
    seconds: float
    first: str
    last: str


class Handling(Touched):
    """If some of the touches are sure, the figures are of those alone."""

    person: str
    seconds_after: float  # the least, from the case's letting go
    same_place: bool  # both faced the same spot, so it was probably the very same one
    sure: bool  # both hands stayed on it, neither's room is in doubt, and it is no thing that people carry
    recording: str  # of the touch that came soonest after
    offset: float | None


Handled = TypedDict(
    "Handled",
    {
        "case": str,
        "from": str | None,
        "to": str | None,
        "linger_minutes": float,
        "watched_seconds": float,  # of the case. The answer knows nothing of what they handled at other times.
        "touched": list[Touched],  # by the case
        "handlings": list[Handling],  # the sure ones first, and then the soonest
        "unwatched": list[str],  # in those rooms in that time with no enriched video, or with an unusable recording
        "not_assessed": list[str],  # the rest who may have been there, since some of their time is unknown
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
    either_way = (  # as far as the clocks may be off
        own._replace(start=own.start - clock[own.source]),
        theirs._replace(end=theirs.end + clock[theirs.source]),
    )
    gap = _since(own_thing, either_way[0], thing, either_way[1])
    sure_gap = _since(own_thing[own.sure], own.where(own.sure), thing, theirs)
    sure = theirs.sure & (sure_gap <= linger)
    gap = np.where(sure, sure_gap, gap)
    for row in np.flatnonzero(gap <= linger).tolist():
        handlings[theirs.person[row], theirs.label[row], int(room[row])].append(row)

    def summed(events: Events, label: str, room: int) -> Touched:
        first, last = times.written(int(events.start.min()), zone), times.written(int(events.end.max()), zone)
        seconds = int((events.end - events.start).sum()) / 1000
        return Touched(
            thing=label, room=t.rooms.labels[room], touches=len(events.end), seconds=seconds, first=first, last=last
        )

    def handling(person: int, label: str, room: int, rows: Numbers) -> Handling:
        rows = rows[sure[rows]] if sure[rows].any() else rows
        places = set(t.visits.place[own.where(np.array(touched[label, room])).placed().visit].tolist()) - {NOWHERE}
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
    unwatched = _unwatched(t, Presence(own_room, own.start, own.end + linger), everyone, case)
    lacking = np.flatnonzero(t.coverage.lacking(Intervals(own.start, own.end + linger), case) * bool(len(own_room)))
    watched, warnings = _of_the_case(happenings, terms, mine, case)
    return {
        "case": t.people[case],
        "from": times.written(terms.start, zone) if terms.start else None,
        "to": times.written(terms.end, zone) if terms.end != times.LAST else None,
        "linger_minutes": terms.rule.linger_minutes,
        "watched_seconds": watched / 1000,
        "touched": [summed(own.where(np.array(rows)), *key) for key, rows in touched.items()],
        "handlings": sorted(found, key=lambda each: (not each["sure"], each["seconds_after"], each["person"])),
        "unwatched": [t.people[each] for each in unwatched.tolist()],
        "not_assessed": [t.people[each] for each in np.setdiff1d(lacking, unwatched).tolist()],
        "warnings": warnings,
    }


def _in_rooms(
    happenings: Happenings, touches: Events, suspects: Collection[tuple[str, int]] = ()
) -> tuple[Events, Numbers]:
    """Each in its room, with an unsure copy in every other that it may have been in.

    One in no known room may have been of any of the `suspects`, which are pairs of a thing and a room.
    """
    t, v = happenings.timeline, happenings.timeline.visits
    reach = np.array([DOORWAY * ("door" in label) for label in touches.label], np.int64)
    near, near_visit = happenings.visits_about(touches, reach)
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
    fixed = np.array([label.rpartition(" ")[2] not in CARRIED for label in touches.label], bool)
    seen_there = (v.doubt[own] == 0) & (v.source[own] == touches.source[placed]) & (touches.start[placed] < v.end[own])
    sure[: len(placed)] = (touches.sure & fixed)[placed] & seen_there
    return touches.where(pairs[0, kept])._replace(sure=sure[kept]), pairs[1, kept]


def _since(own_thing: Numbers, own: Events, thing: Numbers, theirs: Events) -> Numbers:
    """For each of their touches, how long before it the case last held that thing; or for ever."""
    held = Presence(own_thing + 1, own.start, own.end)
    if not len(held):
        return np.full(len(thing), SPAN)
    before = np.searchsorted(held.starts, on_lane(thing + 1, theirs.end)) - 1
    gap = np.maximum(theirs.start - (held.ends[before] & SPAN), 0)
    return np.where((before >= 0) & (held.lane[before] == thing + 1), gap, SPAN)


def _unwatched(t: Timeline, soiled: Presence, events: Events, case: int) -> Numbers:
    stays = t.index.during(soiled.lane, soiled.starts & SPAN, soiled.ends & SPAN)
    first = np.searchsorted(soiled.ends, on_lane(stays.room, stays.start), side="right")
    last = np.searchsorted(soiled.starts, on_lane(stays.room, stays.end)) - 1
    stays = stays.within(soiled.starts[first] & SPAN, soiled.ends[last] & SPAN)
    seen = events.where(events.kind == "watched").presence().during(stays.person, stays.start, stays.end)
    seen = np.minimum(seen, t.coverage.known.during(stays.person, stays.start, stays.end))  # not by a camera put down
    lacking = stays.person[(seen == 0) | (stays.end - stays.start - seen > SLACK)]
    unusable = np.flatnonzero(t.coverage.unusable * bool(len(soiled)))
    return np.setdiff1d(np.union1d(lacking, unusable), case)


def _of_the_case(happenings: Happenings, terms: Terms, own: Events, case: int) -> tuple[int, list[str]]:
    """For how long their hands could be seen, and what the answer may therefore lack."""
    t, seen, touches = happenings.timeline, own.where(own.kind == "watched"), own.where(own.kind == "touch")
    if not len(seen.start):
        return 0, ["None of the case's footage in this period has been through `rayflow enrich` as it is set now."]
    v, rows, watched = t.visits, t.rows_of(case, terms.start, terms.end), Intervals(seen.start, seen.end)
    start, end = v.start[rows].clip(terms.start), v.end[rows].clip(max=terms.end)
    known, still = Intervals(start, end), Intervals(start[v.still[rows]], end[v.still[rows]])
    warnings = []
    if (unwatched := known.length - int(watched.overlap(known.starts, known.ends).sum())) >= times.MINUTE:
        warnings.append(f"For {unwatched / times.MINUTE:.0f} minutes the case has no enriched footage.")
    if len(still):
        warnings.append(f"The case's camera lay still for {still.length / times.MINUTE:.0f} minutes.")
    if unusable := t.coverage.unusable[case]:
        warnings.append(f"Partial, held or failed recordings of the case: {unusable}.")
    if lost := len(touches.start) - len(np.unique(happenings.visits_about(touches)[0])):
        warnings.append(f"Touches by the case in no known room, which are left out: {lost}.")
    return watched.length - int(watched.overlap(still.starts, still.ends).sum()), warnings
