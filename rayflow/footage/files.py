"""Open and identify the files in a footage folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

FINGERPRINT_BYTES = 1 << 16  # read from each of a file's start, middle and end

# FFmpeg also reads playlists, which make it open other files and URLs. A recording is never one of those.
CONTAINERS = "mov,mpegts,matroska,avi,asf,flv,mpeg,mxf"


def fingerprint(path: Path) -> str:
    """Name a file by its content, without reading much of it."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for position in (0, size // 2, max(0, size - FINGERPRINT_BYTES)):
            file.seek(position)
            digest.update(file.read(FINGERPRINT_BYTES))
    return digest.hexdigest()[:32]


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    with av.open(f"file:{path}", "r", container_options=options, metadata_errors="replace") as container:
        yield container


def explain(error: OSError | av.FFmpegError) -> str:
    """Why a file can't be read, in the user's terms."""
    if isinstance(error, OSError):
        return f"can't be read: {error.strerror}"
    return f"not a readable video, or cut off before the camera finished it ({error.strerror})"
