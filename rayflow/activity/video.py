"""One video on its own, with no store and no Ray."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pyarrow as pa

from rayflow.activity import events
from rayflow.activity.attention import attended
from rayflow.activity.eyes import GazeFiles, is_other_log, read_fixations
from rayflow.activity.finder import Finder
from rayflow.activity.fixations import Fixations
from rayflow.activity.regions import project, windows
from rayflow.activity.sightings import BODY, HAND, Sighting, sight, unpack
from rayflow.activity.sitemodel import OBJECTS, SiteModel
from rayflow.activity.tracking import Pace
from rayflow.errors import FootageError, QueryError, SheetError
from rayflow.folders import Disk, Location
from rayflow.footage import decode
from rayflow.footage.files import explain, open_video, read_header
from rayflow.footage.pictures import LARGE_PIXELS
from rayflow.store.tables import SIGHTINGS

LONGEST_SECONDS = 60
MOST_RATE = 60
EDGES = ("left", "top", "right", "bottom")


class Watched(NamedTuple):
    """Positions are shares of the picture's width and height."""

    boxes: pa.Table  # offset, label, track, score, left, top, right, bottom, detected, attended
    activity: pa.Table  # kind, label, start_offset, end_offset, sure
    regions: pa.Table  # start_offset, end_offset, left, top, right, bottom
    fixations: pa.Table  # start_offset, end_offset, x, y, pursuit
    samples: pa.Table  # offset, end, detected


def watch(
    video: Location,
    *,
    objects: Iterable[str] | None = None,
    detector: Location | None = None,
    gaze: Location | None = None,
    rate: float = 1,
    longest: float = LONGEST_SECONDS,
    moving: bool = False,
    on_second: Callable[[float, float], None] = lambda *_: None,
) -> Watched:
    """Track `objects` through a video, at `rate` samples a second, detecting at least every `longest` seconds."""
    if not 1 <= rate <= MOST_RATE or not longest >= 1:
        raise QueryError(f"The rate must be from 1 to {MOST_RATE}, and the longest interval at least 1.")
    path, model = Path(video), SiteModel.load(detector)
    labels = model.labels([*BODY, *OBJECTS] if objects is None else objects)
    try:
        with path.open("rb") as file:
            seconds = read_header(file).seconds
            eyes = _fixations(path, Path(gaze) if gaze else None)
            finder = Finder(model, model.base_folder(), labels)
            with open_video(file) as container:
                samples = (
                    decode.samples(container, decode.Span(), side=LARGE_PIXELS)
                    if rate == 1
                    else decode.dense_samples(container, decode.Span(), rate=rate, square=False, side=LARGE_PIXELS)
                )
                rows = []
                for row in sight(
                    samples,
                    finder.for_sequence(),
                    labels,
                    finder.least,
                    Pace(longest, HAND in labels),
                    fixed=not moving,
                ):
                    rows.append(row)
                    on_second(row["offset"], seconds)
    except av.FFmpegError as error:
        raise FootageError(f"{path} is {explain(error)}.") from error
    if not rows:
        raise FootageError(f"None of the frames of {path} can be decoded.")
    ends = [*(row["offset"] for row in rows[1:]), rows[-1]["offset"] + 1 / rate]
    table = pa.Table.from_pylist([row | {"end": end} for row, end in zip(rows, ends, strict=True)], SIGHTINGS)
    sightings = unpack(table)
    return Watched(
        _boxes(table, np.concatenate(attended(sightings, eyes)) if eyes else None),
        events.to_table(events.what_happened(sightings, eyes)),
        _regions(sightings),
        (eyes or Fixations.of()).table(),
        table.select(["offset", "end", "detected"]),
    )


def _fixations(video: Path, gaze: Path | None) -> Fixations | None:
    folder = Disk(str(video.parent))
    beside = GazeFiles(folder.names()).of(video.name)
    try:
        return read_fixations(folder, video.name, gaze or video.with_name(str(beside))) if gaze or beside else None
    except SheetError as error:
        if gaze or not is_other_log(str(beside), error):
            raise
        return None


def _boxes(sightings: pa.Table, looked_at: object) -> pa.Table:
    boxes = sightings["boxes"].combine_chunks()
    own, sample = pa.Table.from_struct_array(boxes.flatten()), sightings.take(boxes.value_parent_indices())
    corners = np.reshape(own["corners"].to_pylist(), (-1, 4)).round(4)
    return pa.table(
        {
            "offset": sample["offset"],
            **{name: own[name] for name in ("label", "track")},
            "score": own["score"].to_numpy().astype(float).round(3),
            **dict(zip(EDGES, corners.T, strict=True)),
            "detected": sample["detected"],
            "attended": pa.nulls(len(own), pa.bool_()) if looked_at is None else looked_at,
        }
    )


def _regions(sightings: list[Sighting]) -> pa.Table:
    rows = [
        [each.sightings[0].start, each.sightings[-1].end, *box]
        for each in windows(sightings)
        for box in project(each).regions
    ]
    return pa.table(list(np.reshape(rows, (-1, 6)).round(4).T), ["start_offset", "end_offset", *EDGES])
