"""Write tables for other programs."""

import csv
import io
import re
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import pyarrow as pa
import pyarrow.compute as pc

from rayflow import times

if TYPE_CHECKING:
    import networkx as nx

Format = Literal["csv", "parquet", "graphml"]

CHUNK_ROWS = 65_536


def write_csv(table: pa.Table, file: BinaryIO, *, bare: bool = False) -> None:
    """UTF-8, with ISO 8601 times. If bare, with tabs and no header."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, delimiter="\t", lineterminator="\n") if bare else csv.writer(text)
    if not bare:
        writer.writerow(table.column_names)
    for chunk in table.to_batches(CHUNK_ROWS):
        writer.writerows(zip(*(_cells(column).to_pylist() for column in chunk.columns), strict=True))
    text.detach()


def in_zone(table: pa.Table, zone: tzinfo | None) -> pa.Table:
    """With its times as text, by this zone's clocks."""

    def written(column: pa.ChunkedArray) -> pa.Array:
        moments = column.cast(pa.int64()).to_pylist()
        return pa.array([None if each is None else times.written(each, zone) for each in moments], pa.string())

    columns = [written(each) if pa.types.is_timestamp(each.type) else each for each in table.columns]
    return pa.table(columns, table.column_names)


def write_graphml(graph: "nx.Graph[str]", file: BinaryIO) -> None:
    import networkx as nx

    xml = "\n".join(nx.generate_graphml(graph))
    file.write(re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#6553[45];", "\ufffd", xml).encode())  # XML can't hold these


def to_networkx(nodes: pa.Table, edges: pa.Table, *, directed: bool) -> "nx.Graph[str]":
    """The first column names a node, and the first two an edge."""
    import networkx as nx  # slow to load, and most commands don't need it

    graph: nx.Graph[str] = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from(zip(nodes[0].to_pylist(), _attributes(nodes, 1), strict=True))
    graph.add_edges_from(zip(edges[0].to_pylist(), edges[1].to_pylist(), _attributes(edges, 2), strict=True))
    return graph


def _attributes(table: pa.Table, first: int) -> list[dict[str, Any]]:
    columns = [_iso(each) if pa.types.is_timestamp(each.type) else each for each in table.columns[first:]]
    rows = pa.table(columns, table.column_names[first:]).to_pylist()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def _iso(column: pa.Array) -> pa.Array:
    iso = pc.replace_substring(column.cast(pa.timestamp("ms")).cast(pa.string()), " ", "T")
    return pc.binary_join_element_wise(pc.replace_substring(iso, ".000", ""), "+00:00", "")


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        return _iso(column)
    if pa.types.is_list(column.type):
        return _cells(pc.binary_join(column, " | "))
    if pa.types.is_string(column.type):  # a spreadsheet would run these as formulas
        return pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
    return column
