"""Tell a time-lapse or slow motion from real time."""

import re
from contextlib import suppress

from rayflow.footage.clock import UntrustedClockError
from rayflow.footage.header import Header

LAPSE = re.compile(r"time[-_ ]?(lapse|warp)|hyper[-_ ]?lapse", re.IGNORECASE)
LEAST_LAPSE = 1.9  # below which a difference of rates is only a variable frame rate
SLOW_MOTION_RATE = 100  # frames a second


def read_speed(header: Header, name: str) -> float:
    """Real seconds in each of the file's."""
    with suppress(KeyError, ValueError, ZeroDivisionError):
        filmed = float(header.tags["com.android.capture.fps"])
        speed = header.frame_rate / filmed
        is_lapse = LEAST_LAPSE <= speed < 1e4 and not header.has_sound  # phones also double their rate in good light
        if is_lapse or (filmed >= SLOW_MOTION_RATE and 0 < speed <= 1 / LEAST_LAPSE):
            return round(speed, 3 if speed < 1 else 1)
    if sign := _sign_of_lapse(header, name):
        raise UntrustedClockError(
            f"it seems to be a time-lapse, since {sign}. Give its `speed` in a site file, or 1 if not"
        )
    return 1.0


def _sign_of_lapse(header: Header, name: str) -> str | None:
    if len(header.fixes) > 2:
        first, last = header.fixes[1], header.fixes[-1]
        real, shown = (last.time - first.time).total_seconds(), last.offset - first.offset
        return f"GPS time runs {real / shown:.0f} times as fast" if 0 < LEAST_LAPSE * shown <= real else None
    if LAPSE.search(name):
        return "its name says so"
    if any(map(LAPSE.search, header.tags.values())):
        return "a tag says so"
    if header.is_gopro and "firmware" in header.tags and not header.has_sound:
        return "a GoPro records no sound in that mode alone"
    return None
