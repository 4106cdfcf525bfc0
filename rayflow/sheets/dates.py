"""Read a sheet's dates and times, however they are spelt. One that could mean two things is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow import times
from rayflow.errors import SheetError
from rayflow.sheets.cells import Sheet

Order = Literal["dmy", "mdy", "ymd"]
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
CLOCK = re.compile(
    r"(?P<day>.+?)(?:,? at |[ ,t]+| - )"
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?P<part>[.,]\d+)?)?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:(?P<utc>z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?|(?P<zone>[a-z]{3,5}))"
)
DOTTED = re.compile(r"\D*\d\d?\. ?\d\d?\. ?\d{4}(?!.*[ap]\.? ?m)")
COMPACT = re.compile(r"(\d{8})t?(\d{4}(?:\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)")  # as HL7 has it
SERIAL = re.compile(r"[3-7]\d{4}([.,]\d+)?")  # a spreadsheet's own count of days
SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")


def read_times(
    sheet: Sheet, columns: Sequence[str], zone: tzinfo | None, order: Order | None
) -> list[NDArray[np.int64]]:
    """In milliseconds since 1970. Where no order is given, the dates that can be read in only one decide for all."""
    texts = pa.chunked_array([chunk for name in columns for chunk in sheet.cells[name].chunks], pa.string())
    with suppress(pa.ArrowInvalid):
        if zone and not pc.any(pc.match_substring_regex(texts[:1], r"(Z|[+-]\d\d:?\d\d)$")).as_py():
            iso = pc.assume_timezone(texts.cast(pa.timestamp("us")), str(zone))
        else:
            iso = texts.cast(pa.timestamp("us", "UTC"))
        found = iso.cast(pa.int64()).to_numpy() // 1000
        if pc.min(pc.binary_length(texts)).as_py() >= 16 and found.min() > 366 * times.DAY and found.max() < times.LAST:
            return np.split(found, len(columns))

    coded = texts.dictionary_encode().combine_chunks()
    spellings, index = coded.dictionary.to_pylist(), coded.indices.to_numpy()

    def fault(spelling: int, text: str) -> SheetError:
        column, row = divmod(int(np.argmax(index == spelling)), len(sheet.cells))
        return SheetError(f"{sheet.where(row)}: the {columns[column]} {spellings[spelling]!r} {text}")

    plain = [" ".join(text.casefold().split()) for text in spellings]
    serials = {n: match[1] for n, text in enumerate(plain) if (match := SERIAL.fullmatch(text))}
    if serials and not any(serials.values()):  # otherwise a whole number is a midnight
        raise fault(min(serials), "has no time of day.")
    days = {match["day"]: n for n, text in enumerate(plain) if (match := CLOCK.fullmatch(text))}
    orders: list[Order] = [order] if order else list(get_args(Order))
    for day, spelling in days.items():
        if readings := _readings(day):
            if not (fitting := [each for each in orders if each in readings]):
                raise fault(spelling, f"doesn't fit the order of the other dates, {' or '.join(orders)}.")
            orders = fitting
    if "dmy" in orders and all(
        DOTTED.match(plain[n]) for day, n in days.items() if len(set(_readings(day).values())) > 1
    ):
        orders = ["dmy"]  # those who write dots put the day first
    for day, spelling in days.items():
        if len(meanings := sorted({_readings(day)[each] for each in orders if _readings(day)})) > 1:
            choice = " or ".join(f"{each.day} {MONTHS[each.month - 1].title()} {each.year}" for each in meanings)
            raise fault(
                spelling,
                f"is ambiguous: {choice}. "
                f"Give the order as --dates, or for a roster as `dates` in the site file: {' or '.join(orders)}.",
            )

    found = np.empty(len(plain), np.int64)
    for spelling, text in enumerate(plain):
        try:
            found[spelling] = times.ticks(times.localised(_moment(text, orders[0], zone), zone))
        except ValueError as error:
            raise fault(spelling, str(error)) from None
    return np.split(found[index], len(columns))


def _moment(text: str, order: Order, zone: tzinfo | None) -> datetime:
    if re.fullmatch(r"1\d{9}(\.\d+|\d{3})?", text):  # Unix time
        return datetime.fromtimestamp(float(text) / (1000 if len(text) == 13 and text.isdigit() else 1), UTC)
    if SERIAL.fullmatch(text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if _readings(text):
        raise ValueError("has no time of day.")
    with suppress(ValueError, OverflowError):
        if compact := COMPACT.fullmatch(text):
            return datetime.fromisoformat("T".join(compact.groups()).upper())
        if not ((match := CLOCK.fullmatch(text)) and (readings := _readings(match["day"]))):
            raise ValueError
        hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
        if match["half"]:
            hour = range(1, 13).index(hour) + 1
            hour = hour % 12 + 12 * (match["half"] == "p")
        days, hour = (1, 0) if (hour, minute, second) == (24, 0, 0) else (0, hour)
        offset = match["offset"] or ("Z" if match["utc"] else "")
        clock = time.fromisoformat(f"{hour:02}:{minute:02}:{second:02}{match['part'] or ''}{offset}")
        moment = datetime.combine(readings[order] + timedelta(days), clock)
        if not match["zone"]:
            return moment
        for fold in (0, 1):  # abbreviations are shared between zones, so only the site's own are understood
            if str((local := moment.replace(tzinfo=zone, fold=fold)).tzname()).casefold() == match["zone"]:
                return local
    raise ValueError(f"is not a time that rayflow can read. Write it like {times.EXAMPLE}.")


@cache
def _readings(day: str) -> dict[Order, date]:
    """The date under each order that fits. One that leaves no doubt has the same under all."""
    day = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", "", day)
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", day))
    if len(parts) != 3:
        return {}
    orders: Sequence[Order] = get_args(Order)
    if len(parts[0]) == 4 and parts[0].isdigit():
        orders = ["ymd"]
    elif not parts[0].isdigit():
        orders = ["mdy"]
    elif not parts[1].isdigit():
        orders = ["dmy"]
    found = {}
    for order in orders:
        fields = dict(zip(order, parts, strict=True))
        named = [n for n, month in enumerate(MONTHS, 1) if len(fields["m"]) >= 3 and month.startswith(fields["m"])]
        with suppress(ValueError, OverflowError):
            if len(fields["y"]) in (2, 4):
                year = int(fields["y"]) + 2000 * (len(fields["y"]) == 2)
                found[order] = date(year, named[0] if named else int(fields["m"]), int(fields["d"]))
    if len(orders) == 1 and found:
        return dict.fromkeys(get_args(Order), found[orders[0]])
    return found
