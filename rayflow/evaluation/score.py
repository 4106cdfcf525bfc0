"""Score an archive's visits from footage against a site's own labels. Only labelled time is judged."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from rayflow.contacts.intervals import SPAN_BITS, Presence, Ticks, on_lane
from rayflow.contacts.timeline import Timeline
from rayflow.errors import SheetError, UnknownPersonError
from rayflow.sheets.stays import Stay
from rayflow.times import ticks

UNKNOWN = -1
MOST_OF = 0.9  # of a labelled room's time, for counting the pieces that it is in
CONFIDENCE_EDGES = (0, 0.5, 0.7, 0.9, 0.97, 1)


class Agreement(TypedDict):
    """None where there is nothing to divide by."""

    sensitivity: float | None
    ppv: float | None


class Bin(TypedDict):
    confidence: float  # the mean of those in the bin
    right: float  # the share of their time that was in the label which has most of their room's time
    minutes: float


class Figures(TypedDict):
    labelled_minutes: float
    unknown_share: float
    contact_pairs: Agreement  # of pairs of people with any direct contact
    contact_time: Agreement  # of seconds of direct contact
    error_minutes: float | None  # mean absolute error of a pair's direct time, among pairs with any in either
    same_room: Agreement  # of all pairs of two people's seconds, whenever they were
    fragmentation: float | None  # how many rooms a labelled room comes out as, on average
    calibration: list[Bin]


@dataclass(frozen=True)
class Evaluation:
    figures: Figures
    labels: list[str]
    rooms: list[str]  # the last is "unknown"
    confusion: NDArray[np.float64]  # minutes, by label and room


class _Pieces(NamedTuple):
    """Labelled time, cut wherever a label or a visit changes."""

    person: Ticks
    start: Ticks
    end: Ticks
    label: Ticks
    row: Ticks  # of the timeline, or UNKNOWN


def evaluate(timeline: Timeline, stays: list[Stay]) -> Evaluation:
    labels, label = np.unique([stay.room for stay in stays], return_inverse=True)
    pieces = _cut(timeline, stays, label)
    known, minutes = pieces.row != UNKNOWN, (pieces.end - pieces.start) / 60_000
    if not known.any():
        raise SheetError("None of the labelled time is in a visit. Check the labels' dates and offsets from UTC.")
    rooms, index = np.unique(timeline.visits.room[pieces.row[known]], return_inverse=True)
    room = np.full(len(known), len(rooms))
    room[known] = index
    confusion = np.zeros((len(labels), len(rooms) + 1))
    np.add.at(confusion, (pieces.label, room), minutes)

    both = np.unique(pieces.label * confusion.shape[1] + room, return_inverse=True)[1]
    groupings = [(pieces.label, np.ones_like(known)), (room, known), (both, known)]
    true, found, right = (_direct_minutes(pieces, *each) for each in groupings)
    either = (true > 0) | (found > 0)
    figures = Figures(
        labelled_minutes=round(float(minutes.sum()), 3),
        unknown_share=round(float(minutes[~known].sum() / minutes.sum()), 4),
        contact_pairs=_agreement((true > 0).sum(), (found > 0).sum(), ((true > 0) & (found > 0)).sum()),
        contact_time=_agreement(true.sum(), found.sum(), right.sum()),
        error_minutes=_ratio(np.abs(true - found).sum(), either.sum()),
        same_room=_agreement(
            *(_pairs_of_minutes(pieces.person[kept], group[kept], minutes[kept]) for group, kept in groupings)
        ),
        fragmentation=_fragmentation(confusion[:, :-1]),
        calibration=calibration(
            timeline.visits.confidence[pieces.row[known]].astype(float).round(3),
            (confusion.argmax(0)[room] == pieces.label)[known],
            minutes[known],
        ),
    )
    return Evaluation(figures, labels.tolist(), [*timeline.room_names(rooms).to_pylist(), "unknown"], confusion)


def calibration(confidence: NDArray[np.float64], right: NDArray[np.bool_], minutes: NDArray[np.float64]) -> list[Bin]:
    bins = np.digitize(confidence, CONFIDENCE_EDGES[1:-1])
    return [
        Bin(
            confidence=round(float(np.average(confidence[among], weights=minutes[among])), 3),
            right=round(float(np.average(right[among], weights=minutes[among])), 3),
            minutes=round(float(minutes[among].sum()), 3),
        )
        for among in (bins == each for each in np.unique(bins))
    ]


def _cut(timeline: Timeline, stays: list[Stay], label: Ticks) -> _Pieces:
    lanes = np.array([_number(timeline, stay) for stay in stays])
    labelled = on_lane(lanes, np.array([(ticks(stay.start), ticks(stay.end)) for stay in stays]).T)
    filmed = np.flatnonzero(timeline.filmed[(v := timeline.visits).source])
    visited = on_lane(v.person[filmed], np.array([v.start[filmed], v.end[filmed]]))
    cuts = np.unique(np.r_[labelled.ravel(), visited.ravel()])
    stay, row = _containing(cuts[:-1], *labelled), np.append(filmed, UNKNOWN)[_containing(cuts[:-1], *visited)]
    kept = stay != UNKNOWN
    person, start = np.divmod(cuts[:-1][kept], 1 << SPAN_BITS)
    return _Pieces(person, start, start + np.diff(cuts)[kept], label[stay[kept]], row[kept])


def _number(timeline: Timeline, stay: Stay) -> int:
    try:
        return timeline.number(stay.person)
    except UnknownPersonError as error:
        raise SheetError(f"{stay.where}: {error}") from None


def _containing(points: Ticks, starts: Ticks, ends: Ticks) -> Ticks:
    order = np.argsort(starts)
    latest = np.append(order, UNKNOWN)[np.searchsorted(starts[order], points, side="right") - 1]
    return np.where(points < np.append(ends, 0)[latest], latest, UNKNOWN)


def _direct_minutes(pieces: _Pieces, group: Ticks, kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each pair of labelled people, their time together in one group."""
    people, person = np.unique(pieces.person, return_inverse=True)
    person, stays = person[kept], np.array([group, pieces.start, pieces.end])[:, kept]
    together = [Presence(*stays[:, person == each]).during(*stays) for each in range(len(people))]
    matrix = np.array([np.bincount(person, each, len(people)) for each in together]) / 60_000
    return np.asarray(matrix[np.triu_indices(len(people), 1)], np.float64)


def _pairs_of_minutes(person: Ticks, group: Ticks, minutes: NDArray[np.float64]) -> float:
    own = np.unique((person << 32) + group, return_inverse=True)[1]
    return float((minutes * (np.bincount(group, minutes)[group] - np.bincount(own, minutes)[own])).sum())


def _fragmentation(confusion: NDArray[np.float64]) -> float | None:
    shares = np.cumsum(-np.sort(-confusion[confusion.any(1)], axis=1), axis=1)
    return _ratio(((shares < MOST_OF * shares[:, -1:]).sum(1) + 1).sum(), len(shares))


def _agreement(true: float, found: float, right: float) -> Agreement:
    return Agreement(sensitivity=_ratio(right, true), ppv=_ratio(right, found))


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None
