"""Join steps into groups, the most tightly bound pair first, while no group gets too long to be a room."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

import numpy as np

from rayflow.places import thresholds as limit
from rayflow.places.walk import Floats, Numbers, Pairs, Walk, roots

MEASURED_STEPS = 512  # the earliest of a group, on which its length is measured
HUB_NEIGHBOURS = 128  # from which a group is not ranked anew at each join: that is quadratic, and changes little


@dataclass(slots=True)
class Group:
    steps: Numbers  # at most `MEASURED_STEPS`, in order
    stop_seconds: float
    crossing_seconds: float
    anchored: bool  # two rooms that are both fixed never join
    surveyed: bool
    sizes: list[float] = field(default_factory=list)  # one for each kind of tie

    @property
    def has_stay(self) -> bool:
        return self.stop_seconds >= limit.STAY_SECONDS


class Ties(NamedTuple):
    """One kind of evidence. Two groups' share of it is their tie, over the smaller one's size plus the prior."""

    pairs: Pairs
    prior: float = 0
    sizes: Floats | None = None  # for each step. Without them, a group's size is its ties to other groups.


Rank = tuple[float, ...] | None  # lower is sooner; None is never
Rule = Callable[[list[float], Group, Group], Rank]  # is given the shares
Between = dict[int, dict[int, list[float]]]


class Groups:
    """At first each step is a group, and so is each fixed room. A group goes by the number of one of its steps."""

    def __init__(self, walk: Walk) -> None:
        _, first, index = np.unique(walk.anchor, return_index=True, return_inverse=True)
        self._walk, self.label = walk, np.where(walk.anchor >= 0, first[index], np.arange(len(walk)))
        order, stopped = np.argsort(self.label, stable=True), np.bincount(self.label, walk.seconds * walk.is_stop)
        numbers, firsts = np.unique(self.label[order], return_index=True)
        self._groups = {}
        for n, steps in zip(numbers.tolist(), np.split(order, firsts[1:]), strict=True):
            anchored = bool(walk.anchor[n] >= 0)
            surveyed = anchored and bool(walk.surveyed[steps].any())
            steps = steps[:MEASURED_STEPS]
            crossing = walk.crossing_seconds(steps) if anchored and not surveyed else float(walk.walked[n])
            self._groups[n] = Group(steps, float(stopped[n]), crossing, anchored, surveyed)

    def join(self, rule: Rule, *kinds: Ties) -> None:
        groups, between, into = self._groups, self._measure(kinds), np.arange(len(self.label))
        outer = [kind.sizes is None for kind in kinds]

        def rank(a: int, b: int) -> Rank:
            one, other = groups[a], groups[b]
            if one.anchored and other.anchored:
                return None
            parts = zip(between[a][b], one.sizes, other.sizes, kinds, strict=True)
            return rule(
                [tie / (min(x or math.inf, y or math.inf) + kind.prior) for tie, x, y, kind in parts], one, other
            )

        queue = [(found, a, b) for a in between for b in between[a] if a < b and (found := rank(a, b))]
        heapq.heapify(queue)
        while queue:
            was, a, b = heapq.heappop(queue)
            if a not in groups or b not in groups or not (now := rank(a, b)):
                continue
            if now > was and max(len(between[a]), len(between[b])) < HUB_NEIGHBOURS:
                heapq.heappush(queue, (now, a, b))
            elif joined := self._joined(groups[a], groups[b]):
                a, b = (a, b) if len(between[a]) >= len(between[b]) else (b, a)
                parts = zip(groups[a].sizes, groups.pop(b).sizes, between[a][b], outer, strict=True)
                joined.sizes = [x + y - 2 * tie * is_outer for x, y, tie, is_outer in parts]
                groups[a], into[b], changed = joined, a, _hand_over(between, b, a)
                # A size that falls can raise any of the group's shares.
                for other in between[a] if any(outer) and len(between[a]) < HUB_NEIGHBOURS else changed:
                    if found := rank(a, other):
                        heapq.heappush(queue, (found, a, other))
        self.label = roots(into)[self.label]

    def _measure(self, kinds: Sequence[Ties]) -> Between:
        """Give each group its sizes, and return the ties between groups."""
        between: Between = {number: {} for number in self._groups}
        sizes = []
        for index, (pairs, _, own_sizes) in enumerate(kinds):
            ties = Pairs(self.label[pairs.one], self.label[pairs.other], pairs.weight)
            ties = ties.where(ties.one != ties.other)
            sizes.append(ties.sums(len(self.label)) if own_sizes is None else np.bincount(self.label, own_sizes))
            for a, b, weight in zip(*(each.tolist() for each in ties), strict=True):
                if b not in between[a]:
                    between[a][b] = between[b][a] = [0.0] * len(kinds)
                between[a][b][index] += weight
        for number, group in self._groups.items():
            group.sizes = [float(each[number]) for each in sizes]
        return between

    def _joined(self, one: Group, other: Group) -> Group | None:
        """Length is no bar to a room that a survey vouches for, nor to taking in a stay with hardly any walking."""
        steps = np.sort(np.concatenate([one.steps, other.steps]))[:MEASURED_STEPS]
        seconds, surveyed = self._walk.crossing_seconds(steps), one.surveyed or other.surveyed
        too_long = seconds > max(limit.ROOM_SECONDS, one.crossing_seconds, other.crossing_seconds)
        a_stay = any(each.has_stay and each.crossing_seconds <= limit.DOORWAY_SECONDS for each in (one, other))
        if too_long and not surveyed and not a_stay:
            return None
        return Group(steps, one.stop_seconds + other.stop_seconds, seconds, one.anchored or other.anchored, surveyed)


def _hand_over(between: Between, old: int, new: int) -> list[int]:
    """Give one group's ties to another, and return the groups that they lead to."""
    del between[old][new], between[new][old]
    ties = between.pop(old)
    for other, tie in ties.items():
        del between[other][old]
        had = between[new].get(other)
        between[new][other] = between[other][new] = list(map(add, had, tie)) if had else tie
    return list(ties)
