"""Account for every file under FOOTAGE/<person>/, reading only headers."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import av

from rayflow.errors import FootageError
from rayflow.footage.clock import UntrustedClockError, read_clock
from rayflow.footage.files import explain, fingerprint, open_video
from rayflow.footage.recording import Recording, Status

# Any file that opens as a video is a recording. These decide only what to say about one that doesn't.
VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".wmv"}
PREVIEW_SUFFIXES = {".lrv", ".lrf"}  # small copies that cameras write beside the real file
MOST_SECONDS = 7 * 24 * 3600


def scan(footage: Path, *, known: Mapping[str, Recording], skip: Path) -> list[Recording]:
    """One entry a file, in path order. A file whose fingerprint is `known` is not opened as a video again."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda path: _inspect(footage, path, known), sorted(_walk(footage, skip))))


def _walk(footage: Path, skip: Path) -> Iterator[Path]:
    """Every file, and every folder that can't be listed. Follows links, but enters no folder twice."""
    entered, unreadable = {skip.resolve()}, list[OSError]()
    for folder, folders, names in os.walk(footage, onerror=unreadable.append, followlinks=True):
        if (real := Path(folder).resolve()) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders.sort()
        yield from (Path(folder, name) for name in names)
    yield from (Path(error.filename) for error in unreadable)


def _inspect(footage: Path, path: Path, known: Mapping[str, Recording]) -> Recording:
    name = os.fsencode(path.relative_to(footage)).decode(errors="backslashreplace")
    top, _, below = name.partition("/")
    recording = Recording(name, unicodedata.normalize("NFC", top) if below or path.is_dir() else None, file=path)
    if any(part.startswith(".") for part in name.split("/")) or top in ("lost+found", "$RECYCLE.BIN", "__MACOSX"):
        return Recording(name, None).marked(Status.IGNORED, "a hidden or system file")
    if path.suffix.lower() in PREVIEW_SUFFIXES:
        return recording.marked(Status.IGNORED, "a camera's preview copy")
    if path.is_fifo() or path.is_socket():
        return recording.marked(Status.IGNORED, "not a file")
    try:
        recording = replace(recording, fingerprint=fingerprint(path))
        if recording.person and (seen := known.get(recording.fingerprint or "")):
            return replace(seen, path=recording.path, person=recording.person, file=path)
        return _probe(path, recording)
    except (FootageError, OSError, av.FFmpegError) as error:
        if path.suffix.lower() not in VIDEO_SUFFIXES and recording.fingerprint:
            return recording.marked(Status.IGNORED, "not a video")
        return recording.marked(Status.FAILED, str(error) if isinstance(error, FootageError) else explain(error))


def _probe(path: Path, recording: Recording) -> Recording:
    if not path.stat().st_size:
        raise FootageError("the file is empty")
    with open_video(path) as container:
        if not container.streams.video:
            raise FootageError("it has no video stream")
        stream = container.streams.video[0]
        if stream.duration and stream.time_base:
            seconds = float(stream.duration * stream.time_base)
        else:
            seconds = (container.duration or 0) / av.time_base
        recording = replace(recording, seconds=round(seconds, 3))
        if recording.person is None:
            return recording.marked(Status.FAILED, "it is in no person's folder: move it to FOOTAGE/<person>/")
        if seconds > MOST_SECONDS:
            return recording.marked(Status.FAILED, f"it claims to last over {MOST_SECONDS // 3600} hours, the limit")
        try:
            clock = read_clock(container)
        except UntrustedClockError as doubt:
            return recording.marked(Status.HELD, str(doubt))
        return replace(recording, start=clock.start, clock=clock.source)
