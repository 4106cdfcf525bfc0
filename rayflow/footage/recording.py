"""What is known about one file of the footage folder."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    PARTIAL = "partial"  # in the map, but part of it can't be decoded
    HELD = "held"  # its time can't be trusted
    FAILED = "failed"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"


IN_THE_MAP = (Status.OK, Status.PARTIAL)
NEEDS_ATTENTION = (Status.PARTIAL, Status.HELD, Status.FAILED)


@dataclass(frozen=True)
class Recording:
    path: str  # relative to the footage folder
    person: str | None
    status: Status = Status.OK
    start: datetime | None = None
    seconds: float | None = None
    clock: str | None = None  # where `start` came from
    clock_uncertainty: float | None = None  # in seconds
    reason: str | None = None
    fingerprint: str | None = None
    opening: str | None = None  # a hash of the first picture, which survives a change of container or tags
    file: str = field(default="", compare=False)  # `path` as the disk spells it, if this run found it; not stored

    def like(self, other: "Recording") -> "Recording":
        """This file, with what decoding showed of another with the same content."""
        return replace(self, status=other.status, reason=other.reason, seconds=other.seconds)

    def marked(self, status: Status, reason: str) -> "Recording":
        return replace(self, status=status, reason=reason)
