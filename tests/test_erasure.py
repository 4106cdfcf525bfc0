"""Erasure, the retention period and the audit log."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pyarrow.parquet as pq
import pytest
from kit import at, everything_in, seconds, store_of, write_stays
from strips import DARK, add_footage, working

import rayflow
from rayflow import Archive, Editor, StoreError, UnknownPersonError
from rayflow.jobs.remerge import remerge
from rayflow.store import audit, changes, plans
from rayflow.store.policy import Policy
from rayflow.store.store import Store

NOW, DAY = (datetime.now(UTC) - at(0)).total_seconds() // 1, 86400


def others(store, erased):
    return [row for row in Archive.open(store).visits().to_pylist() if row["person"] != erased]


def test_an_erased_person_leaves_no_trace_and_stays_out(cli, ward_copy, tmp_path):
    footage, store, *_ = ward_copy
    (footage / "chloe/.DS_Store").write_text("x")
    rayflow.run(footage, store)
    sheet = write_stays(tmp_path / "Chloe's beds.csv", [("Chloe", 0, 50, "room-1"), ("pat", 0, 50, "room-1")])
    Editor.open(store).import_visits(sheet)
    Editor.open(store).reassign("chloe", "room-2", at(60))
    archive = Archive.open(store)
    saved = [archive.saved.add(archive.contacts(case)) for case in ("ana", "chloe")]
    [fingerprint] = [row["fingerprint"] for row in archive.recordings().to_pylist() if row["path"] == "chloe/shift.mp4"]
    before, events = others(store, "chloe"), list(audit.read(Store.open(store)))
    cli("erase", "chloe", "--store", store, "--yes")

    assert [word for word in ("chloe", fingerprint) if word in everything_in(store)] == []
    [visits], [exemplars] = (
        list(map(pq.read_table, store.glob(f"snapshots/*/{name}.parquet"))) for name in ("visits", "exemplars")
    )
    assert 0 < max(exemplars["visit"].to_pylist()) < len(visits)
    assert all(event in list(audit.read(Store.open(store))) for event in events)
    assert Archive.open(store).saved.reproduce(saved[0]) == {
        "id": saved[0],
        "same": True,
        "whole": False,
        "differences": [],
    }
    assert Archive.open(store).saved.get(saved[1])["answer"]["case"] == "(removed)"
    assert len(json.loads(cli("audit", "--store", store, "--person", "chloe", "--format", "json").stdout)) >= 4

    (footage / "chloe").rename(footage / "someone else")
    assert rayflow.run(footage, store).forbidden == 1
    assert Editor.open(store).import_visits(sheet)["already_in"]
    assert (
        Editor.open(store).import_visits(write_stays(sheet, [("chloe", 0, 9, "x"), ("pat", 0, 9, "x")]))["forbidden"]
        == 1
    )
    remerge(Store.open(store))
    filmed = [[row for row in rows if row["place"]] for rows in (before, others(store, None))]
    assert filmed[0] == filmed[1]
    assert "chloe" not in everything_in(store)


def test_rooms_that_only_the_erased_person_held_together_stay_whole(tmp_path):
    one_way, other_way = (working(0, facing)[2:-2] for facing in (0, 2))
    elsewhere = [*working(1, 0), DARK, *working(2, 0)]
    add_footage(
        tmp_path, {"ana": (one_way[:4] + other_way[:4]) * 4, "ben": one_way, "chloe": other_way, "eve": elsewhere}
    )
    Editor.open(tmp_path).erase("ana")
    for late in ("dev", "fay"):
        add_footage(tmp_path, {late: other_way})
    assert seconds(Archive.open(tmp_path).contacts("ben")) == dict.fromkeys(["chloe", "dev", "fay"], (28, 0))


def test_an_erasure_that_was_cut_short_is_finished_by_the_next_reader_and_takes_a_killed_runs_work():
    store = Store.open(store_of([("zoe", 0, 10, 0), ("ben", 0, 10, 0)]))
    for person in ("zoe", "ben"):
        unpublished = {
            "person": person,
            "path": f"{person}/late.mp4",
            "fingerprint": f"late{person[0]}",
            "start": at(50),
            "seconds": 5,
        }
        plans.write(store, [Policy.read(store).trace(unpublished)])
        store.folder.put(f"samples/late{person[0]}.parquet", b"")
    store.folder.put("snapshots/00000002-killed/recordings.parquet", b"zoe")
    changes.write(store, changes.Log().draft(changes.Erase(person=store.opaque("zoe"), footage=[])))
    store.folder.put(
        "answers/being-saved/answer.json", json.dumps({"as_of": at(0).isoformat(), "case": "Zoe"}).encode()
    )
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(lambda _: Archive.open(store.folder.root).people(), range(4))) == [["ben"]] * 4
    assert b"Zoe" not in store.folder.get("answers/being-saved/answer.json")
    assert (store.folder.names("samples"), len(store.folder.names("snapshots"))) == (["lateb.parquet"], 1)


def test_a_name_that_was_erased_can_be_used_for_what_happens_afterwards(tmp_path):
    editor = Editor.open(store := store_of(listed=[("ana", 0, 10, "A"), ("ana", NOW + DAY, NOW + 2 * DAY, "planned")]))
    with pytest.raises(UnknownPersonError, match="Did you mean"):
        editor.erase("anna")
    editor.erase("Ana")
    assert Archive.open(store).people() == []
    editor.import_visits(write_stays(tmp_path / "new.csv", [("ana", 0, 10, "A"), ("ana", NOW + 9000, NOW + 9010, "B")]))
    assert Archive.open(store).visits()["room"].to_pylist() == ["B"]


def test_the_retention_period_takes_what_has_ended_and_nothing_else():
    old, recent = NOW - 40 * DAY, NOW - 29 * DAY
    filmed = [("nurse", old, old + 60, 0), ("locum", old, old + 60, 0), ("nurse", recent, recent + 60, 0)]
    store = store_of(filmed, [("discharged", old, old + DAY, "room-1"), ("long stay", old, NOW, "room-1")])
    archive = Archive.open(store)
    name = archive.saved.add(archive.contacts("nurse"))
    Editor.open(store).set_retention(30)
    Editor.open(store).set_retention(90)
    assert "past the retention period" in Archive.open(store).contacts("long stay").summary()["warnings"][0]
    assert seconds(Archive.open(store).contacts("nurse")) == {"long stay": (60, 3600)}
    assert [word for word in ("locum", "discharged") if word in everything_in(store)] == []
    assert [each["person"] for each in Archive.open(store).saved.get(name)["answer"]["contacts"]] == [
        "long stay",
        "(removed)",
        "(removed)",
    ]


def test_questions_exports_and_changes_are_audited_without_names(cli):
    store = store_of([("ana", 0, 10, 0)])
    cli("contacts", "ana", "--store", store, "--evidence", "ana")
    cli("contacts", "zoe", "--store", store, status=1)
    cli("export", "visits", "--store", store)
    cli("rooms", "private", "room-1", "--store", store)
    events = json.loads(cli("audit", "--store", store, "--format", "json").stdout)[:0:-1]
    assert [(each["action"], each["people"][:1] == ["ana"]) for each in events] == [
        ("contacts", True),
        ("evidence", True),
        ("contacts", False),
        ("export", False),
        ("change: private", False),
    ]
    assert [word for word in ("ana", "zoe") if word in everything_in(store / "audit")] == []


def test_nothing_is_answered_without_an_audit_log():
    (store := store_of([("ana", 0, 10, 0)])).joinpath("audit").touch()
    with pytest.raises(StoreError, match="audit log"):
        Archive.open(store).contacts("ana")


def test_a_stores_files_are_for_its_owner_alone(ward, tmp_path):
    tmp_path.chmod(0o755)
    Editor.open(tmp_path, create=True).set_timezone("UTC")
    Archive.open(ward.store).export("visits", tmp_path / "visits.csv")
    paths = [ward.store, *ward.store.rglob("*"), tmp_path, *tmp_path.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
