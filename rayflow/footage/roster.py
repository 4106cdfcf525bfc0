"""Give a shared camera's recordings to whoever wore it."""

from dataclasses import replace
from datetime import timedelta

from rayflow.footage.recording import Recording, Status
from rayflow.sheets.stays import Stay


def by_wearer(recording: Recording, roster: list[Stay] | None) -> list[Recording]:
    """Time off the roster counts for nobody. A file that changes hands is a recording for each wearer."""
    if not roster or recording.status != Status.OK or not (start := recording.start):
        return [recording]
    end = start + timedelta(seconds=max(recording.seconds or 0, 0.001))
    if not (turns := [turn for turn in roster if turn.start < end and turn.end > start]):
        when = start.astimezone(roster[0].start.tzinfo).isoformat(timespec="seconds")
        return [recording.marked(Status.HELD, f"the roster has nobody wearing {roster[0].room} at {when}. Add a row")]
    parts = []
    for turn in turns:
        ends_early = turn.end < end or recording.reel.sequential  # whose length is only a guess
        part = replace(
            recording,
            person=turn.person,
            worn_from=turn.start if turn.start > start else None,
            worn_until=turn.end if ends_early else None,
        )
        if len(turns) > 1:  # each is decoded alone, so that erasing one wearer leaves nothing of theirs with another
            first, last = (
                round((edge - start).total_seconds(), 3) for edge in (max(turn.start, start), min(turn.end, end))
            )
            part = replace(
                part, fingerprint=f"{part.fingerprint}@{first}-{last}", reel=part.reel._replace(start=first, end=last)
            )
        parts.append(part)
    return parts
