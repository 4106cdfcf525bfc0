"""`rayflow check`"""

import sys
from collections import Counter
from typing import Annotated, Literal

import typer

import rayflow
from rayflow.cli import display
from rayflow.cli.options import FootageArgument, RosterOption, SiteOption, TimezoneOption
from rayflow.contacts.export import write_csv
from rayflow.footage.recording import NEEDS_ATTENTION
from rayflow.jobs.report import SOME_LEFT_OUT


def check(
    footage: FootageArgument,
    timezone: TimezoneOption = None,
    site: SiteOption = None,
    roster: RosterOption = None,
    store: Annotated[str | None, typer.Option(help="Go by this store's zone, site file and recordings.")] = None,
    form: Annotated[Literal["text", "csv", "json"], typer.Option("--format")] = "text",
) -> None:
    """Say what a run would do with each file, from its header alone. Exits 3 if some need attention."""
    files, unmatched = rayflow.check(footage, timezone=timezone, site=site, roster=roster, store=store)
    if form == "csv":
        write_csv(files, sys.stdout.buffer)
    elif form == "json":
        display.as_json(files.to_pylist())
    else:
        for each in files.to_pylist():
            when = f"{each['start'].isoformat(timespec='seconds')} by {each['clock']}" if each["start"] else None
            length = display.duration(each["seconds"]) if each["start"] and each["seconds"] else None
            wearer = each["person"] if each["person"] and not each["path"].startswith(each["person"]) else None
            details = ", ".join(filter(None, [wearer, when, length, each["reason"]]))
            print(display.plain(f"{each['status']:9} {each['path']}: {details}"))
    display.unmatched(unmatched)
    display.statuses(counts := Counter(files["status"].to_pylist()))
    raise typer.Exit(SOME_LEFT_OUT if counts.keys() & set(NEEDS_ATTENTION) else 0)
