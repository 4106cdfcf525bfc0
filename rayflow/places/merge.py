"""Turn everyone's visits and the links between them into the map."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.places import repeats, window
from rayflow.places.doubt import doubt
from rayflow.places.evidence import weigh
from rayflow.places.identity import carry_over, joined_against_names, mostly, room_table, strayed
from rayflow.places.rooms import group_into_rooms
from rayflow.places.walk import Flags, Floats, Numbers, Pairs, Walk
from rayflow.store.changes import Log
from rayflow.store.rooms import Rooms
from rayflow.store.tables import EMPTY, MAP, Snapshot


class _Drawn(NamedTuple):
    """For each visit that was looked at."""

    group: Numbers
    confidence: Floats
    rivals: pa.Array  # groups
    at_stop: Flags


def merge(snapshot: Snapshot, log: Log | None = None, *, new_survey: bool = False) -> Snapshot:
    """Draw the map afresh, or in a large archive what the new visits touch. Rooms and places keep their numbers.

    More footage mends mistakes, so as few rooms as may be are fixed: those that were split, those with different names
    that would be joined, those that an erasure would change, and those with visits that aren't looked at. A new survey
    frees those of an erasure.
    """
    visits, old = snapshot.visits, snapshot.map
    if not len(visits) or (len(old) == len(visits) and pc.all(old["settled"]).as_py() and not new_survey):
        return snapshot
    held = Rooms(snapshot.rooms, log or Log()).held(snapshot)
    had_names = [None] * len(held.rooms) if new_survey else held.rooms["name"].to_pylist()
    names, surveyed = _surveyed(visits, snapshot.anchors)
    numbers = [had_names.index(name) if name in had_names else len(had_names) + n for n, name in enumerate(names)]
    by_survey, was_in = np.array([*numbers, -1])[surveyed], _padded(held.room, len(visits), -1)
    seconds = np.subtract(visits["end_offset"], visits["start_offset"])

    settled = _padded(old["settled"].to_numpy() & (not new_survey), len(visits), False)
    inside = np.ones(len(visits), bool)
    if settled.any() and settled[: len(old)].all():  # since the last merge, an erasure has taken links away
        rest = _draw(*window.cut(visits, snapshot.links, settled), by_survey[settled], surveyed[settled] >= 0)
        settled &= np.isin(was_in, strayed(held.room, rest.group, seconds[: len(old)] * rest.at_stop))
    elif len(old) < len(visits) and not new_survey and visits["score"].null_count:
        inside = window.choose(snapshot.links, len(old), surveyed >= 0)
    seen = window.cut(visits, snapshot.links, inside)
    partly_seen = np.isin(was_in, was_in[~inside])
    fixed = settled | partly_seen | np.isin(was_in, held.split)
    while True:
        anchor = np.where(fixed, was_in, by_survey)
        drawn = _draw(*seen, anchor[inside], surveyed[inside] >= 0)
        weights = seconds + seconds.sum() * (anchor == was_in)  # a fixed room keeps its number, whatever joins it
        room_of = carry_over(drawn.group, was_in[inside], weights[inside], len(held.rooms))
        room = was_in.copy()
        room[inside] = room_of[drawn.group]
        if not (clashing := np.isin(was_in, joined_against_names(held, was_in, room, seconds)) & ~fixed).any():
            break
        fixed |= clashing

    # A look-alike in two rooms is two places.
    spot = np.unique((room << 32) + visits["place"].to_numpy(), return_inverse=True)[1]
    place = carry_over(spot, _padded(old["place"].to_numpy(), len(visits), -1), seconds, held.places)[spot]
    # Where a room was only partly seen, so was the evidence for its old visits, and their doubt stays as it was.
    went, became = mostly(was_in, room, seconds), np.arange(len(held.rooms))
    became[list(went)] = list(went.values())
    source = np.where(partly_seen, np.arange(len(visits)), len(old) + np.cumsum(inside) - 1)
    confidence = np.r_[old["confidence"].to_numpy(), drawn.confidence.round(3)][source]
    rivals = pa.concat_arrays([_renumbered(old["rivals"].combine_chunks(), became), _renumbered(drawn.rivals, room_of)])
    named = {int(room[row]): names[surveyed[row]] for row in np.flatnonzero(surveyed >= 0)}
    named = {number: name for number, name in named.items() if name not in had_names}
    named |= {number: name for number, name in enumerate(had_names) if name}
    return snapshot._replace(
        map=pa.table([visits["visit"], place, room, confidence, rivals.take(source), settled], schema=MAP),
        rooms=room_table(held, was_in, room, seconds, named),
    )


def _draw(visits: pa.Table, links: pa.Table, anchor: Numbers, surveyed: Flags) -> _Drawn:
    if visits["score"].null_count == 0:  # a published method, whose places serve as rooms
        none = pa.array([[]] * len(visits), MAP.field("rivals").type)
        return _Drawn(
            visits["place"].to_numpy(), visits["score"].to_numpy().astype(float), none, np.ones_like(surveyed)
        )
    original = repeats.originals(visits, links, anchor, surveyed)
    first = original == np.arange(len(visits))
    links = links.set_column(1, "other", pa.array(original[links["other"].to_numpy()]))
    drawn = _draw_rooms(*window.cut(visits, EMPTY.links.plus(links), first), anchor[first], surveyed[first])
    return _Drawn(*(each.take((np.cumsum(first) - 1)[original]) for each in drawn))


def _draw_rooms(visits: pa.Table, links: pa.Table, anchor: Numbers, surveyed: Flags) -> _Drawn:
    strengths = Pairs(links["visit"].to_numpy(), links["other"].to_numpy(), links["strength"].to_numpy())
    walk = Walk(visits, strengths, anchor, surveyed)
    evidence = weigh(walk, visits, strengths, links["similarity"].to_numpy())
    group = np.unique(group_into_rooms(walk, evidence), return_inverse=True)[1]
    confidence, rivals = doubt(walk, group, evidence.believed)
    listed = pa.array(rivals, MAP.field("rivals").type).take(walk.step)
    return _Drawn(group[walk.step], confidence[walk.step], listed, walk.is_stop[walk.step])


def _renumbered(rivals: pa.Array, numbers: Numbers) -> pa.Array:
    return pa.ListArray.from_arrays(rivals.offsets, numbers[rivals.values.to_numpy()], MAP.field("rivals").type)


def _padded(values: NDArray[Any], length: int, filler: int) -> NDArray[Any]:
    return np.pad(values, (0, length - len(values)), constant_values=filler)


def _surveyed(visits: pa.Table, anchors: pa.Table) -> tuple[list[str], Numbers]:
    """The survey's room names, and each visit's or -1. A stay takes the visits that are mostly in it, or else one."""
    names, anchor = anchors["room"].unique().to_pylist(), np.full(len(visits), -1)
    for fingerprint in anchors["fingerprint"].unique():
        rows = np.flatnonzero(pc.equal(visits["fingerprint"], fingerprint))
        start, end = (visits[edge].to_numpy()[rows] for edge in ("start_offset", "end_offset"))
        for stay in anchors.filter(pc.field("fingerprint") == fingerprint).to_pylist():
            shared = np.minimum(end, stay["end_offset"]) - np.maximum(start, stay["start_offset"])
            if not (taken := 2 * shared >= end - start).any():
                taken = (shared > 0) & (shared == shared.max(initial=0)) & (anchor[rows] < 0)
            anchor[rows[taken]] = names.index(stay["room"])
    return names, anchor
