"""What the store may no longer hold: the data of erased people, and all that is past the retention period."""

import hashlib
from datetime import UTC, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.names import fold
from rayflow.store.changes import Erase, Log, SetRetention
from rayflow.store.store import Store

NEVER = datetime.fromtimestamp(0, UTC)


class Trace(NamedTuple):
    """As much of a recording as decides whether it may be kept, with no name."""

    fingerprint: str | None
    owner: str  # an opaque id
    start: float | None  # in seconds since 1970
    seconds: float


class Policy:
    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._erased = {change.person: entry.time for entry, change in log.standing(Erase)}
        self._footage = {each for _, change in log.standing(Erase) for each in change.footage}
        periods = list(log.standing(SetRetention))
        ends = [*(entry.time for entry, _ in periods[1:]), datetime.now(UTC)]
        # What has expired stays out, even if the period is made longer.
        cutoffs = (
            datetime.combine(end, time(), UTC) - timedelta(it.days)
            for (_, it), end in zip(periods, ends, strict=False)
            if it.days
        )
        self.cutoff = max([NEVER, *cutoffs])
        terms = repr((sorted(self._erased.items()), self.cutoff))
        self.signature = hashlib.sha256(terms.encode()).hexdigest() if self._erased or self.cutoff > NEVER else ""

    @classmethod
    def read(cls, store: Store) -> "Policy":
        return cls(store, Log.read(store))

    def erased_at(self, person: str) -> datetime:
        """What begins later may be kept: it is new, or someone else's who has the same name."""
        return self._erased.get(self._store.opaque(fold(person)), NEVER)

    def trace(self, recording: dict[str, Any]) -> Trace:
        owner = self._store.opaque(
            fold(recording["person"] or recording["path"].partition("/")[0])
        )  # hidden files have a folder but no person
        start = recording["start"].timestamp() if recording["start"] else None
        return Trace(recording["fingerprint"], owner, start, recording["seconds"] or 0)

    def keeps(self, trace: Trace) -> bool:
        whole = trace.fingerprint and "@part" not in trace.fingerprint and trace.fingerprint.partition("@")[0]
        if any(each and self._store.opaque(each) in self._footage for each in (trace.fingerprint, whole)):
            return False
        if trace.start is None:
            return trace.owner not in self._erased
        erased = self._erased.get(trace.owner, NEVER)
        return trace.start >= erased.timestamp() and trace.start + trace.seconds > self.cutoff.timestamp()

    def keeps_recording(self, recording: dict[str, Any]) -> bool:
        return self.keeps(self.trace(recording))

    def keeps_stays(self, stays: pa.Table, written: datetime) -> NDArray[np.bool_]:
        """For each row of person, start and end. An erasure takes all that was written before it, even plans."""
        people = stays["person"].combine_chunks().dictionary_encode()
        erased = [self.erased_at(person) for person in people.dictionary.to_pylist()]
        since = np.array([np.inf if each > written else each.timestamp() * 1000 for each in erased], float)
        start, end = (stays[edge].cast(pa.int64()).to_numpy() for edge in ("start", "end"))
        return np.asarray((start >= since[people.indices.to_numpy()]) & (end > self.cutoff.timestamp() * 1000))
