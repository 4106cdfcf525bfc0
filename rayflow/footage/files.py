"""Identify a file, and open it as a video."""

import hashlib
import io
from typing import BinaryIO

import av
from av.container import InputContainer

FINGERPRINT_BYTES = 1 << 16  # read from each of a file's start, middle and end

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


def open_video(file: BinaryIO) -> InputContainer:
    file.seek(0)
    return av.open(_Nameless(file), "r", container_options=OPTIONS, metadata_errors="replace")


class _Nameless:
    """FFmpeg would go by a file's suffix. It also tries seeks that a damaged index sends out of bounds."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.read, self.tell = file, file.read, file.tell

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
