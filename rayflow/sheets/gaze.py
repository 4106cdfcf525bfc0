"""Read an eye tracker's CSV or TSV file."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.errors import SheetError
from rayflow.folders import Location
from rayflow.sheets.cells import NoHeaderError, Sheet, Upload, read_sheet

LEAST_CONFIDENCE = 0.6
SLOWEST_STEP = 0.25  # seconds between rows. Trackers give 10 to 2,000 a second, which tells the unit of time.
FRAME_COLUMNS = ("world_index", "frame_idx")
UPSIDE_DOWN = ("gaze_timestamp", "norm_pos_x", "norm_pos_y")  # Pupil Core, whose y runs from the bottom
LAYOUTS = [
    UPSIDE_DOWN,
    ("timestamp", "norm_pos_x", "norm_pos_y", "frame_idx"),  # mobileGazeMapping
    ("timestamp_[ns]", "gaze_x_[px]", "gaze_y_[px]"),  # Pupil Neon and Invisible
    ("recording_timestamp", "gaze_point_x", "gaze_point_y"),  # Tobii Pro Lab, without units and with them
    *((f"recording_timestamp_[{unit}s]", "gaze_point_x_[mcs_px]", "gaze_point_y_[mcs_px]") for unit in "m\u03bc"),
    *((time, "x", "y") for time in ("seconds", "time", "timestamp", "t")),
]
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
MISSING = ["", "nan", "na", "n/a", "null", "none", ".", "-"]


class Gaze(NamedTuple):
    """Only the rows with a position. A blank one may be lost eyes, or another sensor's row between two good ones."""

    seconds: NDArray[np.float64]  # into the video, rising
    point: NDArray[np.float64]  # as shares of the picture, from its top left


class Video(NamedTuple):
    size: tuple[int, int]
    frame_rate: float
    seconds: float


def read_gaze(source: Location | Upload, video: Video) -> Gaze:
    layout, sheet = _read(source)
    time, x, y, confidence = (_numbers(sheet, name) for name in (*layout[:3], "confidence"))
    point = np.column_stack([x, y])
    seen = np.flatnonzero(~((confidence < LEAST_CONFIDENCE) | (point == 0).all(axis=1) | np.isnan(time + x + y)))
    rows = seen[np.unique(time[seen], return_index=True)[1]]
    if len(rows) < 2:
        raise SheetError(f"{source} has fewer than two rows with a time and a position.")
    first, time, point = np.nanmin(time), time[rows], point[rows]
    if not layout[1].startswith("norm") and np.percentile(np.abs(point), 90) > 1.5:
        point /= video.size
    if layout == UPSIDE_DOWN:
        point[:, 1] = 1 - point[:, 1]

    step = float(np.median(np.diff(time)))
    unit = next((unit for unit in (1, 1e3, 1e6) if step / unit <= SLOWEST_STEP), 1e9)
    seconds, first = time / unit, first / unit
    frames = np.fmax(*(_numbers(sheet, name)[rows] for name in FRAME_COLUMNS))
    if np.isfinite(frames).any() and video.frame_rate:
        seconds -= np.nanmedian((seconds - frames / video.frame_rate)[np.isfinite(frames)][:100])
    elif not -1 <= first < video.seconds:  # by a clock of its own
        seconds -= first
    return Gaze(seconds, point)


def _read(source: Location | Upload) -> tuple[tuple[str, ...], Sheet]:
    for layout in LAYOUTS:
        with suppress(NoHeaderError):
            sheet = read_sheet(source, layout, ["confidence", "z", *FRAME_COLUMNS])
            if pc.all(pc.equal(sheet.cells["z"], "")).as_py():  # or it is an accelerometer's
                return layout, sheet
    raise NoHeaderError(
        f"{source} needs a header with the columns seconds, x, y and no z, or those of Pupil's or Tobii's exports."
    )


def _numbers(sheet: Sheet, name: str) -> NDArray[np.float64]:
    text = pc.replace_substring(sheet.cells[name], ",", ".")
    missing = pc.is_in(pc.ascii_lower(text), pa.array(MISSING))
    sheet.refuse(pc.invert(pc.or_(missing, pc.match_substring_regex(text, NUMBER))), f"has no number as its {name}.")
    return np.array(pc.if_else(missing, "nan", text).cast(pa.float64()))
