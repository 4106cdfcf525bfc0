"""Find a survey walk's stays in the footage."""

from collections import defaultdict

import pyarrow as pa

from rayflow.errors import SheetError
from rayflow.footage.recording import IN_THE_MAP, Recording
from rayflow.names import fold
from rayflow.sheets.stays import Stay
from rayflow.store.tables import ANCHORS


def anchor(stays: list[Stay], recordings: list[Recording]) -> pa.Table:
    """The stays as offsets into recordings. One that no footage shows is a mistake, most often of the clock."""
    by_person, rows = defaultdict(list), []
    for each in recordings:
        if each.status in IN_THE_MAP and each.start:
            by_person[fold(str(each.person))].append((each.start, each))
    for stay in stays:
        if not (own := by_person.get(fold(stay.person))):
            raise SheetError(f"{stay.where}: there is no usable footage in a folder called {stay.person!r}.")
        found = []
        for clock, each in own:
            start, end = ((edge - clock).total_seconds() for edge in (stay.start, stay.end))
            if end > 0 and start < (each.seconds or 0):
                found.append({"fingerprint": each.fingerprint, "start_offset": start, "end_offset": end})
        if not found:
            nearest = min((clock for clock, _ in own), key=lambda clock: abs(clock - stay.start))
            raise SheetError(
                f"{stay.where}: {stay.person} has no footage at {stay.start.isoformat()}. "
                f"The nearest recording starts at {nearest.isoformat()}."
            )
        rows += [{**row, "room": stay.room} for row in found]
    return pa.Table.from_pylist(rows, ANCHORS)
