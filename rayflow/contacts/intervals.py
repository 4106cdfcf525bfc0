"""Sets of half-open intervals on a line of whole numbers."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayflow.errors import QueryError

Ticks = NDArray[np.int64]
Numbers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
SPAN_BITS = 43  # milliseconds since 1970 fit in these until 2248, so higher bits can keep people or rooms apart
SPAN = (1 << SPAN_BITS) - 1
MOST_LANES = (1 << 63 - SPAN_BITS) - 1
TOO_BROAD = "The question is too broad to answer. Give it a shorter period or linger time."


class Intervals:
    """The union of some intervals, none of them empty."""

    def __init__(self, starts: Ticks, ends: Ticks) -> None:
        # A union doesn't depend on which end goes with which start, and two plain sorts beat one indirect one.
        starts, ends = np.sort(starts), np.sort(ends)
        breaks = np.ones(len(starts) + 1, bool)
        np.greater(starts[1:], ends[:-1], out=breaks[1:-1])
        self.starts, self.ends = starts[breaks[:-1]], ends[breaks[1:]]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def length(self) -> int:
        return int((self.ends - self.starts).sum())

    def overlap(self, starts: Ticks, ends: Ticks) -> Ticks:
        """How much of each of these intervals is in the set."""
        return self._below(ends) - self._below(starts)

    def until(self, points: Ticks) -> Ticks:
        """How far the set goes on from each point without a break."""
        if not len(self):
            return points
        last = np.searchsorted(self.starts, points, side="right") - 1
        return np.where(last < 0, points, np.maximum(points, self.ends[last]))

    @cached_property
    def _before(self) -> Ticks:
        return np.concatenate([[0], np.cumsum(self.ends - self.starts)])

    def _below(self, points: Ticks) -> Ticks:
        if not len(self):
            return np.zeros_like(points)
        begun = np.searchsorted(self.starts, points, side="right")
        return np.asarray(self._before[begun] - np.maximum(self.ends[begun - 1] - points, 0) * (begun > 0))


class Presence(Intervals):
    """Times in lanes, such as rooms or people. Each lane is a stretch of one line, so that one pass serves them all."""

    def __init__(self, lane: Numbers, start: Ticks, end: Ticks) -> None:
        base = on_lane(lane, 0)
        super().__init__(base + start, base + end)
        self.lane: Ticks = self.starts >> SPAN_BITS

    def during(self, lane: Numbers, start: Ticks, end: Ticks) -> Ticks:
        return self.overlap(on_lane(lane, start), on_lane(lane, end))

    def totals(self, lanes: int) -> Ticks:
        return np.bincount(self.lane, self.ends - self.starts, lanes).astype(np.int64)

    def peaks(self, lanes: int, period: int) -> Ticks:
        """Each lane's greatest total within any period of this length."""
        return greatest(self.lane, self._recent(self.ends, period), lanes)

    def first_reaching(self, least: int, period: int) -> tuple[Ticks, Ticks]:
        """The lanes whose total within a period reaches `least`, and when each first does."""
        reached = np.flatnonzero(self._recent(self.ends, period) >= least)
        lanes, firsts = np.unique(self.lane[reached], return_index=True)
        low, high = self.starts[reached[firsts]], self.ends[reached[firsts]]
        while (low < high).any():  # within an interval the total never falls
            middle = low + (high - low) // 2
            enough = self._recent(middle, period) >= least
            low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
        return lanes, high & SPAN

    def _recent(self, points: Ticks, period: int) -> Ticks:
        return self.overlap(points - np.minimum(period, points & SPAN), points)


def on_lane(lane: Numbers, moment: Ticks | int) -> Ticks:
    if lane.max(initial=0) > MOST_LANES:
        raise QueryError(TOO_BROAD)
    return np.asarray(np.left_shift(lane, SPAN_BITS, dtype=np.int64) + moment)


def greatest(group: Numbers, values: Ticks, groups: int) -> Ticks:
    found = np.zeros(groups, np.int64)
    np.maximum.at(found, group, values)
    return found


def stable_order(keys: Ticks) -> Ticks:
    """Sorting each key with its row in one number is several times as quick as an argsort. `keys` is used up."""
    bits = len(keys).bit_length()
    keys <<= bits
    keys += np.arange(len(keys))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def ranges(firsts: Numbers, counts: Numbers) -> Ticks:
    """The numbers from each first, as many as its count, one range after another."""
    numbers = np.repeat(firsts - np.cumsum(counts) + counts, counts)
    numbers += np.arange(len(numbers))
    return numbers


def trim_overlaps(starts: Ticks, ends: Ticks) -> tuple[Ticks, Ticks]:
    """Cut from each interval what earlier ones cover, which may leave it empty. They must be sorted by start."""
    ends = np.maximum.accumulate(ends)
    return np.maximum(starts, np.r_[starts[:1], ends[:-1]]), ends
