"""Moments as users type them, and as rayflow keeps them: in milliseconds since 1970."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rayflow.errors import QueryError

EPOCH, MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
YEARS = range(1971, 2200)
LAST = (datetime(YEARS.stop, 1, 1, tzinfo=UTC) - EPOCH) // MILLISECOND
EXAMPLE = "2026-03-02T09:00:00+01:00"


def ticks(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def to_millisecond(moment: datetime) -> datetime:
    """In UTC, as the store keeps it."""
    return EPOCH + ticks(moment) * MILLISECOND


def written(moment: int, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(moment / 1000, zone or UTC).isoformat(
        "T", "milliseconds" if moment % 1000 else "seconds"
    )


def zone_called(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise QueryError(f"There is no time zone called {name!r}. Give one like Europe/Madrid.") from None


def localised(moment: datetime, zone: tzinfo | None) -> datetime:
    """Raises a ValueError whose text goes on from the time as it was typed."""
    if moment.year not in YEARS:
        raise ValueError("has an unlikely year.")
    if moment.tzinfo:
        return moment
    if not zone:
        raise ValueError(
            f"could be in any time zone. Write it like {EXAMPLE}, or set the site's: "
            "`rayflow settings --timezone ZONE`."
        )
    first, second = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.timestamp() < second.timestamp():
        raise ValueError(
            f"came twice in {zone}, as the clocks went back. Write {first.isoformat()} or {second.isoformat()}."
        )
    if first.timestamp() > second.timestamp():
        raise ValueError(f"never came in {zone}, as the clocks went forward.")
    return first


def read_time(text: str, zone: tzinfo | None) -> datetime:
    """ISO 8601. A time with no offset is in the site's zone, and a date alone is its first moment."""
    try:
        if not re.fullmatch(r"\d{4}-?\d\d-?\d\d([Tt ].+)?", text.strip()):  # Python takes any character for the T
            raise ValueError
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise QueryError(f"{text!r} is not an ISO 8601 time, such as {EXAMPLE}. In a URL, write + as %2B.") from None
    try:
        if zone and is_date(text) and moment.year in YEARS:  # some zones change their clocks at midnight
            return moment.replace(tzinfo=zone)
        return localised(moment, zone)
    except ValueError as error:
        raise QueryError(f"{text} {error}") from None


def is_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-?\d\d-?\d\d", text.strip()))
