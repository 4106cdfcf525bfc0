"""Satellite time, from the telemetry that a GoPro writes beside its video (GPMF)."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

LEAST_FIX = 2  # without one, the time is the receiver's guess


class Fix(NamedTuple):
    offset: float  # in seconds into the file
    time: datetime


def fixes(samples: Iterable[tuple[float, bytes]]) -> list[Fix]:
    found = []
    for offset, sample in samples:
        with suppress(ValueError, OverflowError, struct.error, KeyError):
            if time := _time(dict(_items(sample))):
                found.append(Fix(offset, time))
    return found


def _time(items: dict[bytes, bytes]) -> datetime | None:
    if b"GPS9" in items:  # from the HERO11 on
        days, milliseconds, fix = struct.unpack_from(">20xii2xH", items[b"GPS9"])
        return (
            datetime(2000, 1, 1, tzinfo=UTC) + timedelta(days, milliseconds=milliseconds) if fix >= LEAST_FIX else None
        )
    if int.from_bytes(items[b"GPSF"]) < LEAST_FIX:
        return None
    return datetime.strptime(items[b"GPSU"].decode(), "%y%m%d%H%M%S.%f").replace(tzinfo=UTC)


def _items(sample: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Keys and values, at any depth. An item of type 0 holds others, which follow its own head."""
    at = 0
    while at + 8 <= len(sample):
        key, kind, size, count = struct.unpack_from(">4sBBH", sample, at)
        at += 8
        if kind:
            yield key, sample[at : at + size * count]
            at += -(-size * count // 4) * 4
