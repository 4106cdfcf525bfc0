"""GoPros cut a long recording into chapters, and may give them all the first one's time."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import NamedTuple

from rayflow.footage.clock import AGREEMENT_SECONDS, FARTHEST_ZONE_SECONDS
from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.times import to_millisecond

CHAPTER = re.compile(r"(?:GOPR|GP(?P<later>\d\d)|G[HXS](?P<own>\d\d))(?P<number>\d{4})(?!\d)")
WHAT_TO_DO = "the start of the one before is not known. Add or settle that one, or give its `start` in a site file"


class Chapter(NamedTuple):
    folder: str  # the person's or camera's, since a card's chapters can be in two of its folders
    number: str
    part: int  # from 1


def chapter_of(path: str) -> Chapter | None:
    if not (match := CHAPTER.match(PurePosixPath(path).name.upper())):
        return None
    index = int(match["own"]) if match["own"] else 1 + int(match["later"] or 0)
    return Chapter(path.partition("/")[0], match["number"], index)


def is_later_chapter(path: str) -> bool:
    return bool((chapter := chapter_of(path)) and chapter.part > 1)


def follow_chapters(found: list[Recording], tags: dict[str, datetime], old: Iterable[Recording]) -> list[Recording]:
    """Start each later chapter that has no better clock where the one before it ends.

    `tags` has each file's container time by path. File numbers come round again, so those must fit too.
    """
    here = {each.content for each in found}
    placed: dict[Chapter, list[Recording]] = {}
    for each in old:
        if each.status in IN_THE_MAP and each.content not in here and (chapter := chapter_of(each.path)):
            placed.setdefault(chapter, []).append(each)

    def fits(earlier: Recording, later: Recording) -> bool:
        if later.path not in tags:
            return PurePosixPath(earlier.path).parent == PurePosixPath(later.path).parent
        if earlier.reel.file and earlier.path in tags:
            since, slack = tags[later.path] - tags[earlier.path], AGREEMENT_SECONDS
        else:  # its file has gone, so only its true start is known, and the tag may be in any zone
            since, slack = tags[later.path] - (earlier.start or tags[later.path]), FARTHEST_ZONE_SECONDS
        return -slack <= since.total_seconds() <= (earlier.seconds or 0) + slack

    def started(each: Recording, chapter: Chapter) -> Recording:
        fitting = (it for it in placed.get(chapter._replace(part=chapter.part - 1), []) if fits(it, each))
        ends = {it.start + timedelta(seconds=it.seconds or 0): it for it in fitting if it.start}
        if len(ends) == 1:
            return _beside(each, *ends.popitem())
        return each.marked(Status.HELD, f"it is chapter {chapter.part}, and {WHAT_TO_DO}")

    readable = (row for row, each in enumerate(found) if each.status in (Status.OK, Status.HELD))
    chapters = sorted((chapter, row) for row in readable if (chapter := chapter_of(found[row].path)))
    found, by_satellite = list(found), dict[Chapter, list[Recording]]()
    for chapter, row in reversed(chapters):  # a receiver often has no fix until after the first chapter has begun
        each = found[row]
        later = next(
            (it for it in by_satellite.get(chapter._replace(part=chapter.part + 1), []) if fits(each, it)), None
        )
        if later and later.start and each.clock not in ("gps", "override") and each.speed == later.speed:
            found[row] = _beside(each, later.start - timedelta(seconds=each.seconds or 0), later)
        if found[row].clock in ("gps", "chapter"):
            by_satellite.setdefault(chapter, []).append(found[row])
    for chapter, row in chapters:
        if found[row].status == Status.OK and not found[row].start:
            found[row] = started(found[row], chapter)
        if found[row].start:
            placed.setdefault(chapter, []).append(found[row])
    return found


def _beside(recording: Recording, start: datetime, neighbour: Recording) -> Recording:
    return replace(
        recording,
        status=Status.OK,
        reason=None,
        start=to_millisecond(start),
        clock="chapter",
        clock_uncertainty=neighbour.clock_uncertainty,
        clock_offset=neighbour.clock_offset,
    )
