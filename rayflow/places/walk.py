"""Everyone's visits as a walk of steps. A step is a stop (all the visits on one spot) or a stride (one visit)."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.places import thresholds as limit

Numbers = NDArray[np.intp]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
BREAK_SECONDS = 1000  # that unknown time counts as walking, so that nothing reaches across it


def roots(parent: Numbers) -> Numbers:
    """Where each ends up by going from parent to parent. A root is its own."""
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return parent


class Pairs(NamedTuple):
    one: Numbers
    other: Numbers
    weight: Floats

    def where(self, kept: Flags) -> "Pairs":
        return Pairs(self.one[kept], self.other[kept], self.weight[kept])

    def between(self, groups: Numbers) -> "Pairs":
        """The greatest weight between each two groups."""
        one, other = groups[self.one], groups[self.other]
        key = (np.maximum(one, other) << 32) + np.minimum(one, other)
        order = np.lexsort((-self.weight, key))
        key, first = np.unique(key[order], return_index=True)
        one, other = np.divmod(key, 1 << 32)
        return Pairs(one, other, self.weight[order[first]]).where(one != other)

    def sums(self, count: int) -> Floats:
        return np.bincount(np.r_[self.one, self.other], np.tile(self.weight, 2), count).astype(float)

    def best(self, count: int, least: float) -> Floats:
        best = np.full(count, least)
        np.maximum.at(best, self.one, self.weight)
        np.maximum.at(best, self.other, self.weight)
        return best

    def both_ways(self) -> "Pairs":
        return Pairs(np.r_[self.one, self.other], np.r_[self.other, self.one], np.tile(self.weight, 2))


class Walk:
    """Arrays have an entry for each step, unless they say otherwise."""

    def __init__(self, visits: pa.Table, links: Pairs, anchor: Numbers, surveyed: Flags) -> None:
        """`links` has strengths, each from a visit to an earlier one.

        `anchor` is the room that each visit is fixed in, or -1. `surveyed` is whether a survey is what fixes it.
        """
        seconds, follows = np.subtract(visits["end_offset"], visits["start_offset"]), visits["follows"].to_numpy()
        start, end = np.cumsum(seconds) - seconds, np.cumsum(seconds)  # without the looks at a bare wall in between
        run, (later, earlier, strength) = np.cumsum(~follows), links
        away = np.where(run[later] == run[earlier], start[later] - end[earlier], np.inf)
        self.recent: Flags = away <= limit.RECENT_SECONDS  # for each link

        # Someone who is soon back at a view has only looked round.
        long = seconds >= limit.STOP_SECONDS
        back = np.where(
            later == earlier + 1, long[later] & long[earlier], end[later] - start[earlier] >= limit.STOP_SECONDS
        )
        back &= (away <= limit.LOOK_ROUND_SECONDS) & (strength >= limit.SAME_SPOT)
        looking = np.bincount(earlier[back], minlength=len(run)) - np.bincount(later[back], minlength=len(run))
        starts_step = np.r_[True, (np.cumsum(looking)[:-1] == 0) | (anchor[1:] != anchor[:-1])]

        self.step: Numbers = np.cumsum(starts_step) - 1  # for each visit
        self.seconds: Floats = np.bincount(self.step, seconds).astype(float)
        self.is_stop: Flags = self.seconds >= limit.STOP_SECONDS
        self.follows: Flags = follows[starts_step]
        self.anchor: Numbers = anchor[starts_step]
        self.surveyed: Flags = np.logical_or.reduceat(surveyed, np.flatnonzero(starts_step))
        self.walked: Floats = np.where(self.is_stop, 0, self.seconds)
        self.clock: Floats = np.cumsum(self.walked + BREAK_SECONDS * ~self.follows)  # seconds walked by its end

    def __len__(self) -> int:
        return len(self.seconds)

    def moves(self) -> Pairs:
        """From each step to the next."""
        later = np.flatnonzero(self.follows)
        return Pairs(later, later - 1, np.ones(len(later)))

    def long_moves(self) -> Pairs:
        """Without those of a short walk from stop to stop, any of which may be the one through a door."""
        moves = self.moves()
        stops = np.r_[-1, np.flatnonzero(self.is_stop), len(self)]
        after, clock = np.searchsorted(stops, moves.one), np.r_[self.clock, np.inf, -np.inf]
        return moves.where(clock[stops[after]] - clock[stops[after - 1]] >= limit.SHORT_WALK_SECONDS)

    def stop_ends(self) -> Pairs:
        """The long moves to and from stops. The stride next to a stop is on the same spot."""
        moves = self.long_moves()
        return moves.where(self.is_stop[moves.one] | self.is_stop[moves.other])

    def trips(self) -> Pairs:
        """From each stop to the next, where it takes some walking."""
        stops = np.flatnonzero(self.is_stop)
        seconds, least, most = np.diff(self.clock[stops]), limit.SHORTEST_TRIP_SECONDS, limit.LONGEST_TRIP_SECONDS
        return Pairs(stops[1:], stops[:-1], np.ones(len(seconds))).where((least <= seconds) & (seconds <= most))

    def crossing_seconds(self, steps: Numbers) -> float:
        """How long the longer walks through these steps take, from entering or a stop to leaving or a stop."""
        ends, stop = self.clock[steps], self.is_stop[steps]
        starts = ends - self.walked[steps]
        cuts = np.flatnonzero((starts[1:] - ends[:-1] > limit.STRAY_SECONDS) | stop[:-1])
        walks = np.append(ends[cuts], ends[-1]) - np.append(starts[0], starts[cuts + 1])
        walks = np.minimum(walks, limit.LONGEST_CROSSING_SECONDS)
        weights = walks**4
        return float(walks @ weights / (weights.sum() or 1))
