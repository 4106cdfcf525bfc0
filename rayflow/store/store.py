"""A store: each recording's samples and graph, written once, and snapshots of the whole archive."""

import json
import os
from collections.abc import Collection
from uuid import uuid4

import pyarrow as pa

from rayflow.errors import StoreError
from rayflow.store.shelf import Shelf
from rayflow.store.tables import EMPTY, FORMAT_VERSION, GRAPH, SAMPLES, SNAPSHOT_SCHEMAS, Snapshot

Location = str | os.PathLike[str]
HEADER = "store.json"
MARKER = "complete"


class Store:
    """Needs no lock. Objects are written whole under names that nobody else uses, or with content that is the same."""

    def __init__(self, location: Location) -> None:
        self.shelf = Shelf(location)
        root = self.shelf.root
        if not self.shelf.has(HEADER):
            raise StoreError(f"There is no store at {root}. `rayflow run FOOTAGE --store STORE` makes one.")
        try:
            version = json.loads(self.shelf.get(HEADER))["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{root / HEADER} is damaged. Restore it from a backup.") from error
        if version != FORMAT_VERSION:
            raise StoreError(f"{root} has format {version}, and this rayflow reads {FORMAT_VERSION}. Upgrade rayflow.")

    @classmethod
    def create(cls, location: Location) -> "Store":
        """Open the store, making it first if the folder is missing or empty."""
        shelf = Shelf(location)
        names = set(shelf.names()) - {"lost+found"}
        if not names:
            shelf.put(HEADER, json.dumps({"format_version": FORMAT_VERSION}).encode())
        elif not shelf.has(HEADER):
            raise StoreError(f"{shelf.root} has other files in it. Give the store a new or empty folder.")
        return cls(location)

    def check_model(self, fingerprint: str) -> None:
        """Vectors of two models can't be compared, so a store keeps to one."""
        if others := [name for name in self.shelf.names("model") if name != fingerprint]:
            raise StoreError(
                f"{self.shelf.root} was built with another model (weights {others[0]}, not {fingerprint}). "
                "Use that model, or a new store."
            )

    def claim_model(self, fingerprint: str) -> None:
        """Call before committing this model's samples. Of two runs that claim at once, at least one backs off."""
        if self.shelf.has(f"model/{fingerprint}"):
            return
        self.shelf.put(f"model/{fingerprint}", b"")
        try:
            self.check_model(fingerprint)
        except StoreError:
            self.shelf.remove(f"model/{fingerprint}")
            raise

    def finished(self) -> set[str]:
        """The fingerprints of the recordings that need no more decoding."""
        return {name.removesuffix(".parquet") for name in self.shelf.names("graphs")}

    def commit(self, fingerprint: str, samples: pa.Table, graph: pa.Table) -> None:
        self.shelf.put_table(f"samples/{fingerprint}.parquet", samples)
        self.shelf.put_table(f"graphs/{fingerprint}.parquet", graph)

    def samples(self, fingerprint: str) -> pa.Table:
        return self.shelf.get_table(f"samples/{fingerprint}.parquet", SAMPLES)

    def graph(self, fingerprint: str) -> pa.Table:
        return self.shelf.get_table(f"graphs/{fingerprint}.parquet", GRAPH)

    def heads(self) -> list[str]:
        """The newest generation's complete snapshots. There are several only if runs published at the same moment."""
        while True:
            names = self.shelf.names("snapshots")
            complete = [name for name in names if self.shelf.has(f"snapshots/{name}/{MARKER}")]
            if names == self.shelf.names("snapshots"):
                return [name for name in complete if _generation(name) == _generation(complete[-1])]

    def read(self, tables: Collection[str] = Snapshot._fields) -> dict[str, Snapshot]:
        """The heads by name, with only the given tables filled in."""
        while True:
            heads = self.heads()
            try:
                return {head: EMPTY._replace(**{name: self._table(head, name) for name in tables}) for head in heads}
            except FileNotFoundError as error:
                if heads == self.heads():  # otherwise a run replaced them while they were being read
                    raise StoreError(f"{error.filename} is missing. Restore it from a backup.") from error

    def newest(self, tables: Collection[str]) -> Snapshot:
        """Empty until the first run has finished."""
        return next(iter(self.read(tables).values()), EMPTY)

    def publish(self, snapshot: Snapshot, replacing: list[str]) -> None:
        """Make `snapshot` the newest, unless another run has moved on from `replacing`. Callers read again to see."""
        generation = 1 + max(map(_generation, replacing), default=0)
        folder = f"snapshots/{generation:08}-{uuid4().hex[:12]}"
        try:
            for name, table in snapshot._asdict().items():
                self.shelf.put_table(f"{folder}/{name}.parquet", table)
            if self.heads() != replacing:
                self.shelf.remove_folder(folder)
                return
            self.shelf.put(f"{folder}/{MARKER}", b"")
        except FileNotFoundError:
            if self.heads() == replacing:  # otherwise a later generation swept this folder away
                raise
            return
        for name in self.shelf.names("snapshots"):
            if _generation(name) < generation:
                self.shelf.remove_folder(f"snapshots/{name}")

    def _table(self, head: str, name: str) -> pa.Table:
        return self.shelf.get_table(f"snapshots/{head}/{name}.parquet", SNAPSHOT_SCHEMAS[name])


def _generation(name: str) -> int:
    return int(name.partition("-")[0])
