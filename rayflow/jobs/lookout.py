"""The Ray Data stage of `enrich`. One actor decodes a piece and detects in it, since tracking needs order."""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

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
    base: Path | dict[str, bytes]  # its base model's folder; or its files, for machines that can't see that
    labels: list[str]

    @classmethod
    def of(cls, model: SiteModel, base: Path, labels: list[str], layout: Layout) -> Self:
        if layout.one_machine:
            return cls(model, base, labels)
        return cls(model, {each.name: each.read_bytes() for each in base.iterdir() if each.is_file()}, labels)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        if isinstance(self.base, Path):
            yield self.base
            return
        with TemporaryDirectory() as folder:
            for name, content in self.base.items():
                Path(folder, name).write_bytes(content)
            yield Path(folder)


class Lookout:
    def __init__(self, brief: "list[ray.ObjectRef[Brief]]", threads: int, footage: Folder) -> None:
        from rayflow.activity.finder import Finder

        own = ray.get(brief[0])
        self._labels, self._footage = own.labels, footage
        self._fatal: RayflowError | None = None
        try:
            with own.folder() as folder:
                self._finder = Finder(own.model, folder, own.labels, claim_device(threads))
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
