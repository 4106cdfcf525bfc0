"""How sure each step's room is, and which rooms are its rivals."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from rayflow.places import thresholds as limit
from rayflow.places.walk import Floats, Numbers, Pairs, Walk


def doubt(walk: Walk, room: Numbers, believed: Pairs) -> tuple[Floats, list[list[int]]]:
    """Each step's confidence, and its likeliest rivals. A room's chance is its share of the claims on the step."""
    shape, steps = (len(walk), int(room.max()) + 1), np.arange(len(walk))
    step, other, weight = believed.both_ways()
    claims = _greatest(step, room[other], weight**2, shape)

    # Identical rooms share places, so a step may be compared with only one of them. A survey has seen them all.
    surveyed, in_room = walk.surveyed, csr_array((np.ones(len(walk)), (steps, room)), shape=shape)
    twins = _means(in_room, walk.seconds * surveyed) @ claims
    claims = claims.maximum(claims.multiply(in_room) @ twins)

    # The stride at the end of a stop is on the same spot, so if it is in another room, one of the two is wrong.
    step, other, _ = walk.stop_ends().both_ways()
    claims += _greatest(step, room[other], np.full(len(step), limit.STOP_END_CLAIM), shape)

    # A distinctive view speaks for the bland ones in the same stay, and so does its doubt.
    stay = np.cumsum(~walk.follows | (room != np.roll(room, 1))) - 1
    members = csr_array((np.ones(len(walk)), (steps, stay)))
    claims += limit.STAY_CLAIM * (members @ (_means(members, np.ones(len(walk))) @ claims))
    claims += limit.OWN_CLAIM * in_room

    chances = coo_array(claims / (claims.sum(1) + limit.UNSEEN_CLAIM)[:, None])
    own = chances.col == room[chances.row]
    confidence = np.where(surveyed, 1, np.bincount(chances.row[own], chances.data[own]))
    # Against the room's own chance, so that a dozen identical rooms are all named, though none is likely.
    odds = chances.data / confidence[chances.row]
    rivals: list[list[int]] = [[] for _ in steps]
    named = np.flatnonzero(~own & (odds >= limit.RIVAL_ODDS) & ~surveyed[chances.row])
    for entry in named[np.argsort(-chances.data[named], stable=True)]:
        rivals[chances.row[entry]].append(int(chances.col[entry]))
    return confidence, rivals


def _means(members: csr_array, weights: Floats) -> csr_array:
    """The matrix that takes each group's weighted mean of its steps' rows."""
    weighted = members.T * weights
    return csr_array(weighted / weighted.sum(1).clip(1e-9)[:, None])


def _greatest(step: Numbers, room: Numbers, weight: Floats, shape: tuple[int, int]) -> csr_array:
    """Not the sum, or a busy room would claim more than a quiet one."""
    order = np.argsort(-weight, stable=True)
    kept = order[np.unique(((step << 32) + room)[order], return_index=True)[1]]
    return csr_array((weight[kept], (step[kept], room[kept])), shape=shape)
