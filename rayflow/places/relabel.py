"""Follow each walk through the rooms again, so that people side by side cross a border together."""

from collections import Counter

import numpy as np

from rayflow.places import thresholds as limit
from rayflow.places.walk import Numbers, Pairs, Walk

ROUNDS = 2


def relabel(walk: Walk, room: Numbers, votes: Pairs) -> Numbers:
    """The rooms that best fit each step's links, with few changes of room. Stops and surveyed steps keep theirs."""
    step, voter, weight = votes.both_ways()
    fixed = (walk.is_stop | (walk.anchor >= 0)).tolist()
    for _ in range(ROUNDS):
        gains = [Counter({own: limit.OWN_ROOM_VOTE}) for own in room.tolist()]
        for at, its_room, vote in zip(step.tolist(), room[voter].tolist(), weight.tolist(), strict=True):
            if not fixed[at]:
                gains[at][its_room] += vote
        room = _viterbi(gains, fixed, walk.follows.tolist())
    return room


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
