"""Sheets of who was where: bed lists, badge logs, surveys and labels."""

import re
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rayflow import names
from rayflow.errors import SheetError
from rayflow.folders import Location
from rayflow.sheets.cells import NoRowsError, Sheet, Upload, read_sheet, require
from rayflow.sheets.dates import Order, read_times
from rayflow.store.tables import STAYS, TIME

COLUMNS = ("person", "start", "end")
FAR_OFF = datetime(2199, 1, 1, tzinfo=UTC)


class Stay(NamedTuple):
    person: str
    start: datetime
    end: datetime
    room: str
    where: str  # the file and line, for messages


def read_table(
    source: Location | Upload,
    zone: tzinfo | None = None,
    order: Order | None = None,
    until: datetime | None = None,
    encoding: str = "utf-8",
    where: str = "room",
) -> pa.Table:
    """person, start, end, room, line. `until` is the end of the rows that have none. `where` heads the last column."""
    sheet = read_sheet(source, (*COLUMNS, where), encoding=encoding)
    require(sheet, "person", "start", where)
    open_ended = pc.equal(sheet.cells["end"], "")
    if until:
        ends = pc.if_else(open_ended, until.isoformat(), sheet.cells["end"])
        sheet = sheet._replace(cells=sheet.cells.set_column(COLUMNS.index("end"), "end", ends))
    else:
        sheet.refuse(open_ended, "has no end. To import people who are still there, give --until.")
    start, end = read_times(sheet, ("start", "end"), zone, order)
    sheet.refuse(pa.chunked_array([end < start]), "ends before it starts.")
    person, room = (_names(sheet, column) for column in ("person", where))
    return pa.table([person, pa.array(start, TIME), pa.array(end, TIME), room, sheet.cells["line"]], schema=STAYS)


def read_stays(location: Location, zone: tzinfo | None = None) -> list[Stay]:
    """By person and start, for a sheet in which nobody may be in two rooms at once."""
    stays = sorted(_distinct(read_table(location, zone), location))
    for one, later in pairwise(stays):
        if one.person == later.person and later.start < one.end:
            raise SheetError(f"{later.where} starts before {one.person} left {one.room} ({one.where}).")
    return stays


def read_roster(location: Location, zone: tzinfo | None, order: Order | None) -> list[Stay]:
    """Who wore which camera when, with the camera as `room`. A row with no end still runs."""
    try:
        rows = _distinct(read_table(location, zone, order, FAR_OFF, where="camera"), location)
    except NoRowsError:
        return []
    latest: dict[str, Stay] = {}
    for turn in sorted(rows, key=lambda each: each.start):
        last = latest.setdefault(turn.room, turn)
        if last.person != turn.person and turn.start < last.end:
            raise SheetError(
                f"{turn.where} gives {turn.room} to {turn.person} while {last.person} has it ({last.where})."
            )
        latest[turn.room] = max(last, turn, key=lambda each: each.end)
    return rows


def _distinct(table: pa.Table, location: Location) -> list[Stay]:
    stays = [Stay(where=f"{location}, line {row.pop('line')}", **row) for row in table.to_pylist()]
    if empty := next((stay for stay in stays if stay.end == stay.start), None):
        raise SheetError(f"{empty.where} ends as it starts.")
    return list({stay[:4]: stay for stay in stays}.values())


def _names(sheet: Sheet, column: str) -> pa.Array:
    """Each name in its first spelling, without the quote that rayflow's own exports put before a formula's sign."""
    most = names.MOST_CHARACTERS
    sheet.refuse(pc.greater(pc.utf8_length(sheet.cells[column]), most), f"has a {column} of over {most} characters.")
    coded, first = sheet.cells[column].dictionary_encode().combine_chunks(), dict[str, str]()
    typed = [names.tidy(re.sub(r"^'(?=[=+\-@])", "", name)) for name in coded.dictionary.to_pylist()]
    spelt = pa.array([first.setdefault(names.fold(name), name) for name in typed]).dictionary_encode()
    return spelt.take(coded.indices)
