"""Life-loggers take a photo every 10 to 60 seconds. An unbroken series of them is a recording."""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin

from rayflow.errors import FootageError
from rayflow.footage.clock import Clock
from rayflow.footage.files import check_size
from rayflow.footage.recording import Photo, Recording, Reel

SUFFIXES = (".jpg", ".jpeg")
LONGEST_GAP_SECONDS = 90  # after which a photo begins a new series
GAP_INTERVALS = 2.5  # of the usual one, beyond which the time to the next photo is unknown
LONE_SECONDS = 10  # that a photo stands for, where there is no other to tell the interval
DRAFT_PIXELS = 448
Tag, GpsTag = ExifTags.Base, ExifTags.GPS


def read_photo_clock(file: BinaryIO) -> Clock | None:
    with _open(file) as image:
        exif = image.getexif()
        own, satellite = exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)
    # The plain DateTime is when a program last saved it, but some loggers write no other.
    taken = own.get(Tag.DateTimeOriginal) or own.get(Tag.DateTimeDigitized) or exif.get(Tag.DateTime)
    with suppress(ValueError):
        day, _, clock = str(taken).strip("\0 ").partition(" ")
        offset = str(own.get(Tag.OffsetTimeOriginal, "")).strip("\0 :")
        moment = datetime.fromisoformat(f"{day.replace(':', '-')}T{clock}{offset}")
        return Clock(moment, "offset tag" if moment.tzinfo else "exif", 1)
    # Only failing that: it is the time of the last fix, which indoors may be hours old.
    with suppress(KeyError, ValueError, TypeError, OverflowError):
        hours, minutes, seconds = map(float, satellite[GpsTag.GPSTimeStamp])
        day_of = datetime.strptime(satellite[GpsTag.GPSDateStamp], "%Y:%m:%d").replace(tzinfo=UTC)
        return Clock(day_of + timedelta(hours=hours, minutes=minutes, seconds=seconds), "gps", 60)
    return None


def read_pixels(file: BinaryIO) -> NDArray[np.uint8]:
    """Upright, and decoded at no more than the size that is needed."""
    with _open(file) as image:
        image.draft("RGB", (DRAFT_PIXELS, DRAFT_PIXELS))
        try:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
        except (OSError, SyntaxError) as error:
            raise FootageError("it is not a readable JPEG") from error


def in_series(photos: list[Recording]) -> Iterator[Recording]:
    """From photos that have their times. A series has one folder, one wearer and no long gap."""
    folders = defaultdict(list)
    for photo in sorted(photos, key=lambda photo: (photo.start, photo.path)):
        folders[photo.folder, photo.person].append(photo)
    for spell in (spell for own in folders.values() for spell in _cut(own, LONGEST_GAP_SECONDS)):
        usual = median([gap for one, later in pairwise(spell) if (gap := _between(one, later))] or [LONE_SECONDS])
        yield from (_series(each, usual) for each in _cut(spell, GAP_INTERVALS * max(usual, LONE_SECONDS)))


def _cut(photos: list[Recording], longest: float) -> list[list[Recording]]:
    cuts = [n for n, (one, later) in enumerate(pairwise(photos), 1) if _between(one, later) > longest]
    return [photos[first:last] for first, last in pairwise([0, *cuts, len(photos)])]


def _series(photos: list[Recording], step: float) -> Recording:
    first = photos[0]
    members = [Photo(each.reel.file, each.reel.content, _between(first, each)) for each in photos]
    name = hashlib.sha256(repr([each[1:] for each in members]).encode()).hexdigest()[:32]
    return replace(
        first,
        seconds=members[-1].offset + step,
        fingerprint=name,
        opening=first.fingerprint,
        files=len(members),
        clock_uncertainty=max(each.clock_uncertainty or 0 for each in photos),
        reel=Reel(first.reel.file, name, step, photos=tuple(members)),
    )


def _between(one: Recording, later: Recording) -> float:
    return (later.start - one.start).total_seconds() if one.start and later.start else 0


def _open(file: BinaryIO) -> Image.Image:
    file.seek(0)
    try:
        image = JpegImagePlugin.JpegImageFile(file)
    except (SyntaxError, ValueError, IndexError, TypeError, struct.error) as error:
        raise FootageError("it is not a readable JPEG") from error
    check_size(*image.size)
    return image
