"""Find where the eyes rested, by a speed threshold that follows the tracker's noise (after Nyström and Holmqvist)."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import ndimage
from scipy.signal import savgol_filter

from rayflow.sheets.gaze import Gaze

FIELD_DEGREES = 90  # across the picture of a usual scene camera
SMOOTHING_SECONDS = 0.01
LEAST_SACCADE_SPEED = 45  # degrees a second
PEAK_DEVIATIONS, EDGE_DEVIATIONS = 6, 3  # above the median speed, of a saccade's peak and of its ends
SETTLING_SECONDS = 0.08  # the most that a saccade reaches past its fast part, or it would swallow a pursuit
LEAST_SECONDS = 0.03
TURNING_SECONDS = 0.006  # for which the eye is slow as it swings back from overshooting
DRIFT_SECONDS = 0.25  # over which a slow movement stands out from the noise
PURSUIT_DEGREES, PURSUIT_SPEED = 1.0, 2.0  # that the gaze drifts in all, and in a second
LOST_SECONDS = 0.1  # between two rows
Track = NDArray[np.float64]  # a row of degrees across, degrees down and seconds for each sample


class Fixations(NamedTuple):
    """With smooth pursuits. To a camera on a turning head, a fixation looks like one."""

    start: NDArray[np.float64]
    end: NDArray[np.float64]
    point: NDArray[np.float32]  # the mean, as shares of the picture
    pursuit: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: Sequence[Sequence[float]] = ()) -> Self:
        found = np.reshape(rows, (-1, 5))
        return cls(found[:, 0], found[:, 1], found[:, 2:4].astype(np.float32), found[:, 4] > 0)

    def table(self) -> pa.Table:
        columns = [each.astype(float).round(4) for each in (self.start, self.end, *self.point.T)]
        return pa.table([*columns, self.pursuit], ["start_offset", "end_offset", "x", "y", "pursuit"])


def fixations(gaze: Gaze, aspect: float, field_degrees: float = FIELD_DEGREES) -> Fixations:
    time, step = gaze.seconds, float(np.median(np.diff(gaze.seconds)))
    track = np.column_stack([gaze.point * [field_degrees, field_degrees / aspect], time])
    rows = [
        [time[first], time[last - 1] + step, *gaze.point[first:last].mean(axis=0), pursuit]
        for (rest,) in ndimage.find_objects(ndimage.label(~_moving(track, step))[0])
        for first, last, pursuit in _phases(track, step, rest)
        if time[last - 1] + step - time[first] >= LEAST_SECONDS
    ]
    return Fixations.of(rows)


def _moving(track: Track, step: float) -> NDArray[np.bool_]:
    """The saccades, with the wobble that follows them, and the edges of blinks."""
    speed, time = _speed(track, step, SMOOTHING_SECONDS), track[:, 2]
    usual = np.median(speed)
    deviation = 1.4826 * np.median(np.abs(speed - usual))
    lost = np.diff(time, prepend=time[0]) > max(LOST_SECONDS, 3 * step)
    peaks = lost | (speed > max(LEAST_SACCADE_SPEED, usual + PEAK_DEVIATIONS * deviation))
    slopes = ndimage.grey_closing(speed, 1 + round(TURNING_SECONDS / step)) > usual + EDGE_DEVIATIONS * deviation
    return np.asarray(ndimage.binary_dilation(peaks, iterations=max(1, round(SETTLING_SECONDS / step)), mask=slopes))


def _phases(track: Track, step: float, rest: slice) -> Iterator[tuple[int, int, bool]]:
    """The rows of each fixation and pursuit between two saccades. One may pass into the other with no jump."""
    drift = _speed(track[rest], step, DRIFT_SECONDS)
    runs = ndimage.label(drift > PURSUIT_SPEED)[0]
    pursuit = (runs > 0) & (np.bincount(runs, drift * step) > PURSUIT_DEGREES)[runs]
    for first, last in pairwise([0, *(np.flatnonzero(np.diff(pursuit)) + 1).tolist(), len(pursuit)]):
        yield rest.start + first, rest.start + last, bool(pursuit[first])


def _speed(track: Track, step: float, seconds: float) -> NDArray[np.float64]:
    """In degrees a second, of a line through the samples within so many seconds."""
    if (window := min(round(seconds / step), len(track) - 1) | 1) >= 5:
        change = savgol_filter(track, window, 1, deriv=1, axis=0)
    else:
        change = np.diff(track, axis=0, prepend=track[:1] - [0, 0, step])
    return np.asarray(np.hypot(*change[:, :2].T) / change[:, 2])
