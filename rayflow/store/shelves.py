"""The tables that `enrich` adds: a file for each recording, named for what it was made from."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pyarrow as pa

from rayflow.store.parquet import get_table, put_table, read_ahead
from rayflow.store.store import Store
from rayflow.store.tables import ACTIVITY, SIGHTINGS

SETTINGS = "enrich.json"  # of the last `enrich`
SCHEMAS = {"sightings": SIGHTINGS, "activity": ACTIVITY, "scenes": ACTIVITY}


def read_settings(store: Store) -> dict[str, Any]:
    return dict(json.loads(store.folder.get(SETTINGS))) if store.folder.has(SETTINGS) else {}


class Shelf:
    def __init__(self, store: Store, name: str) -> None:
        self._folder, self._name = store.folder, name
        self._read: dict[str, tuple[str, pa.Table]] = {}  # by fingerprint, with its version

    def version(self, fingerprint: str) -> str | None:
        """A killed writer can leave two. Either is whole."""
        return self._versions.get(fingerprint, [None])[-1]

    def get(self, fingerprint: str) -> pa.Table:
        return self._get(self._file(fingerprint, self.version(fingerprint)))

    def put(self, fingerprint: str, version: str, table: pa.Table) -> None:
        put_table(self._folder, self._file(fingerprint, version), table.select(SCHEMAS[self._name].names))
        self.remove(fingerprint, but=version)
        self._versions[fingerprint] = [version]

    def remove(self, fingerprint: str, but: str | None = None) -> None:
        for version in set(self._versions.pop(fingerprint, [])) - {but}:
            self._folder.remove(self._file(fingerprint, version))

    def tables(self, fingerprints: Iterable[str]) -> dict[str, pa.Table]:
        """The newest of those that it has. They stay in memory."""
        wanted = list(fingerprints)
        while True:
            self._versions = self._list()
            newest = {each: version for each in wanted if (version := self.version(each))}
            found = {each: self._read[each] for each in newest if each in self._read}
            new = [each for each, version in newest.items() if each not in found or found[each][0] != version]
            try:
                tables = read_ahead(self._get, [self._file(each, newest[each]) for each in new])
                found |= {each: (newest[each], table) for each, table in zip(new, tables, strict=True)}
            except FileNotFoundError:  # it has just been replaced or erased
                continue
            self._read |= found
            return {each: table for each, (_, table) in found.items()}

    @cached_property
    def _versions(self) -> dict[str, list[str]]:
        return self._list()

    def _list(self) -> dict[str, list[str]]:
        versions = defaultdict(list)
        for file in self._folder.names(self._name):
            fingerprint, _, version = file.removesuffix(".parquet").rpartition("~")
            versions[fingerprint].append(version)
        return dict(versions)

    def _get(self, file: str) -> pa.Table:
        return get_table(self._folder, file, SCHEMAS[self._name])

    def _file(self, fingerprint: str, version: str | None) -> str:
        return f"{self._name}/{fingerprint}~{version}.parquet"
