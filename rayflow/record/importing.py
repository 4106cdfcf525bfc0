"""Turn a bed list or a badge log into visits."""

import hashlib
from datetime import UTC, datetime
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field
from typing_extensions import TypedDict

from rayflow import times
from rayflow.errors import SheetError
from rayflow.folders import Location
from rayflow.forms import Form, Name, Time
from rayflow.names import fold
from rayflow.record.state import State
from rayflow.sheets.cells import Upload
from rayflow.sheets.dates import Order
from rayflow.sheets.stays import read_table
from rayflow.store.changes import Import
from rayflow.store.imports import Imported
from rayflow.store.tables import TIME

MOST_PEOPLE, MOST_ROOMS = 500_000, 20_000  # in one sheet


class ImportOptions(Form):
    timezone: Name | None = Field(
        None, description="Of times with no offset, such as Europe/Madrid. Default: the site's."
    )
    dates: Order | None = Field(None, description="The order of day, month and year, where the file leaves it open.")
    until: Time | None = Field(None, description="The end of rows that have none, for people who are still there.")
    encoding: Name = Field("utf-8", description="Such as cp1252 or utf-16.")


class ImportReport(TypedDict):
    id: str | None  # for `undo`. None if nothing was added.
    visits: int
    people: int
    first: str  # of the sheet's times, as they were read
    last: str
    already_in: bool  # the very same rows were imported before
    instants: int  # rows that end at the very second that they start, which are left out
    forbidden: int  # rows of erased people or past the retention period, which are left out
    rooms_off_map: list[str]  # where the store has footage


def prepare(state: State, file: Location | Upload, options: ImportOptions) -> tuple[Import, Imported, ImportReport]:
    zone = times.zone_called(options.timezone) if options.timezone else state.site.zone
    until = times.read_time(options.until, zone) if options.until else None
    rows = read_table(file, zone, options.dates, until, options.encoding)
    start, end = (rows[edge].cast(pa.int64()).to_numpy() for edge in ("start", "end"))
    digest = hashlib.sha256(b"".join((start.data, end.data, rows["line"].to_numpy().data)))
    for names in (rows[column].combine_chunks() for column in ("person", "room")):
        digest.update(repr(list(map(fold, names.dictionary.to_pylist()))).encode() + names.indices.to_numpy().tobytes())
    # In a log that is kept to the minute, a call of half a minute starts and ends at one time.
    if to_the_minute := not ((start % times.MINUTE).any() or (end % times.MINUTE).any()):
        rows = rows.set_column(2, "end", pa.array(np.maximum(end, start + times.MINUTE), TIME))
    lasting = rows.filter(pc.less(rows["start"], rows["end"]))
    kept = state.policy.keeps_stays(lasting, datetime.now(UTC))
    name, stays = Imported(PurePosixPath(str(file)).name, lasting).only(kept)
    people, rooms = (stays[name].unique().cast(pa.string()).to_pylist() for name in ("person", "room"))
    if len(people) > MOST_PEOPLE or len(rooms) > MOST_ROOMS:
        raise SheetError(f"{file} has over {MOST_PEOPLE} people or {MOST_ROOMS} rooms. Are the columns the right ones?")

    change = Import(
        sheet=state.store.opaque(digest.hexdigest()), rooms=rooms, clock_uncertainty=60 if to_the_minute else 1
    )
    off_map = [room for room in rooms if (known := state.rooms.get(room)) is None or state.rooms.off_map[known]]
    report = ImportReport(
        id=None,
        visits=len(stays),
        people=len(people),
        first=times.written(int(start.min()), zone),
        last=times.written(int(end.max()), zone),
        already_in=change.sheet in state.sheets,
        instants=len(rows) - len(lasting),
        forbidden=len(lasting) - len(stays),
        rooms_off_map=off_map if len(state.recordings) else [],
    )
    return change, Imported(name, stays), report
