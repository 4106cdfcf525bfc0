"""What a run would make of each file, from its header alone."""

import json
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

import pyarrow as pa

from rayflow.errors import FootageError
from rayflow.folders import Folder, Location, absolute, open_folder
from rayflow.footage import catalogue
from rayflow.footage.recording import Recording, Status, shown
from rayflow.footage.site import Site
from rayflow.store import changes
from rayflow.store.audit import Auditor
from rayflow.store.changes import Log
from rayflow.store.policy import Policy
from rayflow.store.store import Store

REMEMBERED = "site.json"  # where the footage, the site file and the roster are, and which cameras have been shared
MOST_FOLDERS = 1000  # of footage, that are remembered
COLUMNS = ["path", "person", "status", "start", "seconds", "clock", "clock_uncertainty", "reason"]


class Checked(NamedTuple):
    files: pa.Table  # path, person, status, start, seconds, clock, clock_uncertainty, reason
    unmatched: list[str]  # what the site file or the roster names, but the footage lacks


def check(
    footage: Location,
    *,
    timezone: str | None = None,
    site: Location | None = None,
    roster: Location | None = None,
    store: Location | None = None,
) -> Checked:
    """A row for each file, or each wearer of a file. With a store, it goes by what that knows, and changes nothing."""
    folder, opened = footage_folder(footage), Store.open(store) if store else None
    told = read_site(opened, timezone, site, roster)
    old = catalogue.from_table(opened.newest(["recordings"]).recordings) if opened else []
    found = catalogue.mark_duplicates(old, account_for(folder, told, old, opened))
    if opened:
        policy = Policy.read(opened)
        found = [
            each if policy.keeps_recording(vars(each)) else each.marked(Status.IGNORED, "erased or expired")
            for each in found
        ]
    rows = sorted((row for each in found for row in _by_file(each)), key=lambda each: each.path)
    return Checked(catalogue.to_table(rows).select(COLUMNS), told.unmatched(each.path for each in rows))


def footage_folder(footage: Location, patience_seconds: float = 0) -> Folder:
    if not (folder := open_folder(footage, patience_seconds)).exists():
        raise FootageError(f"{folder} is not a folder. Footage goes in FOOTAGE/<person>/.")
    return folder


def account_for(footage: Folder, site: Site, old: list[Recording], store: Store | None) -> list[Recording]:
    """What is in the folder, and what has gone from it but gets a new start."""
    from rayflow.footage.scan import scan  # FFmpeg is slow to load

    found = catalogue.hold_shared_starts(old, scan(footage, site, old, store=store.folder if store else None))
    here = {each.content for each in found}
    gone = (
        (each for each in catalogue.reconcile(old, found) if each.content not in here)
        if site.cameras or site.files
        else ()
    )
    return found + [now for each in gone if (now := site.corrected(each)) != each]


def read_site(store: Store | None, timezone: str | None, file: Location | None, roster: Location | None) -> Site:
    """What isn't given is as in the store's last run, or leaving out an option would quietly put the clocks wrong."""
    last = _remembered(store) if store else {}
    return Site.read(
        file or last.get("site"),
        roster or last.get("roster"),
        timezone,
        Log.read(store).zone if store else None,
        last.get("shared", ()),
    )


def remember_site(store: Store, site: Site, footage: Location, file: Location | None, roster: Location | None) -> None:
    given = {name: absolute(each) for name, each in {"site": file, "roster": roster}.items() if each}
    folders = list(dict.fromkeys([absolute(footage), *footage_locations(store)]))[:MOST_FOLDERS]
    shared = {"shared": sorted(site.roster)} if given or site.roster else {}
    if (now := {**(last := _remembered(store)), **given, **shared, "footage": folders}) != last:
        store.folder.put(REMEMBERED, json.dumps(now).encode())
    if site.zone != (log := Log.read(store)).zone:
        entry = log.draft(changes.SetTimezone(zone=str(site.zone)))
        Auditor(store).note("change: timezone", change=entry.id)
        changes.write(store, entry)


def footage_locations(store: Store) -> list[str]:
    """That its runs were given, the latest first."""
    return list(_remembered(store).get("footage", ()))


def _remembered(store: Store) -> dict[str, Any]:
    return dict(json.loads(store.folder.get(REMEMBERED))) if store.folder.has(REMEMBERED) else {}


def _by_file(recording: Recording) -> list[Recording]:
    if recording.status == Status.OK and recording.reel.cut_short:
        return [recording.marked(Status.PARTIAL, "it is shorter than its header says, so only its first part is kept")]
    if not (photos := recording.reel.photos) or not recording.start:
        return [recording]
    return [
        replace(
            recording,
            path=shown(photo.file),
            start=recording.start + timedelta(seconds=photo.offset),
            seconds=None if number > 1 else recording.seconds,
            reason=recording.reason or f"photo {number} of {len(photos)} in a series",
        )
        for number, photo in enumerate(photos, 1)
    ]
