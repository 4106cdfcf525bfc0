"""Draft labels by the thesis's protocol: snap detected stays to action segments, for a person to name."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa

from rayflow.errors import SheetError
from rayflow.folders import Location
from rayflow.names import fold
from rayflow.sheets.cells import read_sheet, require
from rayflow.store.tables import TIME

DRAFT = pa.schema({"person": pa.string(), "start": TIME, "end": TIME, "room": pa.string(), "objects": pa.string()})
COLUMNS = ("video_id", "start_timestamp", "stop_timestamp")
HINTS = 3  # of the objects most handled in a room, as a help in naming it


class Action(NamedTuple):
    start: float
    end: float
    noun: str


@dataclass
class Region:
    start: float
    end: float
    room: str

    def shares(self, action: Action) -> float:
        return min(self.end, action.end) - max(self.start, action.start)


def annotate(visits: pa.Table, location: Location) -> pa.Table:
    by_path = defaultdict(list)
    for visit in visits.filter(visits["offset"].is_valid()).to_pylist():
        by_path[visit["path"]].append(visit)
    rows, handled = [], defaultdict[str, Counter[str]](Counter)
    for path, actions in _read_actions(location, list(by_path)).items():
        first = by_path[path][0]
        clock = first["start"] - timedelta(seconds=first["offset"])
        for region in snap(_regions(by_path[path]), actions):
            start, end = (clock + timedelta(seconds=edge) for edge in (region.start, region.end))
            rows.append({"person": first["person"], "start": start, "end": end, "room": region.room})
            handled[region.room].update(each.noun for each in actions if each.noun and region.shares(each) > 0)
    hints = {room: ", ".join(noun for noun, _ in nouns.most_common(HINTS)) for room, nouns in handled.items()}
    draft = pa.Table.from_pylist([{**row, "objects": hints[row["room"]]} for row in rows], DRAFT)
    return draft.sort_by([("person", "ascending"), ("start", "ascending")])


def snap(regions: list[Region], actions: list[Action]) -> list[Region]:
    """Shrink each region from actions that are mostly outside it. Then grow it over the rest, up to its neighbours."""
    shrunk, wanted = [], []
    for region in regions:
        start, end = (_snapped(region, regions, actions, edge) for edge in (region.start, region.end))
        if max(start, region.start) < min(end, region.end):
            shrunk.append(Region(max(start, region.start), min(end, region.end), region.room))
            wanted.append((start, end))
    for number, (region, (start, end)) in enumerate(zip(shrunk, wanted, strict=True)):
        region.start = max(start, shrunk[number - 1].end) if number else start
        region.end = min(end, shrunk[number + 1].start) if number + 1 < len(shrunk) else end
    return shrunk


def _snapped(region: Region, regions: list[Region], actions: list[Action], edge: float) -> float:
    """Where an edge goes. Of several actions across it, the one that shares most with the region decides."""
    action = max((each for each in actions if each.start < edge < each.end), key=region.shares, default=None)
    if not action:
        return edge
    holder = next((each for each in regions if each.shares(action) > (action.end - action.start) / 2), None)
    within = action.start <= region.start and region.end <= action.end
    grows = holder is region or (within and not holder)
    return action.start if grows == (edge == region.start) else action.end


def _regions(visits: list[dict[str, Any]]) -> list[Region]:
    """Unbroken runs of visits to one room."""
    regions: list[Region] = []
    for room, run in groupby(visits, lambda visit: visit["room"]):
        for number, visit in enumerate(run):
            if not number or visit["offset"] != regions[-1].end:
                regions.append(Region(visit["offset"], visit["offset"], room))
            regions[-1].end = round(visit["offset"] + visit["seconds"], 3)
    return regions


def _read_actions(location: Location, paths: list[str]) -> dict[str, list[Action]]:
    """By recording. A video_id is a file's name or path, with or without its suffix. Other videos' rows are skipped."""
    called, actions = defaultdict(set), defaultdict(list)
    for path in map(PurePosixPath, paths):
        for name in (path, path.with_suffix(""), path.name, path.stem):
            called[fold(str(name))].add(str(path))
    require(sheet := read_sheet(location, COLUMNS, ["noun"]), *COLUMNS)
    for number, row in enumerate(sheet.cells.to_pylist()):
        where = sheet.where(number)
        action = Action(_seconds(row, "start_timestamp", where), _seconds(row, "stop_timestamp", where), row["noun"])
        if action.end < action.start:
            raise SheetError(f"{where} stops before it starts.")
        if len(matches := sorted(called.get(fold(row["video_id"]), ()))) > 1:
            raise SheetError(f"{where} could mean {matches[0]} or {matches[1]}. Give that path as the video_id.")
        if matches:
            actions[matches[0]].append(action)
    if not actions:
        raise SheetError(f"No video_id in {location} is the name of a recording with visits in the store.")
    return actions


def _seconds(row: dict[str, str], column: str, where: str) -> float:
    if not (parts := re.fullmatch(r"(\d{1,3}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)", row[column])):
        raise SheetError(f"{where}: the {column} {row[column]!r} is not a time like 00:01:02.50.")
    return int(parts[1]) * 3600 + int(parts[2]) * 60 + float(parts[3].replace(",", "."))
