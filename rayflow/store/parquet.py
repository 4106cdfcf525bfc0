"""Tables as Parquet files in a folder."""

import pyarrow as pa
import pyarrow.parquet as pq

from rayflow.errors import StoreError
from rayflow.folders import Folder

ROW_GROUP_BYTES = 2 << 20  # Parquet widens each byte of a vector several times over while it codes a row group


def put_table(folder: Folder, name: str, table: pa.Table) -> None:
    buffer = pa.BufferOutputStream()
    rows = max(1, ROW_GROUP_BYTES * len(table) // max(1, table.nbytes))
    pq.write_table(table, buffer, row_group_size=rows, compression="zstd", write_page_checksum=True)
    folder.put(name, buffer.getvalue())


def get_table(folder: Folder, name: str, schema: pa.Schema) -> pa.Table:
    content = pa.BufferReader(folder.get(name))
    try:
        file = pq.ParquetFile(content, page_checksum_verification=True)
        groups = [file.read_row_group(group, schema.names).cast(schema) for group in range(file.num_row_groups)]
        return pa.concat_tables([schema.empty_table(), *groups])
    except (ValueError, OSError) as error:
        raise StoreError(f"{folder}/{name} is damaged ({error}). Restore it from a backup.") from error
