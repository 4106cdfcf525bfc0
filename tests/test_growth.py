"""What keeps the cost of an hour flat: the index, the window of a merge, and tables in shared parts."""

from tempfile import mkdtemp
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import SCRATCH
from strips import add_footage, by_second, mapped, working

from rayflow import Editor
from rayflow.places import thresholds, window
from rayflow.places.index import Index
from rayflow.store import parts
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY, LINKS, VECTOR_LENGTH, to_column, to_matrix


def links(numbers):
    return pa.table([list(numbers)] * 4, schema=LINKS)


def test_the_index_finds_a_faintly_similar_walk_among_many_cells_and_after_it_is_stored():
    rng, count, step, walk = np.random.default_rng(0), 40_000, 4000, np.arange(7000, 7300)
    views = rng.normal(size=(count, VECTOR_LENGTH))
    again = to_matrix(pa.chunked_array([to_column(views[walk] + rng.normal(0, 2, views[walk].shape))]))
    index = Index(EMPTY.exemplars, EMPTY.vectors, 0, "cpu")
    for visits in np.arange(count).reshape(-1, step):
        index.keep(visits, to_matrix(pa.chunked_array([to_column(views[visits])])))
        index.replace(visits[1:2], visits)
    sizes = np.bincount(index.exemplars()["cell"])
    assert (sizes.sum(), sizes.max() <= thresholds.CELL_EXEMPLARS) == (count - count // step, True)
    assert len(sizes) > 2 * thresholds.SEARCHED_CELLS
    for each in index, Index(index.exemplars(), EMPTY.vectors.plus(index.new_vectors()), count, "cpu"):
        each.keep(new := count + np.arange(len(again)), again)
        assert np.mean([next(iter(found)) for found in each.nearest(new)] == walk) > 0.98


def test_a_merge_that_sees_only_a_window_finds_the_true_rooms(monkeypatch):
    visited = [[(n + step) % 6 for step in range(3)] for n in range(10)] + [[6, 0, 7], [7, 6, 1]]
    shifts = [[view for room in rooms for view in working(room, n)] for n, rooms in enumerate(visited)]
    monkeypatch.setattr(thresholds, "WINDOW_VISITS", 40)
    monkeypatch.setattr(thresholds, "RUN_VISITS", 8)
    monkeypatch.setattr(thresholds, "WHOLE_MERGE_GROWTH", 1000)
    with patch.object(window, "cut", wraps=window.cut) as cut:
        found = by_second(mapped(shifts, batches=len(shifts)), shifts)
    assert min(call.args[2].mean() for call in cut.call_args_list) < 0.5
    pairs = set(zip(np.ravel(visited), np.array(found)[:, 16::32].ravel(), strict=True))
    assert len(pairs) == len({room for _, room in pairs}) == 8


@settings(max_examples=30)
@given(st.lists(st.integers(0, 25), max_size=6))
def test_parts_keep_every_row_in_files_of_which_only_the_last_is_small_or_rewritten(additions):
    store, total, before = Store.create(mkdtemp(dir=SCRATCH.name)), 0, []
    for count in additions:
        snapshot = store.newest(["links"])
        with patch.object(parts, "PART_BYTES", 10 * links([0]).nbytes):
            store.publish(
                snapshot._replace(links=snapshot.links.plus(links(range(total, total + count)))), store.heads()
            )
        total, now = total + count, store.newest(["links"]).links
        assert now.whole() == links(range(total))
        assert [len(part) for part in now] == [min(10, total - first) for first in range(0, total, 10)]
        assert set(before[:-1]) <= set(before := store.folder.names("links"))
        assert len(before) == len(list(now))


@pytest.mark.parametrize("kind", ["links", "vectors"])
def test_an_erasure_leaves_no_row_in_any_part(tmp_path, monkeypatch, kind):
    def rows():
        return pq.read_table(tmp_path / kind)

    monkeypatch.setattr(parts, "PART_BYTES", 1200)
    add_footage(tmp_path, {"ana": working(0, 0), "ben": working(0, 1)})
    theirs = rows()
    add_footage(tmp_path, {"zoe": working(0, 0) + working(1, 0)})
    assert len(rows()) > len(theirs)
    Editor.open(tmp_path).erase("zoe")
    assert rows() == theirs
