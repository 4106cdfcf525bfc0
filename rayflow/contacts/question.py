"""A contact question, checked once for the command line, HTTP and Python alike."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

from rayflow.errors import QueryError

DEFAULT_LINGER_MINUTES = 60.0
MOST_LINGER_MINUTES = 366 * 24 * 60


@dataclass(frozen=True)
class Question:
    case: str
    start: datetime | None
    end: datetime | None
    linger_minutes: float

    @classmethod
    def of(cls, case: str, start: datetime | str | None, end: datetime | str | None, linger: float) -> "Question":
        question = cls(unicodedata.normalize("NFC", case), _moment(start), _moment(end), linger)
        if question.start and question.end and question.start >= question.end:
            raise QueryError(f"The period must start before it ends, but it runs from {start} to {end}.")
        if not 0 <= linger <= MOST_LINGER_MINUTES:
            raise QueryError(f"Linger must be from 0 to {MOST_LINGER_MINUTES} minutes (a year), not {linger:g}.")
        return question


def _moment(given: datetime | str | None) -> datetime | None:
    if given is None:
        return None
    example = "such as 2026-03-02T09:00:00+01:00 or 2026-03-02T08:00:00Z"
    try:
        moment = datetime.fromisoformat(given.strip()) if isinstance(given, str) else given
    except ValueError:
        raise QueryError(f"{given!r} is not an ISO 8601 time, {example}. In a URL, write + as %2B.") from None
    if moment.utcoffset() is None:
        raise QueryError(f"{given} could be in any time zone. Give a time with its offset, {example}.")
    return moment
