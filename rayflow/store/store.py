"""A store: each recording's graph, written once, and snapshots of the whole archive."""

import hmac
import json
import random
import re
import secrets
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from uuid import uuid4

import pyarrow as pa

from rayflow.errors import StoreError
from rayflow.folders import Disk, Folder, Location, open_folder
from rayflow.store.parquet import get_cells, get_table, put_table, read_ahead
from rayflow.store.parts import Parts
from rayflow.store.tables import EMPTY, FORMAT_VERSION, GRAPH, IN_PARTS, SAMPLES, SNAPSHOT_SCHEMAS, Snapshot

HEADER = "store.json"
MARKER = "complete"
STAMP = "stamp"
MANIFEST = "parts.json"
GRAPH_GROUP_ROWS = 16  # so that one exemplar's features can be read without many others'


class Store:
    """Needs no lock. Objects are written whole under names that nobody else uses, or with content that is the same."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        if not self.folder.has(HEADER):
            raise StoreError(f"There is no store at {folder}. `rayflow run FOOTAGE --store STORE` makes one.")
        try:
            version = json.loads(self.folder.get(HEADER))["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{folder}/{HEADER} is damaged. Restore it from a backup.") from error
        if version != FORMAT_VERSION:
            advice = "Run its footage into a new store" if version in (1, 2, 3) else "Upgrade rayflow"
            raise StoreError(f"{folder} has format {version}, and this rayflow reads {FORMAT_VERSION}. {advice}.")

    @classmethod
    def open(cls, location: Location, patience_seconds: float = 0) -> "Store":
        return cls(open_folder(location, patience_seconds))

    @classmethod
    def create(cls, location: Location, patience_seconds: float = 0) -> "Store":
        """Open the store, making it first if the folder is missing or empty."""
        folder = open_folder(location, patience_seconds)
        names = set(folder.names()) - {"lost+found"}
        if not names:
            folder.put(HEADER, json.dumps({"format_version": FORMAT_VERSION, "key": secrets.token_hex(32)}).encode())
            folder.keep_private()
        elif not folder.has(HEADER):
            raise StoreError(f"{folder} has other files in it. Give the store a new or empty folder.")
        return cls(folder)

    def opaque(self, text: str) -> str:
        """An id for a name or a fingerprint, which says nothing to those who lack the store's key."""
        return hmac.digest(self._key, text.encode(errors="surrogatepass"), "sha256")[:12].hex()

    @cached_property
    def _key(self) -> bytes:
        return bytes.fromhex(json.loads(self.folder.get(HEADER))["key"])

    def stamp(self) -> bytes:
        """Differs after each `touch`, so that one small read tells a reader whether it may answer from memory."""
        return self.folder.get(STAMP) if self.folder.has(STAMP) else b""

    def touch(self) -> None:
        self.folder.put(STAMP, uuid4().hex.encode())

    def check_model(self, method: str, weights: str | None = None) -> None:
        """What two methods or two models make of footage can't be compared, so a store keeps to one of each."""
        for its_method, _, its_weights in (name.partition("-") for name in self.folder.names("model")):
            if its_method != method:
                raise StoreError(f"{self.folder} was built with --method {its_method}. Use that, or a new store.")
            if weights not in (None, its_weights):
                raise StoreError(
                    f"{self.folder} was built with another model (weights {its_weights}, not {weights}). "
                    "Use that model, or a new store."
                )

    def claim_model(self, method: str, weights: str) -> None:
        """Call before committing this model's samples. Of two runs that claim at once, at least one backs off."""
        if self.folder.has(claim := f"model/{method}-{weights}"):
            return
        self.folder.put(claim, b"")
        try:
            self.check_model(method, weights)
        except StoreError:
            self.folder.remove(claim)
            raise

    def finished(self) -> set[str]:
        """The fingerprints of the recordings that need no more decoding."""
        return {name.removesuffix(".parquet") for name in self.folder.names("graphs")}

    def commit(self, fingerprint: str, graph: pa.Table, samples: pa.Table | None = None) -> None:
        """The first graph stays, since a snapshot may point at its rows, and other hardware may give other rows."""
        if self.folder.has(f"graphs/{fingerprint}.parquet"):
            return
        if samples is not None:
            put_table(self.folder, f"samples/{fingerprint}.parquet", samples)
        put_table(self.folder, f"graphs/{fingerprint}.parquet", graph, GRAPH_GROUP_ROWS)

    def samples(self, fingerprint: str) -> pa.Table:
        return get_table(self.folder, f"samples/{fingerprint}.parquet", SAMPLES)

    def graph(self, fingerprint: str, columns: Sequence[str] = GRAPH.names) -> pa.Table:
        return get_table(self.folder, f"graphs/{fingerprint}.parquet", pa.schema(map(GRAPH.field, columns)))

    def features(self, rows: Mapping[str, Sequence[int]]) -> Iterator[list[bytes]]:
        """Of some rows of each of these graphs. On a disk, threads take twice as long over such small reads."""

        def read(fingerprint: str) -> list[bytes]:
            return get_cells(self.folder, f"graphs/{fingerprint}.parquet", "features", rows[fingerprint])

        return map(read, rows) if isinstance(self.folder, Disk) else read_ahead(read, list(rows))

    def heads(self) -> list[str]:
        """The newest generation's complete snapshots. There are several only if runs published at the same moment."""
        while True:
            names = self._folders()
            complete = [name for name in names if self.folder.has(f"snapshots/{name}/{MARKER}")]
            if names == self._folders():
                return [name for name in complete if _generation(name) == _generation(complete[-1])]

    def read(self, tables: Collection[str] | Mapping[str, pa.Schema] = SNAPSHOT_SCHEMAS) -> dict[str, Snapshot]:
        """The heads by name, with only the given tables filled in, and of those only a given schema's columns."""
        schemas = tables if isinstance(tables, Mapping) else {name: SNAPSHOT_SCHEMAS[name] for name in tables}
        while True:
            with self.unless_replaced(heads := self.heads()):
                return {head: self._snapshot(head, schemas) for head in heads}

    @contextmanager
    def unless_replaced(self, heads: list[str]) -> Iterator[None]:
        """Give up the block quietly if a file goes missing because another writer has moved on from these heads."""
        try:
            yield
        except FileNotFoundError as error:
            if heads == self.heads():
                raise StoreError(f"{error.filename or error} is missing. Restore it from a backup.") from error

    def newest(self, tables: Collection[str]) -> Snapshot:
        """Empty until the first run has finished."""
        return next(iter(self.read(tables).values()), EMPTY)

    def publish(self, snapshot: Snapshot, replacing: list[str]) -> str:
        """Make `snapshot` the newest, unless another writer has moved on from `replacing`. Returns its name."""
        generation = 1 + max(map(_generation, replacing), default=0)
        head = f"{generation:08}-{uuid4().hex[:12]}"
        name, files = f"snapshots/{head}", {}
        with self.unless_replaced(replacing):
            for kind, table in snapshot._asdict().items():
                if kind in IN_PARTS:
                    files[kind] = table.save(self.folder, f"{kind}/{head}")
                else:
                    put_table(self.folder, f"{name}/{kind}.parquet", table)
            self.folder.put(f"{name}/{MANIFEST}", json.dumps(files).encode())
            if self.heads() == replacing:
                self.folder.put(f"{name}/{MARKER}", b"")
                self._drop_older(generation)
                return head
        for part in self._parts():
            if head in part:
                self.folder.remove(part)
        self.folder.remove(name)
        return head

    def revise(self, revision: Callable[[Snapshot], Snapshot], *, even_if_same: bool = False) -> None:
        """Publish a revision of the newest snapshot. Only a run can fold two that tie, so this takes the larger."""
        head, revised = "", EMPTY
        while list(heads := self.read()) != [head]:
            with self.unless_replaced(list(heads)):
                if theirs := [snapshot for name, snapshot in heads.items() if name != head]:
                    revised = revision(base := max(theirs, key=lambda snapshot: len(snapshot.recordings)))
                    if len(heads) == 1 and revised == base and (head or not even_if_same):
                        return
                head = self.publish(revised, replacing=list(heads))
            if self.heads() != [head]:
                time.sleep(random.random())  # so that two who tied don't tie again

    def drop_unfinished(self) -> None:
        """Remove what killed writers left, by moving two generations on. A live one notices, and starts again."""
        unfinished = set(self._folders()).difference(self.heads())
        for _ in range(2):
            if unfinished.intersection(self._folders()):
                self.revise(lambda snapshot: snapshot, even_if_same=True)
        for head in self.heads():
            self._drop_older(_generation(head))

    def _drop_older(self, generation: int) -> None:
        """Remove earlier snapshots, and their parts that no later one lists.

        A writer lists its parts before it checks that it is still in time, so one who may yet tie is seen here.
        """
        for older in self._folders():
            if _generation(older) < generation:
                self.folder.remove(f"snapshots/{older}")
        unused = {part for part in self._parts() if _generation(part.partition("/")[2]) < generation}
        seen = None
        while seen != (seen := self._folders()):
            for name in seen:
                with suppress(FileNotFoundError):
                    unused.difference_update(*self._manifest(name).values())
        for part in unused:
            self.folder.remove(part)

    def _folders(self) -> list[str]:
        return self._numbered("snapshots")

    def _parts(self) -> list[str]:
        return [f"{kind}/{name}" for kind in IN_PARTS for name in self._numbered(kind)]

    def _numbered(self, folder: str) -> list[str]:
        return [name for name in self.folder.names(folder) if re.match(r"\d{8}-", name)]

    def _manifest(self, head: str) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self.folder.get(name := f"snapshots/{head}/{MANIFEST}")))
        except ValueError as error:
            raise StoreError(f"{self.folder}/{name} is damaged. Restore it from a backup.") from error

    def _snapshot(self, head: str, schemas: Mapping[str, pa.Schema]) -> Snapshot:
        def read(name: str) -> pa.Table:
            if name in IN_PARTS:
                return Parts(schemas[name]).in_files(self.folder, self._manifest(head)[name])
            return get_table(self.folder, f"snapshots/{head}/{name}.parquet", schemas[name])

        return EMPTY._replace(**{name: read(name) for name in schemas})


def _generation(name: str) -> int:
    return int(name.partition("-")[0])
