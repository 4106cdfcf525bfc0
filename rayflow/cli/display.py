"""What people read in the terminal."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from rayflow import Answer, Archive, Contact, Progress, Summary
from rayflow.footage.recording import Status

LOG_EVERY_SECONDS = 15  # where a bar can't be drawn
MOST_LISTED = 20

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def note(message: str) -> None:
    err.print(_plain(message), soft_wrap=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    grid = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        grid.add_row(*map(_plain, row))
    out.print(grid)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    columns = progress.SpinnerColumn(), progress.BarColumn(24), progress.TextColumn("{task.description}")
    with progress.Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task, due = bar.add_task("reading headers", total=None), 0.0

        def show(now: Progress) -> None:
            nonlocal due
            line = f"{now.done_seconds / 3600:.2f} of {now.total_seconds / 3600:.2f} hours"
            if now.done_seconds >= now.total_seconds - 0.001:
                line += ", linking"
            elif now.seconds_left is not None:
                line += f", {now.speed:.0f}x real time, {duration(now.seconds_left)} left"
            bar.update(task, description=line, completed=now.done_seconds, total=now.total_seconds)
            if not err.is_terminal and time.monotonic() >= due:
                due = time.monotonic() + LOG_EVERY_SECONDS
                note(line)

        yield show


def summary(result: Summary, archive: Archive) -> None:
    files = result.recordings.to_pylist()
    noteworthy = [each for each in files if each["status"] not in (Status.OK, Status.IGNORED)]
    for each in sorted(noteworthy, key=lambda each: each["status"] == Status.DUPLICATE)[:MOST_LISTED]:
        note(f"{each['status']}: {each['path']}: {each['reason']}")
    if len(noteworthy) > MOST_LISTED:
        note(f"... and {len(noteworthy) - MOST_LISTED} more, which `rayflow export recordings` lists.")
    for path, person in result.reassigned.items():
        note(f"moved: {path}: it no longer counts for {person}")
    for room in result.unseen_rooms:
        note(f"not on the map: the survey has no usable view of {room}. Check its times, or film it again.")
    counts = Counter(each["status"] for each in files)
    note("Files: " + (", ".join(f"{counts[status]} {status}" for status in Status if counts[status]) or "none") + ".")
    if total := result.progress.total_seconds:
        speed = total / result.elapsed_seconds
        note(f"Decoded {duration(total)} of new footage in {duration(result.elapsed_seconds)}, {speed:.1f}x real time.")
    else:
        note("Nothing new to decode.")
    visits = archive.visits()
    people, places, rooms = (len(visits[column].unique()) for column in ("person", "place", "room"))
    note(f"In the store: people {people}, visits {len(visits)}, places {places}, rooms {rooms}.")


def contacts(answer: Answer) -> None:
    out.print(_plain(f"Contacts of {answer['case']}, from {duration(answer['case_seconds'])} of their visits"))
    rows = [
        (
            each["person"],
            duration(each["direct_seconds"]),
            duration(each["after_seconds"]),
            ", ".join(each["rooms"]),
            _doubt(each),
        )
        for each in answer["contacts"] + answer["possible_contacts"]
    ]
    table(["person", "direct", f"within {answer['linger_minutes']:g} min after", "rooms", "doubt"], rows)
    if gaps := answer["not_fully_assessed"]:
        out.print("Not fully assessed, so they may have had more contact:")
        table(
            ["person", "unknown meanwhile", "unknown after", "unusable recordings"],
            [
                (
                    each["person"],
                    duration(each["unknown_seconds"]),
                    duration(each["unknown_after_seconds"]),
                    str(each["unusable_recordings"]),
                )
                for each in gaps
            ],
        )


def doubts(answer: Answer) -> None:
    if not answer["case_seconds"]:
        note(f"Nothing is known of where {answer['case']} was in this period, so no contact can be ruled out.")
    if count := answer["case_unusable_recordings"]:
        note(f"Partial, held or failed recordings of {answer['case']}: {count}. See `rayflow export recordings`.")


def _doubt(contact: Contact) -> str:
    parts = ["UNCERTAIN"] if contact["uncertain"] else []
    if contact["uncertain_seconds"]:
        parts.append(f"{duration(contact['uncertain_seconds'])} in doubt")
    if contact["possible_seconds"]:
        parts.append(f"perhaps {duration(contact['possible_seconds'])} more")
    if contact["rivals"]:
        parts.append(f"can't tell apart {', '.join(contact['rivals'])}")
    return "; ".join(parts)


def _plain(text: str) -> str:
    """File names must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
