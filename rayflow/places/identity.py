"""Give rooms and places the numbers that they had on the last map."""

from collections.abc import Mapping
from itertools import count

import numpy as np
import pyarrow as pa

from rayflow.names import fold
from rayflow.places.thresholds import STAY_SECONDS
from rayflow.places.walk import Floats, Numbers
from rayflow.store.rooms import Held
from rayflow.store.tables import ROOMS


def carry_over(group: Numbers, was: Numbers, weights: Floats, first_unused: int) -> Numbers:
    """A number for each group of visits. An old one goes to the group with most of it; new ones, as they appear."""
    number, taken = np.full(group.max() + 1, -1), set()
    for old, new in _by_overlap(was, group, weights):
        if number[new] < 0 and old not in taken:
            number[new] = old
            taken.add(old)
    groups, firsts = np.unique(group, return_index=True)
    fresh = groups[np.argsort(firsts)]
    fresh = fresh[number[fresh] < 0]
    number[fresh] = first_unused + np.arange(len(fresh))
    return number


def strayed(was: Numbers, group: Numbers, seconds: Floats) -> list[int]:
    """The rooms that these groups cut up or join, going by the time that people stopped in them."""
    pairs, index = np.unique((was << 32) + group, return_inverse=True)
    old, new = np.divmod(pairs[np.bincount(index, seconds) >= STAY_SECONDS], 1 << 32)
    return list(old[(np.bincount(old)[old] > 1) | (np.bincount(new)[new] > 1)])


def joined_against_names(held: Held, was: Numbers, room: Numbers, seconds: Floats) -> list[int]:
    """The rooms of which most has gone into one that a curator called something else, and those too."""
    went = ((old, new) for old, new in mostly(was, room, seconds).items() if {old, new} <= held.named.keys())
    return [each for old, new in went if held.named[old] != held.named[new] for each in (old, new)]


def room_table(held: Held, was: Numbers, room: Numbers, seconds: Floats, names: Mapping[int, str]) -> pa.Table:
    """A room that has gone keeps its row, with the room that took most of it. No id is used twice."""
    rows, in_use = held.rooms.to_pylist(), set(np.unique(room).tolist())
    for old, new in mostly(was, room, seconds).items():
        rows[old]["successor"] = None if old in in_use else new
    came_from = {new: old for old, new in reversed(_by_overlap(was, room, seconds))}
    taken = held.names | {fold(name) for name in names.values()} | {row["id"] for row in rows}
    unused = (each for each in map("room-{}".format, count(1)) if each not in taken)
    rows += [
        {"room": number, "id": next(unused), "origin": came_from.get(number)}
        for number in range(len(rows), room.max() + 1)
    ]
    return pa.Table.from_pylist([{**row, "name": names.get(row["room"])} for row in rows], ROOMS)


def mostly(was: Numbers, now: Numbers, seconds: Floats) -> dict[int, int]:
    return dict(reversed(_by_overlap(was, now, seconds)))


def _by_overlap(was: Numbers, now: Numbers, weights: Floats) -> list[tuple[int, int]]:
    pairs, index = np.unique(((was << 32) + now)[was >= 0], return_inverse=True)
    old, new = np.divmod(pairs[np.argsort(-np.bincount(index, weights[was >= 0]), stable=True)], 1 << 32)
    return list(zip(old.tolist(), new.tolist(), strict=True))
