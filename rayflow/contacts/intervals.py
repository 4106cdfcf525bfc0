"""Sets of half-open intervals on a line of whole numbers."""

import numpy as np
from numpy.typing import NDArray

Ticks = NDArray[np.int64]
SPAN_BITS = 43  # milliseconds since 1970 fit in these until 2248, so higher bits can keep people or rooms apart


class Intervals:
    """The union of some intervals."""

    def __init__(self, starts: Ticks, ends: Ticks) -> None:
        order = np.argsort(starts)
        self._starts, self._ends = trim_overlaps(starts[order], ends[order])
        self._before = np.r_[0, np.cumsum(self._ends - self._starts)]
        self.length = int(self._before[-1])

    def overlap(self, starts: Ticks, ends: Ticks) -> Ticks:
        """How much of each of these intervals is in the set."""
        return self._below(ends) - self._below(starts)

    def _below(self, points: Ticks) -> Ticks:
        begun = np.searchsorted(self._starts, points, side="right")
        unfinished = np.maximum(np.r_[np.iinfo(np.int64).min // 2, self._ends][begun] - points, 0)
        return np.asarray(self._before[begun] - unfinished, np.int64)


class Presence:
    """Times in rooms. Each room gets its own stretch of one line, so that one pass over it serves all rooms."""

    def __init__(self, room: Ticks, start: Ticks, end: Ticks) -> None:
        self._line = Intervals((room << SPAN_BITS) + start, (room << SPAN_BITS) + end)

    def during(self, room: Ticks, start: Ticks, end: Ticks) -> Ticks:
        return self._line.overlap((room << SPAN_BITS) + start, (room << SPAN_BITS) + end)


def trim_overlaps(starts: Ticks, ends: Ticks) -> tuple[Ticks, Ticks]:
    """Cut from each interval what earlier ones cover, which may leave it empty. They must be sorted by start."""
    ends = np.maximum.accumulate(ends)
    return np.maximum(starts, np.r_[starts[:1], ends[:-1]]), ends
