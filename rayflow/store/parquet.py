"""Tables as Parquet files in a folder."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rayflow.errors import StoreError
from rayflow.folders import Folder

T = TypeVar("T")
U = TypeVar("U")
ROW_GROUP_BYTES = 2 << 20  # Parquet widens each number of a list several times over while it codes a row group
READS_AT_ONCE = 8


def put_table(folder: Folder, name: str, table: pa.Table, group_rows: int | None = None) -> None:
    buffer = pa.BufferOutputStream()
    pq.write_table(
        table,
        buffer,
        row_group_size=group_rows or max(1, ROW_GROUP_BYTES * len(table) // max(1, table.nbytes)),
        compression="zstd",
        use_dictionary=[
            each.name for each in table.schema if each.type == pa.string() or pa.types.is_dictionary(each.type)
        ],
        write_statistics=not group_rows,
        write_page_checksum=True,
    )
    folder.put(name, buffer.getvalue())


def get_table(folder: Folder, name: str, schema: pa.Schema) -> pa.Table:
    content = pa.BufferReader(folder.get(name))
    with _naming_damage(folder, name):
        file = pq.ParquetFile(content, page_checksum_verification=True)
        count = file.num_row_groups
        step = max(1, count * ROW_GROUP_BYTES // 8 // content.size())  # small groups are read many at a time
        some = (range(first, min(first + step, count)) for first in range(0, count, step))
        tables = [file.read_row_groups(groups, schema.names, use_threads=step == 1).cast(schema) for groups in some]
        return pa.concat_tables([schema.empty_table(), *tables])


def get_cells(folder: Folder, name: str, column: str, rows: Sequence[int]) -> list[bytes]:
    """Reads only the row groups that these rows are in."""
    with folder.open(name) as source, _naming_damage(folder, name):
        file = pq.ParquetFile(source, page_checksum_verification=True, pre_buffer=False)
        group, within = np.divmod(rows, size := file.metadata.row_group(0).num_rows)
        groups, index = np.unique(group, return_inverse=True)
        cells = file.read_row_groups(groups.tolist(), [column], use_threads=False)[column]
        return [cells[row].as_py() for row in (index * size + within).tolist()]


def read_ahead(read: Callable[[T], U], names: Sequence[T]) -> Iterator[U]:
    """Read several files at a time, because each request to a bucket takes a while."""
    with ThreadPoolExecutor(READS_AT_ONCE) as threads:
        for first in range(0, len(names), READS_AT_ONCE):
            yield from threads.map(read, names[first : first + READS_AT_ONCE])


@contextmanager
def _naming_damage(folder: Folder, name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        if getattr(error, "errno", None):  # from the disk, not from Parquet
            raise
        raise StoreError(f"{folder}/{name} is damaged ({error}). Restore it from a backup.") from error
