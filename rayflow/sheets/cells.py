"""Find a sheet's header, and read the cells below it as columns of text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import BinaryIO, NamedTuple, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from rayflow.errors import SheetError
from rayflow.folders import Location, open_file

DELIMITERS = ",;\t|"
TITLE_ROWS = 20  # that may stand above the header
MOST_BYTES = 2 << 30
CHUNK_ROWS = 20_000


class Upload(NamedTuple):
    """A file that is in memory."""

    name: str
    content: bytes

    def __str__(self) -> str:
        return self.name


class Sheet(NamedTuple):
    name: str
    cells: pa.Table  # the columns that were asked for, trimmed, and each row's `line`

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.cells['line'][row]}"

    def refuse(self, rows: pa.ChunkedArray, fault: str) -> None:
        """Stop at the first of these rows, if there is one."""
        if (row := pc.index(rows, True).as_py()) >= 0:
            more = pc.sum(rows).as_py() - 1
            raise SheetError(f"{self.where(row)} {fault}" + (f" Rows like it: {more} more." if more else ""))


class NoRowsError(SheetError):
    pass


class NoHeaderError(SheetError):
    pass


def read_sheet(
    source: Location | Upload, needed: Sequence[str], optional: Sequence[str] = (), encoding: str = "utf-8"
) -> Sheet:
    """The rows below the first line that names all the needed columns. A missing cell is empty text."""
    try:
        with _open(source) as file:
            if file.seek(0, io.SEEK_END) > MOST_BYTES:
                raise SheetError(f"{source} is over the limit of {MOST_BYTES >> 30} GB for a CSV file. Split it.")
            file.seek(0)
            text = io.TextIOWrapper(file, encoding, newline="")
            chunks = list(_chunks(text, str(source), needed, [*needed, *optional]))
    except UnicodeError:
        raise SheetError(f"{source} is not {encoding.upper()} text. Save it as 'CSV UTF-8'.") from None
    except (LookupError, ValueError):
        raise SheetError(f"There is no text encoding called {encoding!r}.") from None
    except OSError as error:
        raise SheetError(f"{source} can't be read: {error.strerror or error}.") from error
    if not sum(map(len, chunks)):
        raise NoRowsError(f"{source} has no rows below its header.")
    return Sheet(str(source), pa.concat_tables(chunks))


def require(sheet: Sheet, *columns: str) -> None:
    for name in columns:
        sheet.refuse(pc.equal(sheet.cells[name], ""), f"has no {name}.")


def _open(source: Location | Upload) -> AbstractContextManager[BinaryIO]:
    return nullcontext(io.BytesIO(source.content)) if isinstance(source, Upload) else open_file(source)


def _chunks(text: TextIO, name: str, needed: Sequence[str], wanted: Sequence[str]) -> Iterator[pa.Table]:
    above, delimiter, header = _header(text, name, needed)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        rows, lines = [], []
        try:
            for row in islice(reader, CHUNK_ROWS):
                rows.append(row)
                lines.append(above + reader.line_num)
        except csv.Error as error:
            line = lines[-1] + 1 if lines else above + reader.line_num
            raise SheetError(f"{name}, line {line} is not CSV: {error}. Look for a quote that isn't closed.") from error
        if not rows:
            return
        for row, line in zip(rows, lines, strict=True):
            if len(row) > len(header) and "".join(row[len(header) :]).strip():
                raise SheetError(
                    f"{name}, line {line} has more cells than the header. Put a name with a comma in quotes."
                )
        cells = pa.array(rows, pa.list_(pa.string()))
        table = pa.table(
            {**{each: _column(cells, header, each) for each in wanted}, "line": pa.array(lines, pa.int32())}
        )
        joined = pc.binary_join_element_wise(*(table[each] for each in needed), "")
        # Files that were pasted together repeat their header.
        yield table.filter(pc.invert(pc.is_in(pc.ascii_lower(joined), pa.array(["", "".join(needed)]))))


def _column(cells: pa.Array, header: list[str], name: str) -> pa.Array:
    if name not in header:
        return pa.repeat("", len(cells))
    column = pc.list_slice(cells, header.index(name), header.index(name) + 1, return_fixed_size_list=True).values
    return pc.utf8_trim(column.fill_null(""), " \t\r\n\0\u00a0\u202f\u200b\u200e\u200f\ufeff")


def _header(text: TextIO, name: str, needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter and the headings."""
    for number, line in enumerate(islice(text, TITLE_ROWS + 1), 1):
        for delimiter in DELIMITERS:
            cells = next(
                csv.reader(
                    [line[: csv.field_size_limit()].lstrip("\ufeff")], delimiter=delimiter, skipinitialspace=True
                ),
                [],
            )
            header = [re.sub(r"[\s-]+", "_", cell.strip().casefold()) for cell in cells]
            if set(needed) <= set(header):
                if twice := [each for each in needed if header.count(each) > 1]:
                    raise SheetError(f"{name} has two columns called {twice[0]}.")
                return number, delimiter, header
    raise NoHeaderError(f"{name} needs a header with the columns {', '.join(needed)}.")
