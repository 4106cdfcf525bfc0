"""Tables that grow with the archive, kept in files that a snapshot shares with those after it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from rayflow.folders import Folder
from rayflow.store.parquet import get_table, put_table, read_ahead

PART_BYTES = 16 << 20


class _Part(NamedTuple):
    read: Callable[[], pa.Table]
    file: str | None = None  # None until it is saved


@dataclass(frozen=True)
class Parts:
    """Nothing is read until it is iterated over, and then only a few parts at a time."""

    schema: pa.Schema
    _parts: tuple[_Part, ...] = ()

    def __iter__(self) -> Iterator[pa.Table]:
        return read_ahead(lambda part: part.read(), self._parts)

    def __reversed__(self) -> Iterator[pa.Table]:
        return (part.read() for part in reversed(self._parts))

    def whole(self) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table(), *self])

    def plus(self, table: pa.Table) -> "Parts":
        return replace(self, _parts=(*self._parts, _Part(lambda: table))) if len(table) else self

    def changed(self, change: Callable[[pa.Table], pa.Table]) -> "Parts":
        def read(part: _Part) -> pa.Table:
            return change(part.read())

        return replace(self, _parts=tuple(_Part(partial(read, part)) for part in self._parts))

    def in_files(self, folder: Folder, files: Sequence[str]) -> "Parts":
        return Parts(self.schema, tuple(_Part(partial(get_table, folder, file, self.schema), file) for file in files))

    def save(self, folder: Folder, prefix: str) -> list[str]:
        """Write what is new, and return all the files. The last old one is filled up, so that only one is small."""
        files = [part.file for part in self._parts if part.file]
        if len(files) == len(self._parts):
            return files
        del files[-1:]
        pending = self.schema.empty_table()

        def write(rows: int) -> pa.Table:
            files.append(f"{prefix}-{len(files):05}.parquet")
            put_table(folder, files[-1], pending[:rows])
            return pending[rows:]

        rows = PART_BYTES // sum(field.type.byte_width for field in self.schema)
        for table in replace(self, _parts=self._parts[len(files) :]):
            pending = pa.concat_tables([pending, table])
            while len(pending) >= rows:
                pending = write(rows)
        if len(pending):
            write(rows)
        return files
