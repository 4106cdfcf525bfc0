"""Group places into rooms.

Two groups of places are one room when people keep passing between them, above all by glancing to and fro, and the
more readily the more alike they look. Looks alone never suffice, nor does one walk through a door. A corridor
passes that test from end to end, so a room also ends where it would take too long to walk across.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import dijkstra

from rayflow.places import thresholds as limit

Numbers = NDArray[np.intp]
Floats = NDArray[np.floating]
WALK_ORIGINS = 32  # places from which a big group's walking times are measured
CHUNK_PAIRS = 2048


class Walk(NamedTuple):
    """All visits, recording after recording."""

    place: Numbers
    seconds: Floats
    unbroken: NDArray[np.bool_]  # between each visit and the next


class Overlaps(NamedTuple):
    one: Numbers
    other: Numbers
    similarity: Floats


def group_into_rooms(walk: Walk, overlaps: Overlaps, place_looks: NDArray[np.int8]) -> Numbers:
    """Each place's room. In each round, groups that are each other's best partner join."""
    count = len(place_looks)
    sureness = np.interp(overlaps.similarity, [limit.OVERLAP, limit.SURE_OVERLAP], [0, 1])
    links = _both_ways(overlaps.one, overlaps.other, sureness, count)
    steps = _both_ways(walk.place[:-1], walk.place[1:], walk.unbroken.astype(float), count)
    traffic, walking = (steps + links).sum(axis=1), _walking_seconds(walk, overlaps, count)
    looks = place_looks.astype(np.float32)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)

    group = np.arange(count)  # a group goes by its lowest place, and its traffic and looks gather there
    too_long: set[tuple[int, ...]] = set()
    while True:
        seen = _both_ways(group[overlaps.one], group[overlaps.other], limit.LINK_EVIDENCE * sureness, count)
        one, other, rank = _candidates(seen + _passages(walk, group), traffic, looks)
        sizes = np.bincount(group)
        taken: set[int] = set()
        for a, b in np.column_stack([one, other])[np.argsort(-rank, kind="stable")].tolist():
            if (pair := (a, b, sizes[a], sizes[b])) in too_long:
                continue
            if a not in taken and b not in taken:
                members = np.flatnonzero((group == a) | (group == b))
                if _mean_walk(walking, members) > limit.ROOM_SECONDS:
                    too_long.add(pair)
                else:
                    group[members], traffic[a], looks[a] = a, traffic[a] + traffic[b], looks[a] + looks[b]
            taken |= {a, b}
        if not taken:
            return _settle(group, steps + limit.LINK_EVIDENCE * links)


def _passages(walk: Walk, group: Numbers) -> csr_array:
    """The evidence in how people moved between groups."""
    where = group[walk.place]
    firsts = np.flatnonzero(np.r_[True, (where[1:] != where[:-1]) | ~walk.unbroken])
    stay, unbroken = where[firsts], walk.unbroken[firsts[1:] - 1]
    brief = np.add.reduceat(walk.seconds, firsts) <= limit.BRIEF_SECONDS
    glance = np.zeros_like(brief)
    glance[1:-1] = brief[1:-1] & (stay[:-2] == stay[2:]) & unbroken[:-1] & unbroken[1:]
    kinds = [~unbroken, glance[:-1] | glance[1:], brief[:-1] | brief[1:]]
    return _both_ways(
        stay[:-1], stay[1:], np.select(kinds, [0, limit.GLANCE_EVIDENCE, 1], limit.MOVE_EVIDENCE), len(group)
    )


def _candidates(evidence: csr_array, traffic: Floats, looks: Floats) -> tuple[Numbers, Numbers, Floats]:
    """The pairs of groups with enough evidence, and a rank that puts small, tightly bound pairs first."""
    pairs = evidence.tocoo()
    once = pairs.row < pairs.col
    one, other = pairs.row[once], pairs.col[once]
    lengths = np.sqrt(np.einsum("ij,ij->i", looks, looks))
    likeness = np.empty(len(one))
    for first in range(0, len(one), CHUNK_PAIRS):
        a, b = one[first : first + CHUNK_PAIRS], other[first : first + CHUNK_PAIRS]
        likeness[first : first + CHUNK_PAIRS] = np.einsum("ij,ij->i", looks[a], looks[b]) / (lengths[a] * lengths[b])
    quieter = np.minimum(traffic[one], traffic[other])
    by_chance = limit.STRAY_EVIDENCE * np.minimum(1, quieter / limit.STRAY_TRAFFIC)
    weight = (pairs.data[once] - by_chance) * np.exp(limit.LIKENESS_GAIN * likeness)
    enough = weight >= limit.SAME_ROOM * (quieter + limit.PRIOR_TRAFFIC)
    return one[enough], other[enough], (weight / (traffic[one] * traffic[other]))[enough]


def _walking_seconds(walk: Walk, overlaps: Overlaps, count: int) -> csr_array:
    """How far apart neighbouring places are, on average over the steps and links between them."""
    halves = np.minimum(walk.seconds, limit.STEP_SECONDS) / 2
    steps = np.where(_on_the_spot(walk), limit.TURN_SECONDS, halves[:-1] + halves[1:])
    one = np.r_[walk.place[:-1][walk.unbroken], overlaps.one]
    other = np.r_[walk.place[1:][walk.unbroken], overlaps.other]
    seconds = np.r_[steps[walk.unbroken], limit.UNLIKE_SECONDS * (1 - overlaps.similarity)].clip(limit.TURN_SECONDS)
    return _both_ways(one, other, seconds, count).multiply(_both_ways(one, other, np.ones(len(one)), count).power(-1))


def _on_the_spot(walk: Walk) -> NDArray[np.bool_]:
    """For each step, whether it is part of a quick return to a place: looking round, not walking."""
    pause = np.r_[0, ~walk.unbroken] * 2 * limit.LOOK_ROUND_SECONDS  # nothing is quick across unknown time
    ends = np.cumsum(pause + walk.seconds)
    by_place = np.argsort(walk.place, kind="stable")
    left, back = by_place[:-1], by_place[1:]
    away = ends[back] - walk.seconds[back] - ends[left]
    quick = (walk.place[left] == walk.place[back]) & (away <= limit.LOOK_ROUND_SECONDS)
    under_way = np.bincount(left[quick], minlength=len(ends)) - np.bincount(back[quick], minlength=len(ends))
    return np.cumsum(under_way)[:-1] > 0


def _mean_walk(walking: csr_array, members: Numbers) -> float:
    origins = np.arange(0, len(members), -(-len(members) // WALK_ORIGINS))
    return float(dijkstra(walking[members][:, members], directed=False, indices=origins).mean())


def _settle(group: Numbers, ties: csr_array) -> Numbers:
    """Move each place to the room that most of its ties lead to, and number the rooms as they first appear."""
    for place in [*np.flatnonzero(np.diff(ties.indptr))] * 3:
        row = slice(*ties.indptr[place : place + 2])
        rooms, index = np.unique(group[ties.indices[row]], return_inverse=True)
        group[place] = rooms[np.bincount(index, ties.data[row]).argmax()]
    _, firsts, index = np.unique(group, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[index]


def _both_ways(one: Numbers, other: Numbers, weights: Floats, count: int) -> csr_array:
    between = (one != other) & (weights > 0)
    matrix = coo_array((weights[between], (one[between], other[between])), shape=(count, count)).tocsr()
    return matrix + matrix.T
