"""Work out when a recording started, from the most trusted source that it has, checked against the others."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from statistics import median
from typing import NamedTuple

from rayflow import times
from rayflow.footage.header import Header
from rayflow.footage.site import Camera

AGREEMENT_SECONDS = 120  # within which two sources are taken for one time
ZONE_STEP_SECONDS, FARTHEST_ZONE_SECONDS = 900, 14 * 3600
FIRST_YEAR = 2000  # unset clocks count from 1904, 1970 or 1980, or else from New Year
FUTURE_SLACK = timedelta(hours=1)
ZONED_TAGS = ("com.apple.quicktime.creationdate", "date", "creation_time")
NAMED = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.]?(?P<month>[01]\d)[-_.]?(?P<day>[0-3]\d)(?:[-_ T]|[-_ ]at[-_ ])?"
    r"(?P<hour>[0-2]\d|\d(?=[.:]))[-_.:h]?(?P<minute>[0-5]\d)(?:[-_.:m]?(?P<second>[0-5]\d)\d{0,4}|(?!\d))(?!\d)"
    r"(?:\s?(?P<half>[AP])M\b|(?P<utc>Z|[-_ ]?UTC)(?![a-z])|(?P<offset>\+[01]\d[0-5]\d)(?!\d))?",
)
GIVE_START = "Give its `start` in a site file"
GIVE_POLICY = f"{GIVE_START}, or as its camera's `clock` which to go by"
SENT = re.compile(r"(WhatsApp|signal|Telegram)[-_ ]", re.IGNORECASE)  # names that have the time of sending


class Clock(NamedTuple):
    start: datetime  # with no zone if it is local time
    source: str
    uncertainty: float  # in seconds
    offset: float | None = None  # the camera's, that has been added


class UntrustedClockError(Exception):
    """The message is the reason to hold the recording, and says what to supply."""


class ResetClockError(UntrustedClockError):
    def __init__(self, moment: datetime) -> None:
        super().__init__(
            f"its time is {moment:%Y-%m-%d %H:%M}, so the camera's clock was reset or never set. {GIVE_START}"
        )
        self.moment = moment.replace(tzinfo=UTC)


def read_clock(header: Header, name: str, seconds: float, camera: Camera, zone: tzinfo | None) -> Clock:
    """`seconds` is the recording's length in real time."""
    if header.fixes:  # the first is often a second or two old
        first, speed = header.fixes[0].time, seconds / (header.seconds or 1)
        lead = median((fix.time - first).total_seconds() - fix.offset * speed for fix in header.fixes)
        return checked(Clock(first + timedelta(seconds=lead), "gps", 2))
    named, tag = clock_in_name(name), _tag(header, "creation_time")
    if camera.clock == "auto" and SENT.match(name):
        raise UntrustedClockError(f"it came through a messenger, which gives it the time of sending. {GIVE_START}")
    if camera.clock == "auto":
        clock = _by_make(header, tag, named, seconds, camera, zone)
    elif told := named if camera.clock == "name" else tag and Clock(tag, "container", 1):
        start = _as_meant(told.start, camera)
        at_end = camera.marks == "end" or (not camera.marks and camera.clock != "name" and header.is_android)
        clock = told._replace(start=start - timedelta(seconds=seconds * at_end))
    else:
        raise UntrustedClockError(f"it has no time in its {'name' if camera.clock == 'name' else 'tags'}. {GIVE_START}")
    return _by_camera(clock, camera, zone)


def photo_clock(tagged: Clock | None, name: str, camera: Camera, zone: tzinfo | None) -> Clock | None:
    named = clock_in_name(name)
    if not (clock := named if camera.clock == "name" else tagged or named):
        return None
    if camera.clock == "auto":
        clock = _with_name([clock], named, [clock.start.tzinfo or zone, zone])
    return _by_camera(clock._replace(start=_as_meant(clock.start, camera)), camera, zone)


def _as_meant(moment: datetime, camera: Camera) -> datetime:
    return moment.replace(tzinfo={"local": None, "utc": moment.tzinfo or UTC}.get(camera.clock, moment.tzinfo))


def _by_camera(clock: Clock, camera: Camera, zone: tzinfo | None) -> Clock:
    """A time that a camera's own clock gave, corrected by what the user knows of that."""
    start = clock.start + timedelta(seconds=camera.offset_seconds)
    _check_set(start)
    if not (start.tzinfo or zone):
        raise UntrustedClockError(
            f"its time, {start:%Y-%m-%d %H:%M:%S}, is local and in no known zone. Give --timezone"
        )
    try:
        start = times.localised(start, zone)
    except ValueError as error:
        raise UntrustedClockError(
            f"its time, {start:%Y-%m-%d %H:%M:%S}, {str(error).rstrip('.')}. {GIVE_START}"
        ) from None
    return checked(
        Clock(start, clock.source, max(clock.uncertainty, camera.uncertainty_seconds), camera.offset_seconds)
    )


def checked(clock: Clock) -> Clock:
    if clock.start > datetime.now(UTC) + FUTURE_SLACK:
        raise UntrustedClockError(f"its time, {clock.start:%Y-%m-%d %H:%M %Z}, is in the future. {GIVE_START}")
    return clock._replace(start=times.to_millisecond(clock.start))


def clock_in_name(name: str) -> Clock | None:
    if match := NAMED.search(name):
        with suppress(ValueError):
            hour = int(match["hour"]) % 12 + 12 * (match["half"] == "P") if match["half"] else int(match["hour"])
            zone = "Z" if match["utc"] or name.startswith("PXL_") else match["offset"] or ""  # Pixels name files in UTC
            text = (
                f"{match['year']}-{match['month']}-{match['day']}T{hour:02}:{match['minute']}:{match['second'] or '00'}"
            )
            return Clock(datetime.fromisoformat(text + zone), "name", 1 if match["second"] else 60)
    return None


def _by_make(
    header: Header, tag: datetime | None, named: Clock | None, seconds: float, camera: Camera, zone: tzinfo | None
) -> Clock:
    if zoned := next(filter(None, (_tag(header, name, zoned=True) for name in ZONED_TAGS)), None):
        # The container's own tag may be the time of an export, or local, but not from before the filming.
        is_earlier = tag and tag.tzinfo and (zoned - tag).total_seconds() > AGREEMENT_SECONDS
        if tag and is_earlier and _gap(tag.replace(tzinfo=None), zoned, zoned.tzinfo) > AGREEMENT_SECONDS:
            raise _disagreement("its tags", zoned, tag)
        return _with_name([Clock(zoned, "offset tag", 1)], named, [zoned.tzinfo, zone, UTC])
    if not tag:
        if not named:
            raise UntrustedClockError(f"it has no time in its tags or its name. {GIVE_START}")
        return named._replace(start=named.start - timedelta(seconds=seconds * (camera.marks == "end")))
    for written in (tag, tag.astimezone(zone or UTC) if header.is_android and tag.tzinfo else tag):
        _check_set(written + timedelta(seconds=camera.offset_seconds))
    if clock := _by_timecode(header, tag, zone):
        return _with_name([clock], named, [zone])
    if header.is_gopro or not tag.tzinfo:
        return _with_name([Clock(tag.replace(tzinfo=None), "container", 1)], named, [zone])
    marks = {"start": Clock(tag, "container", 1), "end": Clock(tag - timedelta(seconds=seconds), "container", 2)}
    order = [camera.marks] if camera.marks else ["end", "start"] if header.is_android else ["start", "end"]
    if header.sequential and order[0] == "end":
        raise UntrustedClockError(f"its tag is its end, and its length is not known until it is decoded. {GIVE_START}")
    if header.is_android:
        return _with_name([marks[each] for each in order], named, [zone, UTC])
    # Many cameras know no zone, and write local time as if it were UTC.
    matters = not zone or tag.astimezone(zone).utcoffset()
    local_name = named.start if named and not named.start.tzinfo else None
    if (
        matters
        and local_name
        and min(_gap(each.start, local_name, UTC) for each in marks.values()) <= AGREEMENT_SECONDS
    ):
        advice = "Set its camera's `clock` to `local` or `utc` in a site file" if zone else "Give --timezone"
        raise UntrustedClockError(
            f"its name and its tag both say {local_name:%H:%M}, which may be local or UTC. {advice}"
        )
    return _with_name([marks[each] for each in order], named, [zone])


def _by_timecode(header: Header, tag: datetime, zone: tzinfo | None) -> Clock | None:
    """A timecode that runs with the day is local time, and shows how the tag is meant. Others count from anywhere."""
    if not any(header.timecodes):
        return None
    wall = tag.replace(tzinfo=None)
    local = tag.astimezone(zone).replace(tzinfo=None) if zone and tag.tzinfo else wall
    for base, start in (local, tag if zone and tag.tzinfo else wall), (wall, wall):
        since_midnight = (base - datetime.combine(base, time())).total_seconds()
        lead = min(((each - since_midnight + 43_200) % 86_400 - 43_200 for each in header.timecodes), key=abs)
        if abs(lead) <= AGREEMENT_SECONDS:
            return Clock(start + timedelta(seconds=lead), "timecode", max(1, round(abs(lead))))
    if not header.is_gopro:
        return None
    clock = (datetime.combine(wall, time()) + timedelta(seconds=header.timecodes[0])).time()
    advice = GIVE_POLICY if zone else "If that is a time zone's doing, give --timezone"
    raise UntrustedClockError(f"its timecode says {clock:%H:%M}, and its tag {wall:%H:%M}. {advice}")


def _with_name(readings: list[Clock], named: Clock | None, zones: list[tzinfo | None]) -> Clock:
    """The first reading, unless the file's name speaks for another. A zone of None is any."""
    if not named:
        return readings[0]
    gaps = [min(_gap(each.start, named.start, zone) for zone in zones) for each in readings]
    gap, clock = next(pair for pair in zip(gaps, readings, strict=True) if pair[0] <= min(gaps) + named.uncertainty + 1)
    if gap > AGREEMENT_SECONDS:
        shown = clock.start.astimezone(zones[0]) if zones[0] and clock.start.tzinfo else clock.start
        raise _disagreement("its tag and its name", shown, named.start)
    return clock._replace(uncertainty=max(clock.uncertainty, round(gap) if gap > named.uncertainty else 0))


def _gap(moment: datetime, named: datetime, zone: tzinfo | None) -> float:
    if moment.tzinfo and named.tzinfo:
        return abs(moment - named).total_seconds()
    one, other = (
        each.astimezone(zone or UTC).replace(tzinfo=None) if each.tzinfo else each for each in (moment, named)
    )
    gap = abs(one - other).total_seconds()
    if zone or not (moment.tzinfo or named.tzinfo) or gap > FARTHEST_ZONE_SECONDS + AGREEMENT_SECONDS:
        return gap
    return min(gap % ZONE_STEP_SECONDS, -gap % ZONE_STEP_SECONDS)


def _tag(header: Header, name: str, *, zoned: bool = False) -> datetime | None:
    """If `zoned`, only one with a local offset. A bare Z says nothing, since cameras write it on local time too."""
    text = header.tags.get(name, "")
    if not re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    is_zoned = moment.tzinfo and (moment.utcoffset() or name != "creation_time")
    return moment if 1 < moment.year < 9000 and (is_zoned or not zoned) else None


def _check_set(moment: datetime) -> None:
    new_year = (moment.month, moment.day, moment.hour) == (1, 1, 0) and moment.year < datetime.now(UTC).year
    if moment.year < FIRST_YEAR or new_year:
        raise ResetClockError(moment)


def _disagreement(sources: str, one: datetime, other: datetime) -> UntrustedClockError:
    shown = (each.isoformat(" ", "minutes") for each in (one, other))
    return UntrustedClockError(f"{sources} disagree: {' and '.join(shown)}. {GIVE_POLICY}")
