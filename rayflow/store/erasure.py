"""Remove from everywhere in the store what its policy forbids. Doing it twice, or after a crash, is harmless."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.names import fold
from rayflow.store import answers, changes, imports, plans, shelves
from rayflow.store.changes import Log
from rayflow.store.policy import NEVER, Policy
from rayflow.store.store import Store
from rayflow.store.tables import SAVED_VISITS, Snapshot

SWEPT = "swept"  # holds the signature of the policy that was last carried out


def sweep_if_due(store: Store, policy: Policy) -> bool:
    if not policy.signature or (store.folder.has(SWEPT) and store.folder.get(SWEPT).decode() == policy.signature):
        return False
    sweep(store)
    return True


def sweep_if_changed(store: Store, since: Policy) -> None:
    """Call after writing what was allowed then, which a sweep may have come too early for."""
    if Policy.read(store).signature != since.signature:
        sweep(store)


def has_name(store: Store, person: str) -> bool:
    """Whether a saved answer names someone, who may be nowhere else in the store."""
    return any(fold(person) in map(fold, answers.names(answers.read(store, each))) for each in answers.ids(store))


def sweep(store: Store) -> None:
    """Goes round again if the policy has changed meanwhile, since a rewritten file may have undone the newer sweep."""
    done = ""
    while (policy := Policy(store, log := Log.read(store))).signature != done:
        store.revise(lambda snapshot: _without_recordings(snapshot, policy))
        store.drop_unfinished()
        sources = _sweep_footage(store, policy)
        _sweep_sheets(store, policy, log)
        _sweep_answers(store, policy)
        for entry in log.entries:
            if isinstance(it := entry.change, changes.Reassign) and not {*it.visits, *it.openings.values()} & sources:
                store.folder.remove(f"changes/{entry.name}")
        store.folder.tidy()
        store.folder.put(SWEPT, (done := policy.signature).encode())
        store.touch()


def _without_recordings(snapshot: Snapshot, policy: Policy) -> Snapshot:
    """Links that went through the removed visits go too. So the rooms of the rest are settled, not merged anew."""
    allowed = [policy.keeps_recording(row) for row in snapshot.recordings.to_pylist()]
    recordings = snapshot.recordings.filter(pa.array(allowed, pa.bool_()))
    known = recordings["fingerprint"].combine_chunks()
    kept = pc.is_in(snapshot.visits["fingerprint"], known).to_numpy()
    if kept.all():
        return snapshot._replace(recordings=recordings)

    place = snapshot.visits["place"].to_numpy()
    visits, places = np.flatnonzero(kept), np.unique(place[kept])

    def rest(table: pa.Table, rows: NDArray[np.bool_], **numberings: NDArray[np.int64]) -> pa.Table:
        table = table.filter(rows)
        for name, numbers in numberings.items():
            table = _with(table, name, np.searchsorted(numbers, table[name].to_numpy()))
        return table

    def stays(table: pa.Table, column: str = "visit") -> NDArray[np.bool_]:
        return np.asarray(kept[table[column].to_numpy()])

    def rest_of_links(links: pa.Table) -> pa.Table:
        return rest(links, stays(links) & stays(links, "other"), visit=visits, other=visits)

    exemplars, nodes = snapshot.exemplars, snapshot.nodes
    mapped = rest(snapshot.map, kept, visit=visits)
    return snapshot._replace(
        recordings=recordings,
        visits=rest(snapshot.visits, kept, visit=visits, place=places),
        links=snapshot.links.changed(rest_of_links),
        vectors=snapshot.vectors.changed(lambda vectors: rest(vectors, stays(vectors), visit=visits)),
        exemplars=rest(exemplars, stays(exemplars), visit=visits),
        nodes=rest(nodes, kept[np.argsort(place, stable=True)], place=places) if len(nodes) else nodes,
        anchors=snapshot.anchors.filter(pc.is_in(snapshot.anchors["fingerprint"], known)),
        map=_with(mapped, "settled", np.ones(len(mapped), bool)),
    )


def _with(table: pa.Table, name: str, values: object) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, pa.array(values))


def _sweep_footage(store: Store, policy: Policy) -> set[str]:
    """Remove the files of recordings that are neither published nor planned. Returns the sources that are left."""
    # In this order, so that a run which moves on meanwhile is seen at one stage or the next.
    files = [
        f"{folder}/{name}" for folder in ("graphs", "samples", *shelves.SCHEMAS) for name in store.folder.names(folder)
    ]
    kept: set[str] = set()
    for name, traces in plans.read(store):
        if len(allowed := list(filter(policy.keeps, traces))) < len(traces):
            plans.write(store, allowed)
            store.folder.remove(name)
        kept.update(str(each.fingerprint) for each in allowed)
    for head in store.read(["recordings"]).values():
        kept.update(head.recordings["fingerprint"].to_pylist(), head.recordings["opening"].to_pylist())
    for file in files:
        if file.partition("/")[2].removesuffix(".parquet").partition("~")[0] not in kept:
            store.folder.remove(file)
    return kept.union(imports.sheets(store))


def _sweep_sheets(store: Store, policy: Policy, log: Log) -> None:
    written = {change.sheet: entry.time for entry, change in log.standing(changes.Import)}
    for sheet in imports.sheets(store):
        with suppress(FileNotFoundError, NotADirectoryError):  # an import that is under way sweeps when it ends
            imported = imports.read(store, sheet)
            if not (kept := policy.keeps_stays(imported.stays, written.get(sheet, NEVER))).all():
                imports.write(store, sheet, imported.only(kept))


def _sweep_answers(store: Store, policy: Policy) -> None:
    whole = answers.ids(store)
    for answer in store.folder.names("answers"):
        if not (document := answers.document(store, answer)):
            continue
        visits = answers.visits(store, answer) if answer in whole else SAVED_VISITS.empty_table()
        saved = datetime.fromisoformat(document["as_of"])
        left = visits.filter(policy.keeps_stays(visits, saved))
        scrubbed = answers.renamed(document, _renamer(policy, saved, visits, left))
        if len(left) < len(visits):
            scrubbed["whole"] = False
        if scrubbed != document or len(left) < len(visits):
            answers.write(store, answer, scrubbed, left if answer in whole else None)


def _renamer(policy: Policy, saved: datetime, visits: pa.Table, left: pa.Table) -> Callable[[str], str]:
    """A name goes with the last of its visits in the answer. One that had none goes when the answer itself expires."""
    had, has = (set(map(fold, table["person"].unique().to_pylist())) for table in (visits, left))

    @cache
    def rename(person: str) -> str:
        gone = policy.erased_at(person) > saved or (
            fold(person) not in has and (fold(person) in had or saved < policy.cutoff)
        )
        return answers.REMOVED if gone else person

    return rename
