"""What people read in the terminal."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from rayflow import Archive, Progress, Summary
from rayflow.footage.recording import Status

LOG_EVERY_SECONDS = 15  # where a bar can't be drawn
MOST_LISTED = 20
MOST_FOLDED_ROWS = 500  # Rich fits a table to the terminal, at a second for 2,000 rows

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def note(message: str) -> None:
    err.print(plain(message), soft_wrap=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    cells = [list(map(plain, row)) for row in rows]
    if len(cells) > MOST_FOLDED_ROWS:
        widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
        print(*("   ".join(map(str.ljust, row, widths)).rstrip() for row in [headings, *cells]), sep="\n")
        return
    grid = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in cells:
        grid.add_row(*row)
    out.print(grid)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


@contextmanager
def progress_bar(last_step: str = "linking") -> Iterator[Callable[[Progress], None]]:
    columns = progress.SpinnerColumn(), progress.BarColumn(24), progress.TextColumn("{task.description}")
    with progress.Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task, due = bar.add_task("reading headers", total=None), 0.0

        def show(now: Progress) -> None:
            nonlocal due
            line = f"{now.done_seconds / 3600:.2f} of {now.total_seconds / 3600:.2f} hours"
            if now.done_seconds >= now.total_seconds - 0.001:
                line += f", {last_step}"
            elif now.seconds_left is not None:
                line += f", {now.speed:.0f}x real time, {duration(now.seconds_left)} left"
            bar.update(task, description=line, completed=now.done_seconds, total=now.total_seconds)
            if not err.is_terminal and time.monotonic() >= due:
                due = time.monotonic() + LOG_EVERY_SECONDS
                note(line)

        yield show


def summary(result: Summary, archive: Archive) -> None:
    files = result.recordings.to_pylist()
    noteworthy = [each for each in files if each["reason"] and each["status"] != Status.IGNORED]
    for each in sorted(noteworthy, key=lambda each: each["status"] == Status.DUPLICATE)[:MOST_LISTED]:
        note(f"{each['status']}: {each['path']}: {each['reason']}")
    if len(noteworthy) > MOST_LISTED:
        note(f"... and {len(noteworthy) - MOST_LISTED} more, which `rayflow export recordings` lists.")
    for path, person in result.reassigned.items():
        note(f"moved: {path}: it no longer counts for {person}")
    for room in result.unseen_rooms:
        note(f"not on the map: the survey has no usable view of {room}. Check its times, or film it again.")
    if result.forbidden:
        note(f"Left out, because they were erased or are past the retention period: {result.forbidden} files.")
    unmatched(result.unmatched)
    counts = Counter[str]()
    for each in files:
        counts[each["status"]] += each["files"]
    statuses(counts)
    if total := result.progress.total_seconds:
        speed = total / result.elapsed_seconds
        note(f"Decoded {duration(total)} of new footage in {duration(result.elapsed_seconds)}, {speed:.1f}x real time.")
    else:
        note("Nothing new to decode.")
    note(f"In the store: {_cell('', archive.size())}.")


def statuses(counts: Counter[str]) -> None:
    note("Files: " + (", ".join(f"{counts[status]} {status}" for status in Status if counts[status]) or "none") + ".")


def unmatched(names: list[str]) -> None:
    if names:
        note(f"In the site file or roster, but not the footage: {', '.join(names[:MOST_LISTED])}. Is each spelt right?")


def as_json(content: object) -> None:
    print(json.dumps(content, indent=2, default=lambda moment: moment.isoformat()))


def line(text: str) -> None:
    out.print(plain(text), soft_wrap=True)


def records(rows: Sequence[Mapping[str, Any]]) -> None:
    """A table with the fields as its headings."""
    if rows:
        headings = [name.removesuffix("_seconds").replace("_", " ") for name in rows[0]]
        table(headings, ([_cell(name, value) for name, value in row.items()] for row in rows))
    else:
        note("There are none.")


def _cell(name: str, value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if name.endswith("seconds") and isinstance(value, float):
        return duration(value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, dict):
        return ", ".join(f"{key} {each}" for key, each in value.items())
    return (
        ", ".join(map(str, value))
        if isinstance(value, list)
        else f"{value:g}"
        if isinstance(value, float)
        else str(value)
    )


def plain(text: str) -> str:
    """File names must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
