"""Find where the eyes rested, by a speed threshold that follows the tracker's noise (after Nyström and Holmqvist)."""

from collections.abc import Sequence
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
PEAK_DEVIATIONS, EDGE_DEVIATIONS = 6, 2  # above the median speed, of a saccade's peak and of its ends
SETTLING_SECONDS = 0.08  # the most that a saccade reaches past its fast part, or it would swallow a pursuit
LEAST_SECONDS = 0.03
PURSUIT_DEGREES, PURSUIT_SPEED = 1.4, 3.0  # that the gaze drifts in all, and in a second
LOST_SECONDS = 0.1  # between two rows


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
    time, seen = gaze.seconds, np.isfinite(gaze.point).all(axis=1)
    step, rests = float(np.median(np.diff(time))), []
    degrees = np.column_stack([np.interp(time, time[seen], each[seen]) for each in gaze.point.T])
    degrees *= [field_degrees, field_degrees / aspect]
    if 5 <= (window := round(SMOOTHING_SECONDS / step) | 1) <= len(time):
        velocity = savgol_filter(degrees, window, 2, deriv=1, delta=step, axis=0)
    else:
        velocity = np.diff(degrees, axis=0, prepend=degrees[:1]) / step
    speed = np.hypot(*velocity.T)
    usual = np.median(speed[seen])
    deviation = 1.4826 * np.median(np.abs(speed[seen] - usual))
    lost = ~seen | (np.diff(time, prepend=time[0]) > max(LOST_SECONDS, 3 * step))
    peaks = lost | (speed > max(LEAST_SACCADE_SPEED, usual + PEAK_DEVIATIONS * deviation))
    slopes = peaks | (speed > usual + EDGE_DEVIATIONS * deviation)
    moving = ndimage.binary_dilation(peaks, iterations=max(1, round(SETTLING_SECONDS / step)), mask=slopes)
    for (rows,) in ndimage.find_objects(ndimage.label(~moving)[0]):
        start, end = time[rows.start], time[rows.stop - 1] + step
        if end - start >= LEAST_SECONDS:
            slope = np.hypot(*np.polyfit(time[rows] - start, degrees[rows], 1)[0]) if rows.stop > rows.start + 1 else 0
            pursuit = slope > PURSUIT_SPEED and slope * (end - start) > PURSUIT_DEGREES
            rests.append([start, end, *gaze.point[rows].mean(axis=0), pursuit])
    return Fixations.of(rests)
