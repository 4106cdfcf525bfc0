"""What is known about one file of the footage folder, or one series of photos."""

import math
import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    PARTIAL = "partial"  # in the map, but part of it can't be decoded
    HELD = "held"  # its time can't be trusted
    FAILED = "failed"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"


IN_THE_MAP = (Status.OK, Status.PARTIAL)
NEEDS_ATTENTION = (Status.PARTIAL, Status.HELD, Status.FAILED)


class Photo(NamedTuple):
    file: str
    content: str
    offset: float


class Reel(NamedTuple):
    """How to decode a recording. Offsets are in seconds of real time."""

    file: str  # as the disk spells it
    content: str = ""  # the file's own fingerprint
    step: float = 1.0  # between samples
    sequential: bool = False  # it can only be read from its start, and its length is not known until then
    cut_short: bool = False  # its header promises more than the file has
    photos: tuple[Photo, ...] = ()
    start: float = 0.0  # of the part to decode
    end: float = math.inf


@dataclass(frozen=True)
class Recording:
    path: str  # relative to the footage folder
    person: str | None
    status: Status = Status.OK
    start: datetime | None = None
    seconds: float | None = None  # of real time
    clock: str | None = None  # where `start` came from
    clock_uncertainty: float | None = None  # in seconds
    clock_offset: float | None = None  # the site file's, that `start` includes. None where none applies.
    reason: str | None = None
    fingerprint: str | None = None  # the content's; after an @, what else its samples depend on
    opening: str | None = None  # a hash of the first picture, which survives a change of container or tags
    speed: float = 1.0  # real seconds in each of the file's
    files: int = 1
    worn_from: datetime | None = None  # by a roster, where the person had the camera for only part of it
    worn_until: datetime | None = None
    still_seconds: float | None = None  # for which the camera seems to have been put down
    reel: Reel = field(default=Reel(""), compare=False)  # if this run found it; not stored

    @property
    def content(self) -> str | None:
        return self.fingerprint and self.fingerprint.partition("@")[0]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def seconds_to_decode(self) -> float:
        return min(self.seconds or 0, self.reel.end) - self.reel.start

    def like(self, other: "Recording") -> "Recording":
        """This file, with what decoding showed of another with the same content."""
        return replace(
            self, status=other.status, reason=other.reason, seconds=other.seconds, still_seconds=other.still_seconds
        )

    def marked(self, status: Status, reason: str) -> "Recording":
        return replace(self, status=status, reason=reason)


def shown(file: str) -> str:
    """A disk's name for a file may be in no encoding at all."""
    return os.fsencode(file).decode(errors="backslashreplace")
