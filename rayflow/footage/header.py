"""What a video's first few kilobytes say of it."""

from collections.abc import Sequence
from typing import NamedTuple

from rayflow.footage.gps import Fix

OPENING_BYTES = 4096


class Header(NamedTuple):
    seconds: float
    size: tuple[int, int]
    frame_rate: float
    opening: bytes  # the start of the first picture
    tags: dict[str, str]
    handlers: Sequence[str]  # the tracks' names, which tell the make
    has_sound: bool
    timecodes: Sequence[float] = ()  # the ways to read it, in seconds since midnight
    fixes: Sequence[Fix] = ()
    cut_short: bool = False
    sequential: bool = False  # it has no index, and its own clock may restart, so `seconds` is a guess

    @property
    def is_gopro(self) -> bool:
        return any("GoPro" in handler for handler in self.handlers)

    @property
    def is_android(self) -> bool:
        return "VideoHandle" in self.handlers or any(".android." in name for name in self.tags)
