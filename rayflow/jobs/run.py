"""The main job: footage in, a published map out."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

import pyarrow as pa

from rayflow.errors import FootageError, StoreError
from rayflow.folders import OUTAGE_SECONDS, Folder, Location
from rayflow.footage import catalogue
from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.footage.site import Site
from rayflow.footage.survey import anchor
from rayflow.jobs.check import account_for, footage_folder, read_site, remember_site
from rayflow.jobs.methods import Method, MethodName, choose
from rayflow.jobs.report import Meter, Progress, Summary
from rayflow.sheets.stays import read_stays
from rayflow.store import erasure, plans
from rayflow.store.audit import Auditor
from rayflow.store.changes import Log
from rayflow.store.parquet import read_ahead
from rayflow.store.policy import Policy
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY
from rayflow.vision.weights import Weights, fetch

if TYPE_CHECKING:
    from rayflow.jobs.workers import Workers


def run(
    footage: Location,
    store: Location,
    *,
    timezone: str | None = None,
    site: Location | None = None,
    roster: Location | None = None,
    method: str = MethodName.DEFAULT,
    model: str | None = None,
    survey: Location | None = None,
    gpus: int | None = None,
    full_gpu: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Summary:
    """Add the recordings under `footage/<person>/` to the store. What is in already is not decoded again.

    `timezone`, the `site` file and the `roster` are those of the last run, unless given.
    `survey` is a CSV of where a surveyor was when, which replaces any that the store has.
    `gpus` is how many to ask for; by default, as many as the cluster has or can grow to.
    With `full_gpu` they decode and compare as well as describe, which has not yet been run on a GPU.
    """
    began, folder = time.monotonic(), footage_folder(footage, OUTAGE_SECONDS)
    chosen, model = choose(method, model, surveyed=bool(survey), full_gpu=full_gpu)
    with _Job(folder, Store.create(store, OUTAGE_SECONDS), chosen, model, gpus, Meter(on_progress)) as job:
        told = read_site(job.store, timezone, site, roster)
        stays = read_stays(survey, told.zone) if survey else []
        found = job.allowed(everything := job.scan(told))
        remember_site(job.store, told, footage, site, roster)
        anchors = anchor(stays, catalogue.reconcile(job.old, found)) if survey else None
        failures = job.build_graphs(found)
        found = job.assess(job.allowed(found), failures)
        found = job.link_and_publish(found, anchors)
        job.finish(found)
    moved = {now.path: str(was.person) for was, now in catalogue.reassignments(job.old, found)}
    mapped = job.store.newest(["rooms"]).rooms["name"].to_pylist() if stays else []
    unseen = sorted({stay.room for stay in stays}.difference(mapped))
    unmatched = told.unmatched([*(each.path for each in everything), *(each.path for each in job.old)])
    return Summary(
        catalogue.to_table(found),
        moved,
        unseen,
        unmatched,
        len(everything) - len(found),
        job.meter.progress,
        time.monotonic() - began,
    )


class _Job(ExitStack):
    """Ray, FFmpeg and the model load only in the steps that need them, so a run with nothing new is quick."""

    def __init__(
        self, footage: Folder, store: Store, method: Method, model: str, gpus: int | None, meter: Meter
    ) -> None:
        super().__init__()
        self.footage, self.store, self.gpus, self.meter = footage, store, gpus, meter
        self.method, self.model = method, model
        store.check_model(method.name)
        Auditor(store).note("run")
        self.log = Log.read(store)
        self.policy = Policy(store, self.log)
        erasure.sweep_if_due(store, self.policy)
        heads = store.read(["recordings"]).values()
        self.old = [each for head in heads for each in catalogue.from_table(head.recordings)]
        self.known = {each.fingerprint: each for each in self.old if each.fingerprint and each.status in IN_THE_MAP}

    @cached_property
    def workers(self) -> "Workers":
        from rayflow.jobs.workers import start

        return self.enter_context(start(self.store, self.method, self.gpus))

    @cached_property
    def weights(self) -> Weights:
        weights = fetch(self.model)
        self.store.check_model(self.method.name, weights.fingerprint)
        return weights

    def scan(self, site: Site) -> list[Recording]:
        found = account_for(self.footage, site, self.old, self.store)
        if all(each.status == Status.IGNORED for each in found):
            raise FootageError(f"There are no videos in {self.footage}. Footage goes in FOOTAGE/<person>/.")
        for was, now in catalogue.reassignments(self.old, found):
            if was.path.endswith(f"/{now.path}") or now.path.endswith(f"/{was.path}"):
                raise FootageError(
                    f"The store has {now.path} as {was.path}, so {self.footage} is the wrong level of folder: "
                    f"it would give {was.person}'s visits to {now.person!r}. Give the folder of people's folders."
                )
        return found

    def allowed(self, recordings: list[Recording]) -> list[Recording]:
        """Without those that have been erased or have expired, by now."""
        self.log = Log.read(self.store, self.log)
        policy = Policy(self.store, self.log)
        return [each for each in recordings if not policy.signature or policy.keeps_recording(vars(each))]

    def build_graphs(self, found: list[Recording]) -> dict[str, str]:
        """Decode, describe and commit each unfinished recording. Returns why some failed, by fingerprint."""
        finished = self.store.finished()
        todo = {name: each for name, each in self._unknown(found).items() if name not in finished}
        if not todo:
            return {}
        self.meter.expect({name: each.seconds_to_decode for name, each in todo.items()})
        weights = self.weights  # before Ray starts, so that a wrong model is refused at once
        plans.write(self.store, (self.policy.trace(vars(each)) for each in todo.values()))
        return self.workers.build_graphs(self.footage, todo, weights, self.meter)

    def assess(self, found: list[Recording], failures: dict[str, str]) -> list[Recording]:
        unknown = self._unknown(found)
        decoded = [name for name in unknown if name not in failures]
        graphs = zip(decoded, read_ahead(partial(self.store.graph, columns=catalogue.ASSESSED), decoded), strict=True)
        outcomes = {name: catalogue.assess(unknown[name], graph) for name, graph in graphs}
        outcomes |= {name: unknown[name].marked(Status.FAILED, reason) for name, reason in failures.items()}
        decoding = self.known | outcomes
        found = [each.like(decoding[str(each.fingerprint)]) if each.status in IN_THE_MAP else each for each in found]
        if outcomes:
            self.workers.count_failures(found)
        return found

    def link_and_publish(self, found: list[Recording], anchors: pa.Table | None) -> list[Recording]:
        """Publish until the one newest snapshot has these recordings. Only a run at the same time takes a second go."""
        while True:
            heads = self.store.read(["recordings", "anchors"])
            catalogues = [catalogue.from_table(head.recordings) for head in heads.values()]
            old = reduce(catalogue.reconcile, catalogues or [[]])
            recordings = catalogue.reconcile(old, found := self.allowed(found))
            surveys = [head.anchors for head in heads.values()] or [EMPTY.anchors]
            survey = max(surveys, key=len) if anchors is None else anchors  # a run at the same time may have given one
            surveyed = not all(map(survey.equals, surveys))
            if catalogues == [recordings] and not surveyed:
                return catalogue.mark_duplicates(old, found)
            linked = {each.fingerprint for each in next(iter(catalogues), []) if each.status in IN_THE_MAP}
            new = [each for each in recordings if each.status in IN_THE_MAP and each.fingerprint not in linked]
            self._publish(list(heads), catalogue.to_table(recordings), new, survey if surveyed else None)

    def _publish(self, heads: list[str], recordings: pa.Table, new: list[Recording], survey: pa.Table | None) -> None:
        """Does nothing if another writer has moved on from these heads."""
        if list(whole := self.store.read()) != heads:
            return
        snapshot = next(iter(whole.values()), EMPTY)
        linked = set(snapshot.visits["fingerprint"].unique().to_pylist())
        # Links depend on what came before, so the order must not depend on names or on timing.
        in_order = sorted((each.start, str(each.fingerprint)) for each in new if each.fingerprint not in linked)
        if in_order or survey is not None:
            from rayflow.jobs.comparer import Addition

            addition = Addition(heads, recordings, [name for _, name in in_order], survey)
            try:
                self.workers.publish(addition, self.weights, self.log)
            except StoreError:  # if an erasure has just taken a graph away, the caller tries again without it
                if Policy.read(self.store).signature == Policy(self.store, self.log).signature:
                    raise
        else:
            self.store.publish(snapshot._replace(recordings=recordings), replacing=heads)

    def finish(self, found: list[Recording]) -> None:
        plans.close(self.store, {each.fingerprint for each in found})
        erasure.sweep_if_changed(self.store, self.policy)
        if self.store.folder.names("plans"):  # a run that was killed may have gone on writing after an erasure
            erasure.sweep(self.store)
        self.store.touch()

    def _unknown(self, found: list[Recording]) -> dict[str, Recording]:
        """The usable recordings that are not in the map yet, by fingerprint."""
        usable = {str(each.fingerprint): each for each in found if each.status in IN_THE_MAP}
        return {name: each for name, each in usable.items() if name not in self.known}
