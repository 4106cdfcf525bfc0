"""Account for every file under FOOTAGE/<person>/, reading only headers."""

import hashlib
import os
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import PurePosixPath
from typing import BinaryIO

import av

from rayflow.errors import FootageError
from rayflow.folders import Entry, Folder
from rayflow.footage.clock import UntrustedClockError, read_clock
from rayflow.footage.files import explain, fingerprint, open_video
from rayflow.footage.recording import Recording, Status

# Any file that opens as a video is a recording. These decide only what to say about one that doesn't.
VIDEO_SUFFIXES = {
    *(".mp4", ".mov", ".m4v", ".3gp", ".insv", ".360", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mxf"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mod", ".h264", ".h265", ".hevc", ".dav"),
}
PREVIEW_SUFFIXES = {".lrv", ".lrf"}  # small copies that cameras write beside the real file
SYSTEM_FOLDERS = {"lost+found", "$RECYCLE.BIN", "System Volume Information", "__MACOSX"}
MOST_SECONDS = 7 * 24 * 3600
FILES_AT_ONCE = 8


def scan(footage: Folder, *, store: Folder) -> list[Recording]:
    """One entry a file, in path order. Clocks are read afresh each time, since a tag can be corrected in place."""
    entries = sorted(each for each in footage.walk() if not f"{footage}/{each.name}".startswith(f"{store}/"))
    with ThreadPoolExecutor(FILES_AT_ONCE) as threads:
        return list(threads.map(lambda entry: _inspect(footage, entry), entries))


def _inspect(footage: Folder, entry: Entry) -> Recording:
    name = os.fsencode(entry.name).decode(errors="backslashreplace")
    top, slash, _ = name.partition("/")
    suffix = PurePosixPath(name).suffix.lower()
    recording = Recording(name, unicodedata.normalize("NFC", top) if slash else None, file=entry.name)
    if any(part.startswith(".") or part in SYSTEM_FOLDERS for part in name.split("/")):
        return Recording(name, None).marked(Status.IGNORED, "a hidden or system file")
    if suffix in PREVIEW_SUFFIXES:
        return recording.marked(Status.IGNORED, "a camera's preview copy")
    if entry.problem:
        return recording.marked(Status.FAILED, entry.problem)
    try:
        if not entry.size:
            raise FootageError("the file is empty")
        with footage.open(entry.name) as file:
            recording = replace(recording, fingerprint=fingerprint(file))
            return _probe(file, recording)
    except (FootageError, av.FFmpegError) as error:
        if suffix not in VIDEO_SUFFIXES:
            return recording.marked(Status.IGNORED, "not a video")
        return recording.marked(Status.FAILED, str(error) if isinstance(error, FootageError) else explain(error))
    except OSError as error:
        return recording.marked(Status.FAILED, explain(error))


def _probe(file: BinaryIO, recording: Recording) -> Recording:
    with open_video(file) as container:
        if not container.streams.video:
            raise FootageError("it has no video stream")
        stream = container.streams.video[0]
        if stream.duration and stream.time_base:
            seconds = float(stream.duration * stream.time_base)
        else:
            seconds = (container.duration or 0) / av.time_base
        opening = hashlib.sha256(bytes(next(container.demux(stream)))).hexdigest()[:32]
        recording = replace(recording, seconds=round(seconds, 3), opening=opening)
        if recording.person is None:
            return recording.marked(Status.FAILED, "it is in no person's folder: move it to FOOTAGE/<person>/")
        if seconds > MOST_SECONDS:
            return recording.marked(Status.FAILED, f"it claims to last over {MOST_SECONDS // 3600} hours, the limit")
        try:
            clock = read_clock(container)
        except UntrustedClockError as doubt:
            return recording.marked(Status.HELD, str(doubt))
        return replace(recording, start=clock.start, clock=clock.source, clock_uncertainty=clock.uncertainty)
