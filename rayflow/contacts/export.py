"""Write tables for other programs."""

import csv
import io
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

CHUNK_ROWS = 65_536


def write_csv(table: pa.Table, file: BinaryIO) -> None:
    """UTF-8, with ISO 8601 times."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(table.column_names)
    for chunk in table.to_batches(CHUNK_ROWS):
        writer.writerows(zip(*(_cells(column).to_pylist() for column in chunk.columns), strict=True))
    text.detach()


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        iso = pc.replace_substring(column.cast(pa.timestamp("ms")).cast(pa.string()), " ", "T")
        return pc.binary_join_element_wise(pc.replace_substring(iso, ".000", ""), "+00:00", "")
    if pa.types.is_list(column.type):
        return _cells(pc.binary_join(column, " | "))
    if pa.types.is_string(column.type):  # a spreadsheet would run these as formulas
        return pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
    return column
