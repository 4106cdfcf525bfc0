"""Follow each walk through the rooms again, so that people side by side cross a border together."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array, eye_array

from rayflow.places import thresholds as limit
from rayflow.places.walk import Flags, Numbers, Pairs, Walk

ROUNDS = 2


def relabel(walk: Walk, room: Numbers, votes: Pairs) -> Numbers:
    """The rooms that best fit each step's links, with few changes of room. Stops and anchored steps keep theirs."""
    step, voter, weight = votes.both_ways()
    fixed = (walk.is_stop | (walk.anchor >= 0)).tolist()
    for _ in range(ROUNDS):
        gains = [Counter({own: limit.OWN_ROOM_VOTE}) for own in room.tolist()]
        counted = weight * np.where(_near(walk, room, step, voter), 1, limit.FAR_ROOM_SHARE)
        for at, its_room, vote in zip(step.tolist(), room[voter].tolist(), counted.tolist(), strict=True):
            if not fixed[at]:
                gains[at][its_room] += vote
        room = _viterbi(gains, fixed, walk.follows.tolist())
    return _without_glimpses(walk, room)


def _without_glimpses(walk: Walk, room: Numbers) -> Numbers:
    """A few strides in a room where people stay, on the way between others, were a look through its door."""
    run = np.cumsum(starts := ~walk.follows | (room != np.roll(room, 1))) - 1
    rooms, follows = room[starts], walk.follows[starts]
    has_stay = np.bincount(room, walk.seconds * walk.is_stop)[rooms] >= limit.STAY_SECONDS
    brief = (np.bincount(run, walk.seconds) <= limit.GLIMPSE_SECONDS) & ~np.bincount(run, walk.anchor >= 0).astype(bool)
    for each in np.flatnonzero(has_stay & brief & follows & np.append(follows[1:], False)):
        rooms[each] = rooms[each + 1 if not has_stay[each + 1] and not brief[each + 1] else each - 1]
    return np.asarray(rooms[run])


def _near(walk: Walk, room: Numbers, one: Numbers, other: Numbers) -> Flags:
    """Whether people have walked from one step's room to the other's, with at most one room between."""
    source, target, ones = walk.moves().both_ways()
    count = room.max() + 1
    ways = csr_array((ones, (room[source], room[target])), shape=(count, count)) + eye_array(count)
    rows, columns = (ways @ ways).nonzero()
    return np.isin((room[one] << 32) + room[other], (rows.astype(np.intp) << 32) + columns)


def _viterbi(gains: list[Counter[int]], fixed: list[bool], follows: list[bool]) -> Numbers:
    """Only the rooms that are within one change of the best are carried along."""
    carried: dict[int, float] = {}
    trail: list[tuple[int, list[int]]] = []
    for gain, is_fixed, goes_on in zip(gains, fixed, follows, strict=True):
        carried = carried if goes_on else {}
        rooms = gain if is_fixed else [*gain, *carried]
        scores = {room: carried.get(room, -limit.CHANGE_COST) + gain[room] for room in rooms}
        best = max(scores, key=scores.__getitem__)
        trail.append((best, list(carried)))
        carried = {room: lag for room, score in scores.items() if (lag := score - scores[best]) > -limit.CHANGE_COST}
    path, stayed_in = list[int](), list[int]()
    for best, came_with in reversed(trail):
        path.append(path[-1] if path and path[-1] in stayed_in else best)
        stayed_in = came_with
    return np.array(path[::-1])
