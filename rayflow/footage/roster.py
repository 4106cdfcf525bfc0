"""Give a shared camera's recordings to whoever wore it."""

import math
from bisect import bisect_right
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile

from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.footage.site import Site
from rayflow.sheets.stays import Stay


class Roster:
    """A sheet speaks for the period from its first row to its last. Outside that, the store's wearers stand."""

    def __init__(self, site: Site, old: list[Recording]) -> None:
        self._site, self._turns = site, {camera: list(turns) for camera, turns in site.roster.items()}
        self._cut = {each.content for each in old if "@part" in str(each.fingerprint)}
        listed = [turn for turns in site.roster.values() for turn in turns]
        period = (min(turn.start for turn in listed), max(turn.end for turn in listed)) if listed else None
        for each in old:
            if each.status in IN_THE_MAP and each.start and each.person and (camera := site.shared(each.path)):
                start, end = each.worn_from or each.start, each.worn_until or _end(each, each.start)
                is_wearer = each.person != each.path.partition("/")[0]
                if is_wearer and not (period and start < period[1] and end > period[0]):
                    self._turns[camera].append(Stay(each.person, start, end, camera, each.path))
        self._turns = {camera: _joined(turns) for camera, turns in self._turns.items()}

    def by_wearer(self, recording: Recording) -> list[Recording]:
        """Time off the roster counts for nobody. A file that changes hands is a recording for each wearer."""
        start, camera = recording.start, self._site.shared(recording.path)
        if not (camera and start and recording.status == Status.OK):
            return [recording]
        end, all_turns = _end(recording, start), self._turns[camera]
        later = all_turns[bisect_right(all_turns, start, key=lambda turn: turn.end) :]
        if not (turns := list(takewhile(lambda turn: turn.start < end, later))):
            when = start.astimezone(self._site.zone or start.tzinfo).isoformat(timespec="seconds")
            return [recording.marked(Status.HELD, f"the roster has nobody wearing {camera} at {when}. Add a row")]
        return [_part(recording, start, turn, len(turns) > 1 or recording.content in self._cut) for turn in turns]


def _part(recording: Recording, start: datetime, turn: Stay, alone: bool) -> Recording:
    """A part is decoded alone, so that erasing another wearer leaves nothing of theirs."""
    ends_early = turn.end < _end(recording, start) or recording.reel.sequential  # whose length is only a guess
    since, until = turn.start if turn.start > start else None, turn.end if ends_early else None
    part = replace(recording, person=turn.person, worn_from=since, worn_until=until)
    if not alone:
        return part
    first, last = (
        (since - start).total_seconds() if since else 0.0,
        (until - start).total_seconds() if until else math.inf,
    )
    return replace(
        part, fingerprint=f"{part.fingerprint}@part{first}-{last}", reel=part.reel._replace(start=first, end=last)
    )


def _joined(turns: list[Stay]) -> list[Stay]:
    joined: list[Stay] = []
    for turn in sorted(turns, key=lambda turn: turn.start):
        if joined and joined[-1].person == turn.person and turn.start <= joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, turn.end))
        else:
            joined.append(turn)
    return joined


def _end(recording: Recording, start: datetime) -> datetime:
    return start + timedelta(seconds=max(recording.seconds or 0, 0.001))
