"""`rayflow export`"""

import sys
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from rayflow.cli import reports
from rayflow.cli.options import StoreOption, with_fields
from rayflow.contacts.export import Format
from rayflow.contacts.question import ExportQuestion
from rayflow.record.archive import Archive
from rayflow.record.exports import What


@with_fields(ExportQuestion)
def export(
    what: Annotated[
        What, typer.Argument(help="`linelist` and `edges` are for epicontacts. docs/exports.md has them all.")
    ],
    store: StoreOption,
    form: Annotated[Format | None, typer.Option("--format", help="Default: the output's suffix, or csv.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")] = None,
    **question: Any,
) -> None:
    """Write visits, rooms, a case's contacts or the whole network for another program."""
    form = form or next((each for each in get_args(Format) if output and output.suffix.lower() == f".{each}"), "csv")
    if form == "parquet" and not output and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is not text. Give --output FILE, or redirect it.")
    reports.warn(Archive.open(store).export(what, output or sys.stdout.buffer, form, **question))
