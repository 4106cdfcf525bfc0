"""What each place and room is for: by what is handled there, and by how it looks."""

from collections import Counter
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from typing_extensions import TypedDict

from rayflow.contacts.happenings import Happenings
from rayflow.contacts.intervals import on_lane
from rayflow.contacts.timeline import NOWHERE, place_names
from rayflow.names import fold

ALIKE = 0.45  # the Jensen-Shannon distance, of at most 1, within which two places have one function
NAMING_SHARE = 0.25  # of a place's handling, for a thing to be in its function's name
SUGGESTING_SHARE = 0.6  # of a room's time, for its kind to be offered as its name


class Profile(TypedDict):
    """A row for each thing that is handled at a place."""

    function: str
    room: str
    place: str
    thing: str
    touches: int
    seconds: float
    people: int


class Scene(TypedDict):
    room: str
    id: str
    kind: str  # the nearest of those that there are examples of
    share: float  # of its time
    suggestion: str | None  # a name for it, if it has none


def profiles(happenings: Happenings) -> pa.Table:
    """By function, and then with the busiest place first."""
    t, touches = happenings.timeline, happenings.of(["touch"]).placed()
    touches = touches.where(t.visits.place[touches.visit] != NOWHERE)
    things, thing = np.unique(touches.label, return_inverse=True)
    places, first, place = np.unique(t.visits.place[touches.visit], return_index=True, return_inverse=True)
    seconds = np.zeros((len(places), len(things)))
    np.add.at(seconds, (place, thing), (touches.end - touches.start) / 1000)
    rows = pa.table({"place": place, "thing": thing, "person": touches.person}).group_by(["place", "thing"])
    counts = rows.aggregate([("person", "count"), ("person", "count_distinct")])
    place, thing = (counts[name].to_numpy() for name in ("place", "thing"))
    found = {
        "function": pa.array(_functions(seconds, things), pa.string()).take(place),
        "room": t.room_names(t.visits.room[touches.visit[first[place]]]),
        "place": place_names(places[place]),
        "thing": pa.array(things[thing], pa.string()),
        "touches": counts["person_count"],
        "seconds": seconds[place, thing].round(3),
        "people": counts["person_count_distinct"],
    }
    return (
        pa.table(found)
        .take(np.lexsort((-seconds[place, thing], place, -seconds.sum(axis=1)[place])))
        .sort_by("function")
    )


def narrowed(found: pa.Table, room: str | None, like: str | None) -> pa.Table:
    """To one room's places, and to those with the function of the place `like`."""
    if like:
        functions = found.filter(pc.field("place") == fold(like))["function"]
        found = found.filter(pc.is_in(found["function"], functions.combine_chunks()))
    return found.filter(pc.field("room") == room) if room else found


def _functions(seconds: NDArray[np.float64], things: NDArray[np.object_]) -> list[str]:
    """From the busiest place down, each joins the nearest function, or starts one named for what is handled most."""
    from scipy.spatial.distance import jensenshannon  # slow to load

    shares = seconds / seconds.sum(axis=1, keepdims=True)
    leaders: list[int] = []
    names = [""] * len(seconds)
    for place in np.argsort(-seconds.sum(axis=1), stable=True).tolist():
        distances = np.nan_to_num(jensenshannon(shares[leaders], shares[[place]], 2, axis=1))
        if distances.min(initial=1) <= ALIKE:
            names[place] = names[leaders[distances.argmin()]]
        else:
            leaders.append(place)
            names[place] = " + ".join(things[shares[place] >= min(NAMING_SHARE, shares[place].max())])
    return names


def scenes(happenings: Happenings) -> list[Scene]:
    t, seen = happenings.timeline, happenings.of(["scene"])
    if not len(seen.start):
        return []
    v, seen = t.visits, seen.where(np.lexsort((seen.start, seen.person)))
    kinds, kind = np.unique(seen.label, return_inverse=True)
    during = np.searchsorted(on_lane(seen.person, seen.start), on_lane(v.person, v.start), side="right") - 1
    rows = np.flatnonzero(
        (during >= 0) & (seen.person[during] == v.person) & (v.start < seen.end[during]) & t.filmed[v.source]
    )
    time = np.zeros((len(t.rooms.all), len(kinds)))
    np.add.at(time, (v.room[rows], kind[during[rows]]), v.end[rows] - v.start[rows])
    numbers, found = Counter[str](), []
    for number in np.flatnonzero(time.any(axis=1)).tolist():
        room, best, suggestion = t.rooms.all[number], str(kinds[time[number].argmax()]), None
        share = float(time[number].max() / time[number].sum())
        if not room.name and share >= SUGGESTING_SHARE:
            numbers[best] = next(n for n in count(numbers[best] + 1) if t.rooms.get(f"{best} {n}") is None)
            suggestion = f"{best.capitalize()} {numbers[best]}"
        found.append(Scene(room=room.label, id=room.id, kind=best, share=round(share, 3), suggestion=suggestion))
    return found
