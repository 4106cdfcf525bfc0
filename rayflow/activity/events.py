"""From sightings and gaze to rows of the activity table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.activity.fixations import Fixations
from rayflow.activity.motion import Homography, carried
from rayflow.activity.regions import project, windows
from rayflow.activity.sightings import BODY, FACE, HAND, PERSON, Sighting
from rayflow.store.tables import ACTIVITY
from rayflow.vision.boxes import Corners, bounding, grown, shares

TOUCHING = 0.2  # of the smaller of a hand's box and a thing's, that the other covers
HIDDEN_SECONDS = 3  # for which a thing is taken to stay where it was seen, since a hand on it hides it
PAUSE_SECONDS = 2  # that doesn't end a touch
SACCADE_SECONDS = 0.15  # that don't end a look
WITHIN = 0.7  # of a hand's box or a face's, that the person's covers
GAZE_MARGIN = 0.1  # of a person's box, for the tracker's error and their motion since the sample


class Event(NamedTuple):
    kind: str
    label: str
    start_offset: float
    end_offset: float
    sure: bool = True


def to_table(events: Iterable[Event]) -> pa.Table:
    rounded = (it._replace(start_offset=round(it.start_offset, 3), end_offset=round(it.end_offset, 3)) for it in events)
    return pa.Table.from_pylist([each._asdict() for each in rounded], ACTIVITY)


def joined(events: Iterable[Event], pause: float = 0.001) -> list[Event]:
    """One of each run of a kind and label, which is sure if any part is."""
    runs = defaultdict[tuple[str, str], list[Event]](list)
    for each in sorted(events):
        if (run := runs[each.kind, each.label]) and each.start_offset <= run[-1].end_offset + pause:
            run[-1] = run[-1]._replace(
                end_offset=max(run[-1].end_offset, each.end_offset), sure=run[-1].sure or each.sure
            )
        else:
            run.append(each)
    return sorted((each for run in runs.values() for each in run), key=lambda each: each.start_offset)


def what_happened(sightings: Sequence[Sighting], fixations: Fixations | None = None) -> list[Event]:
    found = [Event("watched", "", each.start, each.end) for each in sightings]
    found += [
        Event("object", label, each.start, each.end, bool(each.sure[each.label == label].any()))
        for each in sightings
        for label in set(each.label.tolist()) - {*BODY}
    ]
    regions, member = [], []
    for window in windows(sightings):
        member += (projection := project(window)).member
        for region in range(len(projection.regions)):
            during = [each for each, own in zip(window.sightings, projection.member, strict=True) if region in own]
            regions += [Event("hand region", "", during[0].start, during[-1].end)] if during else []
    found += [touch for now, own in enumerate(member) if len(own) for touch in _touches(sightings, now, own >= 0)]
    return [*joined(found, PAUSE_SECONDS), *regions, *(_looks(sightings, fixations) if fixations else ())]


def others(sighting: Sighting) -> Corners:
    """People with a face in view. A detector takes the wearer's own arms and legs for a person too."""
    people = sighting.of(PERSON)
    return np.compress((shares(sighting.of(FACE), people) >= WITHIN).any(axis=0), people, axis=0)


def _touches(sightings: Sequence[Sighting], now: int, stayed: NDArray[np.bool_]) -> Iterator[Event]:
    """A touch is sure if the thing is, and the hand stayed and was not on someone who faces the camera."""
    hands = (each := sightings[now]).of(HAND)
    own = stayed & ~(shares(hands, others(each)) >= WITHIN).any(axis=1)
    for seen, turn in _around(sightings, now):
        things = bounding(carried(seen.corners, turn / turn[2, 2]))
        covered = np.maximum(shares(hands, things), shares(things, hands).T) * ~np.isin(seen.label, BODY)
        for hand, thing in np.argwhere(covered >= TOUCHING):
            yield Event("touch", str(seen.label[thing]), each.start, each.end, bool(own[hand] and seen.sure[thing]))


def _around(sightings: Sequence[Sighting], now: int) -> Iterator[tuple[Sighting, Homography]]:
    """A sample and those just before and after it, each with the way from it to that one."""
    yield sightings[now], np.eye(3)
    for step, numbers in (-1, range(now - 1, -1, -1)), (1, range(now + 1, len(sightings))):
        turn = np.eye(3)
        for then in numbers:
            motion = sightings[max(then, then - step)].motion
            if motion is None or abs(sightings[then].start - sightings[now].start) > HIDDEN_SECONDS:
                break
            turn = turn @ np.linalg.matrix_power(motion, step)
            yield sightings[then], turn


def _looks(sightings: Sequence[Sighting], fixations: Fixations) -> list[Event]:
    """When the eyes were tracked, and when they rested on a person. It is sure if that person's face was in view."""
    starts, tracked, found = np.array([each.start for each in sightings]), [], []
    middles = (starts[1:] + starts[:-1]) / 2
    for start, end, point in zip(fixations.start.tolist(), fixations.end.tolist(), fixations.point, strict=True):
        near = sightings[np.searchsorted(middles, (start + end) / 2)]
        start, end = max(start, sightings[0].start), min(end, sightings[-1].end)  # the rest may be another wearer's
        if start < end and near.start - 1 <= end and start <= near.end + 1:
            tracked.append(Event("gaze", "", start, end))
            if _holds(near.of(PERSON), point):
                found.append(Event("look", PERSON, start, end, _holds(others(near), point)))
    looks = (joined((each for each in found if each.sure == sure), SACCADE_SECONDS) for sure in (True, False))
    return [*joined(tracked, PAUSE_SECONDS), *chain(*looks)]


def _holds(boxes: Corners, point: Corners) -> bool:
    wide = grown(boxes, GAZE_MARGIN)
    return bool(((wide[:, :2] <= point) & (point <= wide[:, 2:])).all(axis=1).any())
