"""`rayflow export`"""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import pyarrow.parquet as pq
import typer

from rayflow.archive import Archive
from rayflow.cli.options import StoreOption
from rayflow.contacts.export import write_csv

TABLES = {
    "visits": Archive.visits,
    "recordings": Archive.recordings,
    "places": Archive.time_per_place,
    "graph": Archive.transitions,
}


class What(StrEnum):
    VISITS = "visits"
    RECORDINGS = "recordings"
    PLACES = "places"
    GRAPH = "graph"


class Format(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    GRAPHML = "graphml"


def export(
    what: Annotated[What, typer.Argument(help="`places` is visits and time per place and person.")],
    store: StoreOption,
    form: Annotated[Format | None, typer.Option("--format", help="Default: the output's suffix, or csv.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")] = None,
) -> None:
    """Write visits, recordings, time per place, or the graph of places."""
    form = form or next((each for each in Format if output and output.suffix.lower() == f".{each}"), Format.CSV)
    if form == Format.GRAPHML and what != What.GRAPH:
        raise typer.BadParameter(f"GraphML is for `export graph`; {what} come as csv or parquet.")
    if form == Format.PARQUET and not output and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is not text. Give --output FILE, or redirect it.")
    archive = Archive.open(store)
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
        if form == Format.GRAPHML:
            import networkx as nx

            nx.write_graphml(archive.graph(), file)
        elif form == Format.PARQUET:
            pq.write_table(TABLES[what](archive), file)
        else:
            write_csv(TABLES[what](archive), file)
