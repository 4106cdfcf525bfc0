"""The second job: what happened in each place. It adds tables to a store, and changes none of the main job's."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from rayflow.errors import QueryError, RayflowError
from rayflow.folders import OUTAGE_SECONDS, Folder, Location, absolute
from rayflow.footage import catalogue
from rayflow.footage.recording import IN_THE_MAP, Recording
from rayflow.jobs.report import Meter, Progress
from rayflow.sheets.cells import Upload
from rayflow.store import erasure
from rayflow.store.audit import Auditor
from rayflow.store.changes import Log
from rayflow.store.policy import Policy
from rayflow.store.shelves import SETTINGS, Shelf, read_settings
from rayflow.store.store import Store

if TYPE_CHECKING:
    from rayflow.activity.fixations import Fixations

METHOD_VERSION = 1  # of detecting and tracking. A new one makes the next `enrich` look at everything again.


@dataclass
class Enrichment:
    recordings: int  # in the map
    watched: int = 0  # by this call
    with_gaze: int = 0
    kinds: list[str] = field(default_factory=list)  # of area; none unless there are examples of two
    problems: dict[str, str] = field(default_factory=dict)  # by path: why it lacks sightings, or its gaze
    notes: list[str] = field(default_factory=list)


def enrich(
    store: Location,
    *,
    objects: Iterable[str] | None = None,
    detector: Location | None = None,
    scenes: Location | None = None,
    model: str | None = None,
    gpus: int | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Enrichment:
    """Find the kinds of area, the objects, the touches and the looks. What has been done is not done again.

    `objects`, the `detector`, the folder of example pictures of `scenes` and the descriptor `model` are those of the
    last call, unless given.
    """
    job = _Job(Store.open(store, OUTAGE_SECONDS), Meter(on_progress))
    given: dict[str, Any] = {
        "objects": None if objects is None else list(objects),
        "model": model,
        "scenes": scenes and absolute(scenes),
    }
    given["detector"] = absolute(detector) if detector and Path(detector).exists() else detector and str(detector)
    settings = read_settings(job.store) | {name: value for name, value in given.items() if value is not None}
    try:
        job.classify_scenes(settings.get("scenes"), settings.get("model"))
        job.watch(settings, gpus)
        job.find_events()
    finally:
        job.store.touch()
    return job.report


class _Job:
    """Ray and the models load only in the steps that need them."""

    def __init__(self, store: Store, meter: Meter) -> None:
        self.store, self.meter, self.log = store, meter, Log.read(store)
        Auditor(store).note("enrich")
        erasure.sweep_if_due(store, Policy(store, self.log))
        found = catalogue.from_table(store.newest(["recordings"]).recordings)
        self.recordings = {str(each.fingerprint): each for each in found if each.status in IN_THE_MAP}
        if not self.recordings:
            raise QueryError(f"{store.folder} has no footage to enrich. Add some with `rayflow run` first.")
        self.sightings, self.activity = Shelf(store, "sightings"), Shelf(store, "activity")
        self.report = Enrichment(len(self.recordings))

    @cached_property
    def footage(self) -> dict[str, tuple[Folder, Recording]]:
        """Of the recordings that are still there."""
        from rayflow.jobs.library import Library

        return {name: each for name, each in Library(self.store).scanned.items() if name in self.recordings}

    def classify_scenes(self, examples: str | None, model: str | None) -> None:
        """From the vectors that the store has, so it needs no footage."""
        from rayflow.activity.areas import Areas

        areas, shelf = Areas.learn(self.store, self.log, examples, model), Shelf(self.store, "scenes")
        self.report.kinds = areas.kinds.names if areas else []
        for name in self.recordings:
            if not areas:
                shelf.remove(name)
            elif shelf.version(name) != areas.version:
                self._put(shelf, name, areas.version, lambda name: areas.of(self.store, name))

    def watch(self, settings: dict[str, Any], gpus: int | None) -> None:
        from rayflow.activity.sightings import BODY
        from rayflow.activity.sitemodel import OBJECTS, SiteModel
        from rayflow.jobs.library import GONE

        model = SiteModel.load(settings.get("detector"))
        labels = model.labels([*BODY, *settings.get("objects", OBJECTS)])
        version = _digest(METHOD_VERSION, model.fingerprint(), sorted(labels))
        todo = defaultdict[str, dict[str, Recording]](dict)
        for name, recording in self.recordings.items():
            if self.sightings.version(name) != version and name in self.footage:
                todo[str(self.footage[name][0])][name] = self.footage[name][1].like(recording)
            elif self.sightings.version(name) != version:
                self.report.problems[recording.path] = GONE
        base = model.base_folder() if todo else Path()  # before anything is remembered, so that a wrong name isn't
        self.store.folder.put(SETTINGS, json.dumps(settings | {"version": version}).encode())
        if not todo:
            return
        from rayflow.jobs.lookout import Brief, look_out
        from rayflow.jobs.workers import laid_out

        self.meter.expect({name: each.seconds_to_decode for own in todo.values() for name, each in own.items()})
        with laid_out(gpus) as layout:
            brief = Brief.of(model, base, labels, layout)
            for own in todo.values():
                folder = self.footage[next(iter(own))][0]
                for name, rows in look_out(folder, own, brief, layout, self.meter):
                    if isinstance(rows, str):
                        self.report.problems[own[name].path] = rows
                    else:
                        self.report.watched += self._put(self.sightings, name, version, lambda _, rows=rows: rows)

    def find_events(self) -> None:
        """Looks outlast their gaze file, as visits outlast their video."""
        from rayflow.activity.eyes import GazeFiles
        from rayflow.footage.files import fingerprint

        beside: Callable[..., GazeFiles] = cache(lambda *where: GazeFiles(where[0].names(where[1])))
        for name in filter(self.sightings.version, self.recordings):
            version, gaze = str(self.sightings.version(name)), None
            if name in self.footage and not self.footage[name][1].reel.photos:
                folder, found = self.footage[name]
                if gaze := beside(folder, found.reel.file.rpartition("/")[0]).of(found.reel.file):
                    version += "-"
                    with suppress(OSError), folder.open(gaze) as file:  # reading it will say what is wrong
                        version += fingerprint(file)[:12]
            if not (self.activity.version(name) or "").startswith(version):
                eyes = self._fixations(name, gaze) if gaze else None
                self._put(
                    self.activity,
                    name,
                    version if eyes else version.partition("-")[0],
                    partial(self._events, eyes=eyes),
                )
            self.report.with_gaze += "-" in (self.activity.version(name) or "")

    def _events(self, name: str, eyes: "Fixations | None") -> pa.Table:
        from rayflow.activity import events, sightings

        return events.to_table(events.what_happened(sightings.unpack(self.sightings.get(name)), eyes))

    def _fixations(self, name: str, gaze: str) -> "Fixations | None":
        from rayflow.activity.eyes import is_other_log, read_fixations

        folder, found = self.footage[name]
        try:
            return read_fixations(folder, found.reel.file, Upload(gaze, folder.get(gaze)))
        except (RayflowError, OSError) as error:
            if is_other_log(gaze, error):
                self.report.notes.append(f"Not taken for gaze: {error}")
            else:
                self.report.problems[found.path] = str(error)
            return None

    def _put(self, shelf: Shelf, name: str, version: str, make: Callable[..., pa.Table]) -> bool:
        """An erasure writes its tombstone first, so either its sweep finds this file or the second look finds it."""
        try:
            if self._allowed(name):
                shelf.put(name, version, make(name))
        except FileNotFoundError:
            if self._allowed(name):
                raise
        if not (allowed := self._allowed(name)):
            shelf.remove(name)
        return allowed

    def _allowed(self, name: str) -> bool:
        self.log = Log.read(self.store, self.log)
        return Policy(self.store, self.log).keeps_recording(vars(self.recordings[name]))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
