"""Identify a file, and open it as a video."""

import hashlib
import io
import math
from contextlib import suppress
from typing import BinaryIO

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from rayflow.errors import FootageError
from rayflow.footage import mp4
from rayflow.footage.header import OPENING_BYTES, Header

FINGERPRINT_BYTES = 1 << 16  # read from each of a file's start, middle and end
PROBE_BYTES = 2 << 20  # that FFmpeg may read of a file, to learn what it is
MOST_PIXELS, MOST_SIDE_PIXELS = 8192 * 8192, 16_384
SEQUENTIAL_FORMATS = ("mpegts", "mpeg")

# FFmpeg also reads playlists, which make it open other files and URLs. A recording is never one of those.
OPTIONS = {"format_whitelist": "mov,mpegts,matroska,avi,asf,flv,mpeg,mxf", "protocol_whitelist": "none"}


def fingerprint(file: BinaryIO) -> str:
    """Name a file by its content, without reading much of it."""
    size = file.seek(0, io.SEEK_END)
    digest = hashlib.sha256(str(size).encode())
    for position in (0, size // 2, max(0, size - FINGERPRINT_BYTES)):
        file.seek(position)
        digest.update(file.read(FINGERPRINT_BYTES))
    return digest.hexdigest()[:32]


def open_video(file: BinaryIO, *, nvdec: bool = False) -> InputContainer:
    """The CPU decodes what NVDEC can't."""
    arguments = _Nameless(file), {"max_pixels": str(MOST_PIXELS)}, OPTIONS
    if nvdec:
        with suppress(av.FFmpegError):
            return _open(*arguments, HWAccel("cuda", allow_software_fallback=True))
    return _open(*arguments)


def _open(
    file: "_Nameless", decoding: dict[str, str], reading: dict[str, str], hardware: HWAccel | None = None
) -> InputContainer:
    file.seek(0, io.SEEK_SET)
    return av.open(file, "r", options=decoding, container_options=reading, metadata_errors="replace", hwaccel=hardware)


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS or max(width, height) > MOST_SIDE_PIXELS:
        limit = f"{MOST_PIXELS / 1e6:.0f} million pixels, and {MOST_SIDE_PIXELS} on a side"
        raise FootageError(f"its pictures are {width} x {height}, and the limit is {limit}")


def main_stream(container: InputContainer) -> av.VideoStream:
    """The largest, and not a cover picture or a thumbnail. Of two lenses, the first."""
    streams = [each for each in container.streams.video if each.codec_context]
    if not (streams := [each for each in streams if not each.disposition & Disposition.attached_pic]):
        raise FootageError("it has no video stream that can be decoded")
    return max(streams, key=lambda each: (each.frames != 1, each.width * each.height))


def read_header(file: BinaryIO) -> Header:
    """Decodes no picture."""
    if header := mp4.read_header(file):
        return header
    with _open(
        _Nameless(file, PROBE_BYTES), {"skip_frame": "all"}, {**OPTIONS, "probesize": str(64 << 10)}
    ) as container:
        stream = main_stream(container)
        if stream.duration and stream.time_base:
            seconds = float(stream.duration * stream.time_base)
        else:
            seconds = (container.duration or 0) / av.time_base
        first = next(container.demux(stream))
        is_mp4 = container.format.name.startswith("mov")  # in fragments, which FFmpeg had no leave to read to the end
        return Header(
            seconds=seconds,
            size=(stream.width, stream.height),
            frame_rate=float(stream.average_rate or stream.guessed_rate or 0),
            opening=bytes(first)[:OPENING_BYTES],
            tags={name.lower(): text for name, text in container.metadata.items()},
            handlers=[each.metadata.get("handler_name", "") for each in container.streams],
            has_sound=bool(container.streams.audio),
            sequential=container.format.name in SEQUENTIAL_FORMATS or is_mp4 or not seconds,
        )


class _Nameless:
    """FFmpeg would go by a file's suffix. It also tries seeks that a damaged index sends out of bounds."""

    def __init__(self, file: BinaryIO, most_bytes: float = math.inf) -> None:
        self._file, self.tell, self.left = file, file.tell, most_bytes

    def read(self, count: int) -> bytes:
        content = self._file.read(count) if self.left > 0 else b""
        self.left -= len(content)
        return content

    def seek(self, offset: int, whence: int) -> int:
        here = self._file.tell()
        size = self._file.seek(0, io.SEEK_END)
        target = offset + (0, here, size)[whence]
        self._file.seek(min(target, size) if target >= 0 else here)
        return max(target, -1)


def explain(error: OSError | av.FFmpegError) -> str:
    """Why a file can't be read, in the user's terms."""
    if isinstance(error, av.FFmpegError):
        return f"not a readable video, or cut off before the camera finished it ({error.strerror})"
    return f"can't be read: {error.strerror or error}"
