from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from kit import snapshot

from rayflow import Archive, StoreError
from rayflow.store.parquet import put_table
from rayflow.store.store import Store
from rayflow.store.tables import GRAPH


def sized(count):
    return snapshot([("a", n, n + 1, 0) for n in range(count)])


def test_readers_see_whole_snapshots_while_writers_race(tmp_path):
    store = Store.create(tmp_path)
    store.publish(sized(1), replacing=[])

    def write(first):
        for count in range(first, first + 40):
            store.publish(sized(count), replacing=store.heads())

    with ThreadPoolExecutor() as threads:
        writers, seen = [threads.submit(write, first) for first in (2, 100, 200)], set()
        while not all(writer.done() for writer in writers):
            newest = store.newest(["recordings", "visits"])
            assert len(newest.visits) == len(newest.recordings) > 0
            seen.add(len(newest.visits))
        for writer in writers:
            writer.result()
    assert len(seen) > 3


def test_a_writer_that_fell_behind_publishes_nothing(tmp_path):
    store = Store.create(tmp_path)
    store.publish(sized(1), replacing=[])
    store.publish(sized(2), replacing=[])
    assert len(Archive.open(tmp_path).visits()) == 1


def test_an_unfinished_snapshot_is_ignored_and_swept_away(tmp_path):
    store = Store.create(tmp_path)
    store.publish(sized(1), replacing=[])
    put_table(store.folder, "snapshots/00000002-killed/visits.parquet", sized(5).visits)
    assert len(Archive.open(tmp_path).visits()) == 1
    for count in (2, 3):
        store.publish(sized(count), replacing=store.heads())
    assert len(list((tmp_path / "snapshots").iterdir())) == 1


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(path.read_bytes()[:-20]), lambda path: path.unlink()])
def test_a_damaged_table_is_named(tmp_path, damage):
    Store.create(tmp_path).publish(sized(1), replacing=[])
    damage(next(tmp_path.glob("snapshots/*/visits.parquet")))
    with pytest.raises(StoreError, match=r"visits\.parquet is (damaged|missing)"):
        Archive.open(tmp_path)


def test_a_store_that_no_run_has_finished_is_empty(tmp_path):
    Store.create(tmp_path)
    archive = Archive.open(tmp_path)
    assert len(archive.visits()) == len(archive.table("places")) == len(archive.graph()) == 0


def test_what_is_not_a_store_of_this_format_is_refused(tmp_path):
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(StoreError, match="no store"):
        Archive.open(tmp_path)
    with pytest.raises(StoreError, match="other files"):
        Store.create(tmp_path)
    (tmp_path / "store.json").write_text('{"format_version": 99}')
    with pytest.raises(StoreError, match="Upgrade"):
        Archive.open(tmp_path)


def test_a_second_run_does_not_replace_a_graph_that_the_first_may_have_linked(tmp_path):
    store = Store.create(tmp_path)
    for count in (3, 2):
        store.commit("same", pa.Table.from_pylist([{"dark": True}] * count, GRAPH))
    assert len(store.graph("same")) == 3


def test_a_store_takes_one_model_only(tmp_path):
    store = Store.create(tmp_path)
    store.claim_model("default", "b")
    store.claim_model("default", "b")
    with pytest.raises(StoreError, match="another model"):
        store.claim_model("default", "a")
