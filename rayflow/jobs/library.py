"""Find a store's recordings again, in the folders that its runs were given."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from rayflow.errors import NotFoundError, RayflowError
from rayflow.folders import Folder, open_folder
from rayflow.footage import catalogue, photos
from rayflow.footage.files import fingerprint
from rayflow.footage.recording import IN_THE_MAP, Recording, Reel
from rayflow.footage.scan import scan
from rayflow.jobs.check import footage_locations, read_site
from rayflow.store.store import Store

GONE = "The footage is no longer where it was read. If it has moved, `rayflow run` on its new folder notes that."


class Library:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, recording: Recording) -> tuple[Folder, Recording]:
        """Its folder, and the recording with a reel. A video that has not moved is found without a scan."""
        if not recording.path.lower().endswith(photos.SUFFIXES):
            for folder in self._folders():
                with suppress(OSError), folder.open(recording.path) as file:
                    if fingerprint(file) == recording.content:
                        return folder, replace(recording, reel=Reel(recording.path, str(recording.content)))
        if found := self.scanned.get(str(recording.fingerprint)):
            return found
        raise NotFoundError(GONE)

    @cached_property
    def scanned(self) -> dict[str, tuple[Folder, Recording]]:
        """All that can be found, by fingerprint."""
        site = read_site(self._store, None, None, None)
        old = catalogue.from_table(self._store.newest(["recordings"]).recordings)  # for old rosters, and first chapters
        return {
            str(each.fingerprint): (folder, each)
            for folder in self._folders()
            for each in scan(folder, site, old, store=self._store.folder)
            if each.status in IN_THE_MAP
        }

    def _folders(self) -> Iterator[Folder]:
        for location in footage_locations(self._store):
            with suppress(RayflowError):  # a bucket that has gone
                if (folder := open_folder(location)).exists():
                    yield folder
