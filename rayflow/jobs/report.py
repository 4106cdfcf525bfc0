"""What a run tells its caller, on the way and at the end."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa

from rayflow.footage.recording import NEEDS_ATTENTION

SOME_LEFT_OUT = 3  # the exit status of a run that finished, but not with every recording whole


@dataclass(frozen=True)
class Progress:
    """Counts only the footage that this run has to decode."""

    done_seconds: float = 0.0
    total_seconds: float = 0.0
    speed: float | None = None  # times real time, since the first samples were described

    @property
    def seconds_left(self) -> float | None:
        return (self.total_seconds - self.done_seconds) / self.speed if self.speed else None


@dataclass(frozen=True)
class Summary:
    recordings: pa.Table  # a row for each file that this run found
    reassigned: dict[str, str]  # for each file that has moved to another person's folder, whose it was
    unseen_rooms: list[str]  # of the survey, with no usable view of their own
    unmatched: list[str]  # what the site file or the roster names, but the footage lacks
    forbidden: int  # files that were left out because they were erased, or are past the retention period
    progress: Progress
    elapsed_seconds: float

    @property
    def complete(self) -> bool:
        """Whether no recording is partial, held or failed, and every surveyed room is on the map."""
        return not self.unseen_rooms and not set(self.recordings["status"].to_pylist()) & set(NEEDS_ATTENTION)


class Meter:
    def __init__(self, on_progress: Callable[[Progress], None]) -> None:
        self.progress = Progress()
        self._on_progress = on_progress
        self._left: dict[str, float] = {}
        self._first: tuple[float, float] | None = None  # when the first samples came, and how many seconds they were

    def expect(self, seconds: Mapping[str, float]) -> None:
        self._left = dict(seconds)
        self.progress = Progress(total_seconds=sum(seconds.values()))
        self._on_progress(self.progress)

    def advance(self, fingerprint: str, seconds: float) -> None:
        seconds = min(seconds, self._left[fingerprint])
        self._left[fingerprint] -= seconds
        now, done = time.monotonic(), min(self.progress.done_seconds + seconds, self.progress.total_seconds)
        self._first = self._first or (now, done)
        elapsed = now - self._first[0]
        self.progress = replace(
            self.progress, done_seconds=done, speed=(done - self._first[1]) / elapsed if elapsed > 1 else None
        )
        self._on_progress(self.progress)

    def finish(self, fingerprint: str) -> None:
        self.advance(fingerprint, self._left[fingerprint])
