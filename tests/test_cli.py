import subprocess
import sys
from datetime import datetime

import networkx as nx
import pyarrow.parquet as pq
import pytest
from kit import snapshot

import rayflow
from rayflow.store.store import Store


def test_visits_are_the_same_in_csv_parquet_and_python(cli, ward, tmp_path):
    visits = rayflow.Archive.open(ward.store).visits()
    cli("export", "visits", "--store", ward.store, "-o", tmp_path / "visits.parquet")
    assert pq.read_table(tmp_path / "visits.parquet").to_pylist() == visits.to_pylist()
    rows = cli.rows("visits", ward.store)
    assert list(rows[0])[:5] == ["person", "start", "end", "place", "room"]
    assert rows[0]["start"] == "2026-03-02T09:00:00+00:00"
    assert [datetime.fromisoformat(row["end"]) for row in rows] == visits["end"].to_pylist()


def test_the_graph_is_the_same_in_graphml_csv_and_python(cli, ward):
    graph = nx.parse_graphml(cli("export", "graph", "--store", ward.store, "--format", "graphml").stdout)
    assert dict(graph.nodes) == dict(rayflow.Archive.open(ward.store).graph().nodes)
    assert {(row["source"], row["target"], int(row["count"])) for row in cli.rows("graph", ward.store)} == set(
        graph.edges(data="count")
    )
    assert sum(float(row["seconds"]) for row in cli.rows("places", ward.store)) == 450


def test_names_stay_text(cli, tmp_path):
    people = ["=1+1", "[red]x", 'a,"b"', "bell\x1b[2J"]
    Store.create(tmp_path).publish(snapshot([(person, 0, 5, 0) for person in people]), replacing=[])
    assert [row["person"] for row in cli.rows("visits", tmp_path)] == ["'=1+1", *people[1:]]
    shown = cli("contacts", "=1+1", "--store", tmp_path).stdout
    assert "[red]x" in shown
    assert "\x1b" not in shown


def test_a_period_with_no_footage_does_not_read_as_no_contacts(cli, ward):
    assert (
        "no contact can be ruled out"
        in cli("contacts", "ana", "--store", ward.store, "--from", "2030-01-01T00:00Z").stderr
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["contacts", "Anna"], 1, "Did you mean 'ana'"),
        (["contacts", "ana", "--from", "2026-03-02"], 1, "time zone"),
        (["export", "visits", "--format", "graphml"], 1, "GraphML"),
        (["token", "revoke", "nobody"], 1, "No token"),
    ],
)
def test_mistakes_are_explained(cli, ward, arguments, status, message):
    result = cli(*arguments, "--store", ward.store, status=status)
    assert message in result.stderr
    assert result.stdout == ""


def test_the_demo_leaves_other_peoples_files_alone(cli, tmp_path):
    (tmp_path / "footage").mkdir()
    assert "other files" in cli("demo", tmp_path, status=1).stderr


def test_questions_load_neither_ray_nor_torch():
    code = "import sys, rayflow.cli.main; print(*{'ray', 'torch', 'av'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
