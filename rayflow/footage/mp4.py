"""Read the header of an MP4 or QuickTime file.

FFmpeg would read all its sample tables, which take a megabyte an hour, and a whole frame. This steps over them.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any, BinaryIO

from rayflow.errors import FootageError
from rayflow.footage import gps
from rayflow.footage.header import OPENING_BYTES, Header

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
EPOCH = datetime(1904, 1, 1, tzinfo=UTC)
MOST_CHILDREN = 200
FIRST_SAMPLES = 5
MOST_TELEMETRY_BYTES = 16 << 10  # of a sample
MOST_TEXT_BYTES = 200
USER_DATA = {b"\xa9day": "date", b"\xa9mak": "make", b"FIRM": "firmware"}  # by FFmpeg's names for them


@dataclass
class _Box:
    file: BinaryIO
    kind: bytes
    start: int  # of its content
    end: int

    def read(self, count: int, skip: int = 0) -> bytes:
        self.file.seek(self.start + skip)
        return self.file.read(max(0, min(count, self.end - self.start - skip)))

    def fields(self, layout: str, skip: int = 0) -> tuple[Any, ...]:
        return struct.unpack(f">{layout}", self.read(struct.calcsize(f">{layout}"), skip))

    def versioned(self, narrow: str, wide: str) -> tuple[Any, ...]:
        return self.fields(wide if self.read(1) == b"\1" else narrow, 4)

    def rows(self, layout: str, skip: int = 4) -> list[tuple[Any, ...]]:
        """The first of a table, which starts with their number."""
        count = min(self.fields("I", skip)[0], FIRST_SAMPLES)
        return list(struct.iter_unpack(f">{layout}", self.read(count * struct.calcsize(f">{layout}"), skip + 4)))

    def children(self, skip: int = 0) -> Iterator["_Box"]:
        at = skip
        for _ in range(MOST_CHILDREN):
            if self.start + at + 8 > self.end:
                return
            size, kind = self.fields("I4s", at)
            head = 16 if size == 1 else 8
            size = self.fields("Q", at + 8)[0] if size == 1 else size or self.end - self.start - at
            if size < head:
                return
            yield _Box(self.file, kind, self.start + at + head, self.start + at + size)
            at += size

    def find(self, *path: bytes) -> "_Box | None":
        child = self._by_kind.get(path[0])
        return child.find(*path[1:]) if child and path[1:] else child

    @cached_property
    def _by_kind(self) -> dict[bytes, "_Box"]:
        found: dict[bytes, _Box] = {}
        for child in self.children():
            found.setdefault(child.kind, child)
            if found.keys() >= {b"moov", b"mdat"}:  # fragments may follow by the thousand
                break
        return found

    def __truediv__(self, kind: bytes) -> "_Box":
        if child := self.find(kind):
            return child
        raise struct.error(f"no {kind!r}")


class _Track:
    def __init__(self, box: _Box) -> None:
        self._box, self._media = box, box / b"mdia"
        self.kind, self.handler = (
            (self._media / b"hdlr").fields("4s", 8)[0],
            _text((self._media / b"hdlr").read(64, 24)),
        )
        if self.kind != b"soun":
            self._tables = self._media / b"minf" / b"stbl"
            self.description = next((self._tables / b"stsd").children(8))
            self._scale, self._length = (self._media / b"mdhd").versioned("8xII", "16xIQ")

    def size(self) -> tuple[int, int]:
        width, height = self.description.fields("HH", 24)
        return width, height

    @cached_property
    def frames(self) -> int:
        return int((self._tables / b"stsz").fields("I", 8)[0])

    def frame_rate(self) -> float:
        return float(self.frames * self._scale / self._length)

    def seconds(self, movie_scale: int) -> float:
        """As its edit list shows it."""
        if edits := self._box.find(b"edts", b"elst"):
            count = edits.fields("I", 4)[0]
            shown = sum(length for length, at in edits.rows("Qq4x" if edits.read(1) == b"\1" else "Ii4x") if at >= 0)
            if shown and count <= FIRST_SAMPLES:
                return float(shown / movie_scale)
        return float(self._length / self._scale)

    def samples(self, most_bytes: int) -> Iterator[tuple[float, bytes]]:
        """The first few, each with its offset in seconds."""
        tables = self._tables
        chunks = wide.rows("Q") if (wide := tables.find(b"co64")) else (tables / b"stco").rows("I")
        runs, same = (tables / b"stsc").rows("II4x"), (tables / b"stsz").fields("I", 4)[0]
        sizes = iter([(same,)] * FIRST_SAMPLES if same else (tables / b"stsz").rows("I", 8))
        steps, time = chain.from_iterable(repeat(step, count) for count, step in (tables / b"stts").rows("II")), 0
        for number, (position,) in enumerate(chunks, 1):
            count = [count for first, count in runs if first <= number][-1]
            for (size,), step in zip(islice(sizes, count), steps, strict=False):
                tables.file.seek(position)
                yield time / self._scale, tables.file.read(min(size, most_bytes))
                position, time = position + size, time + step

    def timecodes(self) -> tuple[float, ...]:
        """In seconds since midnight. At 29.97 frames a second, cameras differ in whether a frame is a thirtieth."""
        scale, length, per_second = self.description.fields("IIB", 16)
        frame = int.from_bytes(next(self.samples(4))[1])
        return frame * length / scale, frame / per_second


def read_header(file: BinaryIO) -> Header | None:
    """None for another format, or a file that only FFmpeg may make sense of."""
    whole = _Box(file, b"", 0, file.seek(0, io.SEEK_END))
    if whole.read(4, 4) not in FIRST_BOXES:
        return None
    try:
        if not (movie := whole.find(b"moov")):
            raise FootageError("it was cut off before the camera wrote its index, or is not a video")
        return None if movie.find(b"mvex") else _header(movie, cut_short=(whole / b"mdat").end > whole.end)
    except (struct.error, ArithmeticError, IndexError, StopIteration, ValueError):
        return None


def _header(movie: _Box, cut_short: bool) -> Header:
    created, scale = (movie / b"mvhd").versioned("I4xI", "Q8xI")
    tracks = [_Track(box) for box in movie.children() if box.kind == b"trak"]
    if not (videos := [track for track in tracks if track.kind == b"vide"]):
        raise FootageError("it has no video stream")
    video = max(videos, key=lambda track: (track.frames > 1, track.size()[0] * track.size()[1]))
    tags = dict(_tags(movie))
    if created:  # some cameras count from 1970
        since = EPOCH if created >= 66 * 365 * 86_400 else datetime.fromtimestamp(0, UTC)
        tags.setdefault("creation_time", (since + timedelta(seconds=created)).isoformat())
    data = {track.description.kind: track for track in tracks if track.kind != b"soun"}
    return Header(
        seconds=video.seconds(scale),
        size=video.size(),
        frame_rate=video.frame_rate(),
        opening=next(video.samples(OPENING_BYTES))[1],
        tags=tags,
        handlers=[track.handler for track in tracks],
        has_sound=any(track.kind == b"soun" for track in tracks),
        timecodes=data[b"tmcd"].timecodes() if b"tmcd" in data else (),
        fixes=gps.fixes(data[b"gpmd"].samples(MOST_TELEMETRY_BYTES)) if b"gpmd" in data else [],
        cut_short=cut_short,
    )


def _tags(movie: _Box) -> Iterator[tuple[str, str]]:
    user = movie.find(b"udta")
    for box in chain(user.children() if user else (), movie.children()):
        if box.kind in USER_DATA:
            yield USER_DATA[box.kind], _text(box.read(MOST_TEXT_BYTES, 4 if box.kind[0] == 0xA9 else 0))
        elif box.kind == b"meta":
            parts = {part.kind: part for part in box.children(0 if box.read(4, 4) == b"hdlr" else 4)}
            listed = enumerate(parts[b"keys"].children(8) if b"keys" in parts else (), 1)
            keys = USER_DATA | {number.to_bytes(4): _text(key.read(MOST_TEXT_BYTES)) for number, key in listed}
            for item in parts[b"ilst"].children() if b"ilst" in parts else ():
                if item.kind in keys and (data := item.find(b"data")):
                    is_float = data.fields("I") == (23,)
                    yield (
                        keys[item.kind],
                        str(data.fields("f", 8)[0]) if is_float else _text(data.read(MOST_TEXT_BYTES, 8)),
                    )


def _text(content: bytes) -> str:
    return content.decode(errors="replace").strip("\0 ")
