"""When each person's whereabouts are known. The rest of their time is unknown, never "not exposed"."""

from typing import NamedTuple, Self

import numpy as np

from rayflow.contacts.intervals import SPAN, Flags, Intervals, Presence, Ticks, greatest, on_lane, ranges
from rayflow.contacts.stays import Stays


class Coverage(NamedTuple):
    """Arrays have an entry for each person."""

    known: Presence
    longest: Ticks  # of their unbroken known times
    unusable: Ticks  # how many of their recordings are partial, held or failed
    filmed: Flags
    off_map: Flags  # whether a sheet has them in a room that is not tied to the map

    @classmethod
    def of(cls, stays: Stays, *, unusable: Ticks, filmed: Flags, off_map: Flags) -> Self:
        known = Presence(stays.person, stays.start, stays.end)
        return cls(known, greatest(known.lane, known.ends - known.starts, len(filmed)), unusable, filmed, off_map)

    def lacking(self, period: Intervals, but: int) -> Flags:
        """Who else has unknown time in the period. Most are settled at a glance, and the rest by their first gap."""
        lacks = np.ones(len(self.longest), bool)
        people = np.flatnonzero(self.longest >= (period.ends - period.starts).max(initial=0))
        people, lacks[but : but + 1] = people[people != but], False
        at = np.zeros(len(people), np.int64)
        while len(period) and len(people):
            until = self.known.until(on_lane(people, period.starts[at])) & SPAN
            covered = until >= period.ends[at]
            people, at = people[covered], np.searchsorted(period.ends, until[covered], side="right")
            lacks[people[at == len(period)]] = False
            people, at = people[at < len(period)], at[at < len(period)]
        return lacks

    def unknown(self, period: Intervals) -> Ticks:
        if not len(period):
            return np.zeros(len(self.longest), np.int64)
        known, people = self.known, np.arange(len(self.longest))
        first = np.searchsorted(known.ends, on_lane(people, period.starts[0]), side="right")
        rows = ranges(first, np.searchsorted(known.starts, on_lane(people, period.ends[-1])) - first)
        overlap = period.overlap(known.starts[rows] & SPAN, known.ends[rows] & SPAN)
        return period.length - np.bincount(known.lane[rows], overlap, len(people)).astype(np.int64)
