"""The Ray Data stage of `enrich`. One actor decodes a piece and detects in it, since tracking needs order."""

import pickle
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import ray

from rayflow.activity.sightings import sight
from rayflow.activity.sitemodel import SiteModel
from rayflow.activity.tracking import Pace
from rayflow.errors import RayflowError
from rayflow.folders import Folder
from rayflow.footage.pictures import LARGE_PIXELS
from rayflow.footage.pieces import Piece, sample_ends, samples
from rayflow.footage.recording import Recording
from rayflow.jobs import stages
from rayflow.jobs.describe import actor_options, stall_seconds, stream
from rayflow.jobs.hardware import Layout, claim_device
from rayflow.jobs.report import Meter
from rayflow.store.tables import SIGHTINGS

PACE = Pace(longest=8, watchful=True)
TRACKS_A_SECOND = 1000  # so that the tracks of pieces that start at different seconds have different numbers
ROWS = pa.unify_schemas([stages.RECEIPTS, SIGHTINGS.remove(SIGHTINGS.get_field_index("end"))])


class Brief(NamedTuple):
    model: SiteModel
    folder: Path  # of its base model, on the driver's machine
    labels: list[str]


class Lookout:
    def __init__(self, brief: "list[ray.ObjectRef[Brief]]", threads: int, footage: Folder) -> None:
        from rayflow.activity.finder import Finder

        (model, folder, self._labels), self._footage = ray.get(brief[0]), footage
        self._fatal: RayflowError | None = None
        try:
            self._finder = Finder(
                model, folder if folder.exists() else model.base_folder(), self._labels, claim_device(threads)
            )
        except RayflowError as error:
            self._fatal = error

    def __call__(self, pieces: pa.Table) -> Iterator[pa.Table]:
        if self._fatal:
            yield pa.Table.from_pylist([{"fatal": pickle.dumps(self._fatal)}], ROWS)
        else:
            yield from stages.work_through(pieces, self._footage, self._look, stall_seconds(self._footage), ROWS)

    def _look(self, piece: Piece) -> Iterator[dict[str, Any]]:
        pictures, first = samples(self._footage, piece, dense=False, side=LARGE_PIXELS), None
        for row in sight(pictures, self._finder.for_sequence(), self._labels, self._finder.least, PACE):
            first = int(row["offset"]) * TRACKS_A_SECOND if first is None else first
            yield row | {"boxes": [box | {"track": first + box["track"]} for box in row["boxes"]]}


def look_out(
    footage: Folder, recordings: Mapping[str, Recording], brief: Brief, layout: Layout, meter: Meter
) -> Iterator[tuple[str, pa.Table | str]]:
    """For each recording's fingerprint, yield its sightings, or the reason why it has none."""
    arguments = [ray.put(brief)], layout.describers.threads, footage

    def stage(pieces: ray.data.Dataset) -> ray.data.Dataset:
        return pieces.map_batches(Lookout, fn_constructor_args=arguments, batch_size=1, **actor_options(layout))

    for name, rows in stream(recordings, stage, layout, meter):
        meter.finish(name)
        if not isinstance(rows, str):
            rows = rows.append_column("end", [sample_ends(rows["offset"].to_numpy(), recordings[name])])
        yield name, rows
