"""Work out when a recording started."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from av.container import InputContainer

EARLIEST = datetime(2000, 1, 2, tzinfo=UTC)  # unset clocks count from 1904, 1970, 1980 or 2000
FUTURE_SLACK = timedelta(days=1)


class Clock(NamedTuple):
    start: datetime
    source: str
    uncertainty: float  # in seconds


class UntrustedClockError(Exception):
    """The message is the reason to hold the recording."""


def read_clock(container: InputContainer) -> Clock:
    tag = container.metadata.get("creation_time")
    if not tag:
        raise UntrustedClockError("it has no creation time")
    try:
        start = datetime.fromisoformat(tag)
    except ValueError:
        raise UntrustedClockError(f"its creation time, {tag!r}, is not a time") from None
    if start.tzinfo is None:
        raise UntrustedClockError(f"its creation time, {tag}, is in no time zone")
    if start < EARLIEST:
        raise UntrustedClockError(f"its creation time is {start:%Y-%m-%d}: the camera's clock was not set")
    if start > datetime.now(UTC) + FUTURE_SLACK:
        raise UntrustedClockError(f"its creation time, {start:%Y-%m-%d}, is in the future")
    start -= timedelta(microseconds=start.microsecond % 1000)  # the store keeps milliseconds
    return Clock(start.astimezone(UTC), "container", 1)
