"""Account for every file under FOOTAGE, reading only headers."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import PurePosixPath
from typing import BinaryIO

import av

from rayflow import times
from rayflow.errors import FootageError
from rayflow.folders import Disk, Entry, Folder
from rayflow.footage import photos
from rayflow.footage.catalogue import mark_duplicates
from rayflow.footage.chapters import follow_chapters, is_later_chapter
from rayflow.footage.clock import (
    GIVE_START,
    Clock,
    ResetClockError,
    UntrustedClockError,
    checked,
    photo_clock,
    read_clock,
)
from rayflow.footage.files import check_size, explain, fingerprint, read_header
from rayflow.footage.recording import IN_THE_MAP, Recording, Reel, Status, shown
from rayflow.footage.roster import Roster
from rayflow.footage.site import Site
from rayflow.footage.speed import read_speed

# Any file that opens as a video is a recording. These decide only what to say about one that doesn't.
VIDEO_SUFFIXES = {
    *(".mp4", ".mov", ".m4v", ".3gp", ".insv", ".360", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mxf"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mod", ".h264", ".h265", ".hevc", ".dav"),
}
SIDECARS = {
    **dict.fromkeys((".lrv", ".lrf"), "a camera's preview copy"),
    **dict.fromkeys(
        (".thm", ".xmp", ".xml", ".srt", ".aae", ".gpx", ".cpi", ".mpl", ".bdm"), "a sidecar, not a recording"
    ),
    **dict.fromkeys((".heic", ".png", ".dng", ".gpr"), "a picture, but not a JPEG"),
}
SYSTEM_FOLDERS = {"lost+found", "$RECYCLE.BIN", "System Volume Information", "__MACOSX", "THMBNL"}
MOST_SECONDS = 7 * 24 * 3600
RESET_REACH = timedelta(days=2)
LEAST_SERIES = 3  # of pictures with no time in one folder, to take them for a logger's and not for strays
FILES_AT_ONCE = 32  # in a bucket. On a disk, threads would only fight over the interpreter.
NO_TIME = f"it has no time in its EXIF or its name. {GIVE_START}"


def scan(footage: Folder, site: Site, old: Sequence[Recording] = (), *, store: Folder | None = None) -> list[Recording]:
    """In path order. Clocks are read afresh each time, since the site file or a tag may have been corrected."""
    entries = sorted(
        each for each in footage.walk() if not (store and f"{footage}/{each.name}".startswith(f"{store}/"))
    )
    inspector = _Inspector(footage, site, entries)
    with ThreadPoolExecutor(2 if isinstance(footage, Disk) else FILES_AT_ONCE) as threads:
        files = list(threads.map(inspector.inspect, entries))
    files, roster = list(map(inspector.after_reset, files)), Roster(site, list(old))
    videos = follow_chapters([each for each in files if not _is_photo(each.path)], inspector.tags, old)
    established = {each.folder for each in old if each.status in IN_THE_MAP}
    pictures = sorted((each for each in files if _is_photo(each.path)), key=lambda each: each.folder not in established)
    pictures = [roster.by_wearer(each)[0] for each in _without_strays(mark_duplicates([], pictures))]
    series = photos.in_series([each for each in pictures if each.status == Status.OK])
    rest = [each for each in pictures if each.status != Status.OK]
    return sorted([*chain.from_iterable(map(roster.by_wearer, videos)), *series, *rest], key=lambda each: each.path)


class _Inspector:
    def __init__(self, footage: Folder, site: Site, entries: list[Entry]) -> None:
        self._footage, self._site = footage, site
        self.tags: dict[str, datetime] = {}  # each video's container time, as written
        self._resets: dict[str, set[datetime]] = {}  # by folder
        paths = (PurePosixPath(entry.name.lower()) for entry in entries)
        self._videos = {path.with_suffix("") for path in paths if path.suffix in VIDEO_SUFFIXES}

    def inspect(self, entry: Entry) -> Recording:
        name = shown(entry.name)
        (top, slash, _), suffix = name.partition("/"), PurePosixPath(name).suffix.lower()
        shared = self._site.shared(name)
        recording = Recording(
            name, unicodedata.normalize("NFC", top) if slash and not shared else None, reel=Reel(entry.name)
        )
        if any(part.startswith(".") or part in SYSTEM_FOLDERS for part in name.split("/")):
            return Recording(name, None).marked(Status.IGNORED, "a hidden or system file")
        if suffix in SIDECARS:
            return recording.marked(Status.IGNORED, SIDECARS[suffix])
        if _is_photo(name) and PurePosixPath(entry.name.lower()).with_suffix("") in self._videos:
            return recording.marked(Status.IGNORED, "a video's thumbnail")
        if entry.problem:
            return recording.marked(Status.FAILED, entry.problem)
        try:
            if not entry.size:
                raise FootageError("the file is empty")
            with self._footage.open(entry.name) as file:
                content = fingerprint(file)
                recording = replace(recording, fingerprint=content, reel=Reel(entry.name, content))
                recording = self._photo(file, recording) if _is_photo(name) else self._video(file, recording)
        except (FootageError, av.FFmpegError) as error:
            if suffix not in (*VIDEO_SUFFIXES, *photos.SUFFIXES):
                return recording.marked(Status.IGNORED, "not a video")
            return recording.marked(Status.FAILED, str(error) if isinstance(error, FootageError) else explain(error))
        except OSError as error:
            return recording.marked(Status.FAILED, explain(error))
        if not slash and recording.reason != NO_TIME:
            return recording.marked(Status.FAILED, "it is in no person's folder: move it to FOOTAGE/<person>/")
        return recording

    def after_reset(self, recording: Recording) -> Recording:
        """Once all files have been inspected. A clock that has been reset runs on, past the hour that gives it away."""
        start, resets = recording.start, self._resets.get(recording.folder, ())
        if start and recording.clock_offset is not None and any(abs(start - each) < RESET_REACH for each in resets):
            return replace(recording, start=None, clock=None).marked(Status.HELD, str(ResetClockError(start)))
        return recording

    def _video(self, file: BinaryIO, recording: Recording) -> Recording:
        header, path = read_header(file), recording.path
        check_size(*header.size)
        name, camera = PurePosixPath(path).name, self._site.camera(path)
        opening = hashlib.sha256(header.opening).hexdigest()[:32]
        recording = replace(recording, seconds=round(header.seconds, 3), opening=opening)
        with suppress(KeyError, ValueError):
            self.tags[path] = datetime.fromisoformat(header.tags["creation_time"]).replace(tzinfo=UTC)
        try:
            speed = self._site.file(path).speed or camera.speed or read_speed(header, name)
            if (seconds := round(header.seconds * speed, 3)) > MOST_SECONDS:
                raise FootageError(f"it claims to last over {MOST_SECONDS // 3600} hours, the limit")
            step = max(1, round(speed / (header.frame_rate or 30), 3))
            reel = recording.reel._replace(step=step, sequential=header.sequential, cut_short=header.cut_short)
            variant = f"{recording.fingerprint}@x{speed:g}" if speed != 1 else recording.fingerprint
            recording = replace(recording, seconds=seconds, speed=speed, fingerprint=variant, reel=reel)
            if clock := self._override(path):
                return _with(recording, clock)
            if is_later_chapter(path) and not header.fixes:
                return recording
            return _with(recording, read_clock(header, name, seconds, camera, self._site.zone_of(path)))
        except UntrustedClockError as doubt:
            return self._held(recording, doubt)

    def _photo(self, file: BinaryIO, recording: Recording) -> Recording:
        path, site, tagged = recording.path, self._site, photos.read_photo_clock(file)
        try:
            clock = self._override(path) or photo_clock(
                tagged, PurePosixPath(path).name, site.camera(path), site.zone_of(path)
            )
        except UntrustedClockError as doubt:
            return self._held(recording, doubt)
        return _with(recording, clock) if clock else recording.marked(Status.HELD, NO_TIME)

    def _held(self, recording: Recording, doubt: UntrustedClockError) -> Recording:
        if isinstance(doubt, ResetClockError):
            self._resets.setdefault(recording.folder, set()).add(
                doubt.moment.replace(minute=0, second=0, microsecond=0)
            )
        return recording.marked(Status.HELD, str(doubt))

    def _override(self, path: str) -> Clock | None:
        start = self._site.file(path).start
        return checked(Clock(times.read_time(start, self._site.zone_of(path)), "override", 1)) if start else None


def _with(recording: Recording, clock: Clock) -> Recording:
    return replace(
        recording, start=clock.start, clock=clock.source, clock_uncertainty=clock.uncertainty, clock_offset=clock.offset
    )


def _is_photo(path: str) -> bool:
    return path.lower().endswith(photos.SUFFIXES)


def _without_strays(pictures: list[Recording]) -> list[Recording]:
    counts = Counter(each.folder for each in pictures if each.reason == NO_TIME)
    return [
        each.marked(Status.IGNORED, "a picture with no time")
        if each.reason == NO_TIME and counts[each.folder] < LEAST_SERIES
        else each
        for each in pictures
    ]
