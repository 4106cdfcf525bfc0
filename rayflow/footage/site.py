"""What users tell rayflow of their cameras: the site file, and the roster of who wore which."""

import tomllib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import Field

from rayflow import times
from rayflow.errors import QueryError, SheetError
from rayflow.folders import Location, open_file
from rayflow.footage.recording import IN_THE_MAP, Recording
from rayflow.forms import Form, Name, Time
from rayflow.names import fold
from rayflow.sheets.dates import Order
from rayflow.sheets.stays import Stay, read_roster

MOST_BYTES = 16 << 20
Speed = Annotated[float, Field(ge=0.01, le=3600)]


class Camera(Form):
    clock: Literal["auto", "utc", "local", "name"] = "auto"  # how its container tag is meant, or to go by file names
    marks: Literal["start", "end"] | None = None  # which of them that time is
    timezone: Name | None = None
    offset_seconds: float = Field(0, ge=-3e9, le=3e9)  # to add to its times
    uncertainty_seconds: float = Field(0, ge=0)
    speed: Speed | None = None


class File(Form):
    start: Time | None = None
    speed: Speed | None = None


class _SiteFile(Form):
    timezone: Name | None = None
    dates: Order | None = None  # in the roster
    cameras: dict[str, Camera] = Field(default_factory=dict)  # by folder
    files: dict[str, File] = Field(default_factory=dict)


@dataclass(frozen=True)
class Site:
    zone: tzinfo | None = None
    cameras: Mapping[str, Camera] = field(default_factory=dict)  # by folded path, like the next two
    files: Mapping[str, File] = field(default_factory=dict)
    roster: Mapping[str, list[Stay]] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        file: Location | None,
        roster: Location | None,
        timezone: str | None,
        known_zone: tzinfo | None,
        shared: Iterable[str] = (),
    ) -> "Site":
        told = _read(file) if file else _SiteFile.of()
        if timezone and told.timezone and times.zone_called(timezone) != times.zone_called(told.timezone):
            raise QueryError(f"The time zone is given as {timezone}, but {file} says {told.timezone}.")
        zone = times.zone_called(name) if (name := timezone or told.timezone) else known_zone
        worn: dict[str, list[Stay]] = {camera: [] for camera in shared}  # of earlier rosters
        for stay in read_roster(roster, zone, told.dates) if roster else ():
            worn.setdefault(_key(stay.room), []).append(stay)
        cameras = {_key(path): camera for path, camera in told.cameras.items()}
        site = cls(zone, cameras, {_key(path): each for path, each in told.files.items()}, worn)
        try:
            for path, each in site.files.items():
                if each.start and times.is_date(each.start):
                    raise QueryError(f"{each.start} has no time of day.")
                if each.start:
                    times.read_time(each.start, site.zone_of(path))
        except QueryError as error:
            raise SheetError(f"{file}, {path}: {error}") from None
        return site

    def camera(self, path: str) -> Camera:
        return self.cameras[folder] if (folder := _nearest(path, self.cameras)) else ANY_CAMERA

    def file(self, path: str) -> File:
        return self.files.get(_key(path), ANY_FILE) if self.files else ANY_FILE

    def zone_of(self, path: str) -> tzinfo | None:
        return times.zone_called(name) if (name := self.camera(path).timezone) else self.zone

    def shared(self, path: str) -> str | None:
        """The roster's camera that a file is from. None for one in a person's own folder."""
        return _nearest(path, self.roster)

    def corrected(self, gone: Recording) -> Recording:
        """A recording whose file has been deleted, with the start or offset that is now given for it."""
        if gone.status not in IN_THE_MAP or not gone.start:
            return gone
        if start := self.file(gone.path).start:
            moment = times.read_time(start, self.zone_of(gone.path))
            return replace(gone, start=times.to_millisecond(moment), clock="override", clock_offset=None)
        if gone.clock_offset is None or not _nearest(gone.path, self.cameras):
            return gone
        offset = self.camera(gone.path).offset_seconds
        return replace(
            gone,
            start=times.to_millisecond(gone.start + timedelta(seconds=offset - gone.clock_offset)),
            clock_offset=offset,
        )

    def unmatched(self, paths: Iterable[str]) -> list[str]:
        """What it names that is not among these files or their folders: a typing error, or footage that has gone."""
        there = {str(each) for path in map(PurePosixPath, map(_key, paths)) for each in (path, *path.parents)}
        return sorted({*self.cameras, *self.files, *(camera for camera, turns in self.roster.items() if turns)} - there)


ANY_CAMERA, ANY_FILE = Camera.model_construct(), File.model_construct()


def _nearest(path: str, folders: Container[str]) -> str | None:
    """Of these folders, the nearest above a file."""
    above = map(str, PurePosixPath(_key(path)).parents) if folders else ()
    return next((folder for folder in above if folder in folders), None)


def _key(path: str) -> str:
    return str(PurePosixPath(fold(path).replace("\\", "/").strip("/")))


def _read(location: Location) -> _SiteFile:
    try:
        with open_file(location) as file:
            if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise SheetError(f"{location} is over the limit of {MOST_BYTES >> 20} MB for a site file.")
        return _SiteFile.of(**tomllib.loads(content.decode("utf-8-sig")))
    except OSError as error:
        raise SheetError(f"{location} can't be read: {error.strerror or error}.") from error
    except UnicodeDecodeError:
        raise SheetError(f"{location} is not UTF-8 text.") from None
    except tomllib.TOMLDecodeError as error:
        raise SheetError(f"{location} is not TOML: {error}. Text and paths need straight double quotes.") from None
    except QueryError as error:
        raise SheetError(f"{location}: {error}") from None
