"""Read CSV files as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from rayflow.errors import SheetError
from rayflow.folders import Location, open_folder

DELIMITERS = ",;\t|"
TITLE_ROWS = 20  # that may stand above the header
MOST_BYTES = 256 << 20
YEARS = range(1971, 2200)


class Row(NamedTuple):
    where: str  # the file and line, for messages
    cells: dict[str, str]


class Stay(NamedTuple):
    person: str
    start: datetime
    end: datetime
    room: str
    where: str


def read_rows(location: Location, columns: Sequence[str]) -> Iterator[Row]:
    """The rows below the first line that names all these columns, none of which may be empty."""
    try:
        rows = _below_header(_text(location), location, columns)
        header = next(rows)[1]
        for line, cells in rows:
            where = f"{location}, line {line}"
            if not any(cells) or _headings(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise SheetError(f"{where} has more cells than the header. Put a name with a comma in quotes.")
            row = Row(where, dict(zip(header, cells, strict=False)))
            if empty := [name for name in columns if not row.cells.get(name)]:
                raise SheetError(f"{where} has no {empty[0]}.")
            yield row
    except csv.Error as error:
        raise SheetError(f"{location} is not CSV: {error}. Look for a quote that isn't closed.") from error


def read_stays(location: Location) -> list[Stay]:
    """Where people were: person, start, end, room. By person and start."""
    stays, spellings = [], dict[str, str]()
    for row in read_rows(location, ("person", "start", "end", "room")):
        room = " ".join(row.cells["room"].split())
        room = spellings.setdefault(room.casefold(), room)
        stays.append(stay := Stay(row.cells["person"], _time(row, "start"), _time(row, "end"), room, row.where))
        if stay.end <= stay.start:
            raise SheetError(f"{row.where} doesn't end after it starts.")
    if not stays:
        raise SheetError(f"{location} has no rows below its header.")
    stays = sorted({stay[:4]: stay for stay in stays}.values())
    for one, later in pairwise(stays):
        if one.person == later.person and later.start < one.end:
            raise SheetError(f"{later.where} starts before {one.person} left {one.room} ({one.where}).")
    return stays


def milliseconds(moment: datetime) -> int:
    return (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(milliseconds=1)


def _text(location: Location) -> str:
    folder, slash, name = str(location).rpartition("/")
    try:
        with open_folder(folder or slash or ".").open(name) as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise SheetError(f"{location} is over the limit of {MOST_BYTES >> 20} MB for a CSV file.")
        return unicodedata.normalize("NFC", content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SheetError(f"{location} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise SheetError(f"{location} can't be read: {error.strerror or error}.") from error


def _below_header(text: str, location: Location, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The header and the rows after it, each with its line number."""
    for delimiter in DELIMITERS:
        lines = io.StringIO(text, newline="")
        for number, line in enumerate(islice(lines, TITLE_ROWS + 1), 1):
            header = _headings(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if set(columns) <= set(header):
                if twice := [name for name in columns if header.count(name) > 1]:
                    raise SheetError(f"{location} has two columns called {twice[0]}.")
                yield number, header
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
                yield from ((number + reader.line_num, [_cell(each) for each in cells]) for cells in reader)
                return
    raise SheetError(f"{location} needs a header with the columns {', '.join(columns)}.")


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lstrip("\ufeff").casefold()) for cell in cells]


def _cell(text: str) -> str:
    """Without the quote that rayflow's own exports put before text that looks like a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", text.strip())


def _time(row: Row, column: str) -> datetime:
    text, example = row.cells[column], "Write it like 2026-03-02T09:00:00+01:00."
    try:
        moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT|z)$", "Z", text))
    except ValueError:
        raise SheetError(f"{row.where}: the {column} {text!r} is not an ISO 8601 time. {example}") from None
    if moment.utcoffset() is None:
        raise SheetError(f"{row.where}: the {column} {text} could be in any time zone. {example}")
    if moment.year not in YEARS:
        raise SheetError(f"{row.where}: the {column} {text} has an unlikely year.")
    return moment
