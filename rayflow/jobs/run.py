"""The main job: footage in, a published map out."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING

from rayflow.errors import FootageError
from rayflow.footage import catalogue
from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.jobs.report import Meter, Progress, Summary
from rayflow.store.store import Location, Store
from rayflow.store.tables import EMPTY
from rayflow.vision.weights import DEFAULT_MODEL, WEIGHTS, locate

if TYPE_CHECKING:
    from rayflow.jobs.compare import Comparers


def run(
    footage: Location,
    store: Location,
    *,
    model: str = DEFAULT_MODEL,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Summary:
    """Add the recordings under `footage/<person>/` to the store. What is in already is not decoded again."""
    began, folder = time.monotonic(), _folder(footage)
    with _Job(folder, Store.create(store), model, on_progress) as job:
        found = job.scan()
        failures = job.build_graphs(found)
        found = job.assess(found, failures)
        found = job.link_and_publish(found)
    return Summary(catalogue.to_table(found), job.meter.progress, time.monotonic() - began)


def _folder(footage: Location) -> Path:
    folder = Path(footage).expanduser().absolute()
    if not folder.is_dir():
        raise FootageError(f"{os.fspath(footage)} is not a folder. Footage goes in FOOTAGE/<person>/.")
    return folder


class _Job(ExitStack):
    """Ray, FFmpeg and the model load only in the steps that need them, so a run with nothing new is quick."""

    def __init__(self, footage: Path, store: Store, model: str, on_progress: Callable[[Progress], None]) -> None:
        super().__init__()
        self.footage, self.store, self.model, self.meter = footage, store, model, Meter(on_progress)
        heads = store.read(["recordings"]).values()
        self.old = [each for head in heads for each in catalogue.from_table(head.recordings)]
        self.known = {each.fingerprint: each for each in self.old if each.fingerprint and each.status in IN_THE_MAP}

    @cached_property
    def comparers(self) -> "Comparers":
        from rayflow.jobs.compare import Comparers
        from rayflow.jobs.embedded import embedded_ray

        self.enter_context(embedded_ray())
        return Comparers(self.store)

    def scan(self) -> list[Recording]:
        from rayflow.footage.scan import scan

        found = scan(self.footage, known=self.known, skip=self.store.shelf.root)
        if not self.old and all(each.status == Status.IGNORED for each in found):
            raise FootageError(f"There are no videos in {self.footage}. Footage goes in FOOTAGE/<person>/.")
        return found

    def build_graphs(self, found: list[Recording]) -> dict[str, str]:
        """Decode, describe and commit each unfinished recording. Returns why some failed, by fingerprint."""
        finished = self.store.finished()
        files = {
            each.fingerprint: (each.file, each.seconds or 0.0)
            for each in found
            if each.status in IN_THE_MAP and each.file and each.fingerprint and each.fingerprint not in finished
        }
        if not files:
            return {}
        from rayflow.footage.files import fingerprint
        from rayflow.jobs.describe import describe

        self.meter.expect({name: seconds for name, (_, seconds) in files.items()})
        model = locate(self.model)
        self.store.check_model(weights := fingerprint(model / WEIGHTS))
        comparers, failures = self.comparers, {}
        for name, samples in describe(files, model, self.meter.advance):
            if isinstance(samples, str):
                failures[name] = samples
            else:
                self.store.claim_model(weights)  # only now, when the model is known to work
                comparers.commit(name, samples, files[name][1])
            self.meter.finish(name)
        comparers.wait()
        return failures

    def assess(self, found: list[Recording], failures: dict[str, str]) -> list[Recording]:
        def assessed(each: Recording) -> Recording:
            if each.status not in IN_THE_MAP or not each.fingerprint or each.fingerprint in self.known:
                return each
            if reason := failures.get(each.fingerprint):
                return each.marked(Status.FAILED, reason)
            return catalogue.assess(each, self.store.graph(each.fingerprint))

        return [assessed(each) for each in found]

    def link_and_publish(self, found: list[Recording]) -> list[Recording]:
        """Publish until the one newest snapshot has these recordings. Only a run at the same time takes a second go."""
        while True:
            heads = self.store.read(["recordings"])
            catalogues = [catalogue.from_table(head.recordings) for head in heads.values()]
            old = reduce(catalogue.reconcile, catalogues or [[]])
            recordings = catalogue.reconcile(old, found)
            if catalogues == [recordings]:
                return catalogue.mark_duplicates(old, found)
            if list(whole := self.store.read()) != list(heads):
                continue
            snapshot = next(iter(whole.values()), EMPTY)
            linked = set(snapshot.visits["fingerprint"].unique().to_pylist())
            linked |= {each.fingerprint for each in next(iter(catalogues), []) if each.status in IN_THE_MAP}
            new = [each for each in recordings if each.status in IN_THE_MAP and each.fingerprint not in linked]
            if new:  # links depend on what came before, so the order must not depend on names or on timing
                in_order = sorted((each.start, str(each.fingerprint)) for each in new)
                snapshot = self.comparers.link(snapshot, [fingerprint for _, fingerprint in in_order])
            self.store.publish(snapshot._replace(recordings=catalogue.to_table(recordings)), replacing=list(heads))
