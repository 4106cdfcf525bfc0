"""The four things that a store asks of a disk or a bucket: put, get, list and remove whole objects."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from rayflow.errors import StoreError

ROW_GROUP_BYTES = 2 << 20  # Parquet widens each byte of a vector several times over while it codes a row group


class Shelf:
    """Objects by name. An object appears whole or not at all, and is never appended to or renamed afterwards."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        if "://" in os.fspath(root):
            raise StoreError(f"{root} is a URL. A store must be a folder on this machine.")
        self.root = Path(root).expanduser().absolute()

    def put(self, name: str, content: bytes) -> None:
        path = self.root / name
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # who was where is for the owner alone
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid4().hex}")
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def get(self, name: str) -> bytes:
        return (self.root / name).read_bytes()

    def has(self, name: str) -> bool:
        return (self.root / name).exists()

    def names(self, folder: str = "") -> list[str]:
        if not self.has(folder):
            return []
        return sorted(path.name for path in (self.root / folder).iterdir() if not path.name.startswith("."))

    def remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def remove_folder(self, name: str) -> None:
        shutil.rmtree(self.root / name, ignore_errors=True)  # another run may be removing it too

    def put_table(self, name: str, table: pa.Table) -> None:
        buffer = pa.BufferOutputStream()
        rows = max(1, ROW_GROUP_BYTES * len(table) // max(1, table.nbytes))
        pq.write_table(table, buffer, row_group_size=rows, compression="zstd", write_page_checksum=True)
        self.put(name, buffer.getvalue())

    def get_table(self, name: str, schema: pa.Schema) -> pa.Table:
        content = pa.BufferReader(self.get(name))
        try:
            file = pq.ParquetFile(content, page_checksum_verification=True)
            groups = [file.read_row_group(group, schema.names).cast(schema) for group in range(file.num_row_groups)]
            return pa.concat_tables([schema.empty_table(), *groups])
        except (ValueError, OSError) as error:
            raise StoreError(f"{self.root / name} is damaged ({error}). Restore it from a backup.") from error
