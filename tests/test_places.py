"""Graphs, links and rooms, on made-up vectors whose truth is exact."""

import numpy as np
import pyarrow as pa
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rayflow.places.atlas import Atlas
from rayflow.places.graph import place_graph
from rayflow.places.link import link
from rayflow.places.merge import merge
from rayflow.places.thresholds import CANDIDATES, MOST_EXEMPLARS
from rayflow.store.store import Store
from rayflow.store.tables import EMPTY, SAMPLES, VECTOR_LENGTH, to_column

THINGS = np.random.default_rng(0).normal(size=(300, VECTOR_LENGTH))


def seeing(*things):
    return THINGS[list(things)].sum(0) / len(things) ** 0.5


def samples(views, offsets=None, seed=0):
    """None is a blank view."""
    rng = np.random.default_rng(seed)
    vectors = [np.zeros(VECTOR_LENGTH) if v is None else v + rng.normal(0, 0.1, VECTOR_LENGTH) for v in views]
    offsets = np.arange(len(views)) if offsets is None else offsets
    return pa.table(
        [np.array(offsets, float), [v is not None for v in views], to_column(np.array(vectors))], schema=SAMPLES
    )


def mapped(folder, recordings, batches=1):
    """The snapshot, and for each recording the room of each of its seconds."""
    store, snapshot = Store.create(folder), EMPTY
    for n, views in enumerate(recordings):
        table = samples(views, seed=n)
        store.commit(str(n), table, place_graph(table, len(views), "cpu"))
    for batch in np.array_split(np.arange(len(recordings)), batches):
        snapshot = link(snapshot, store, [str(n) for n in batch], "cpu")
        snapshot = snapshot._replace(map=merge(snapshot))
    rooms = [[None] * len(views) for views in recordings]
    for visit in snapshot.visits.to_pylist():
        for second in range(int(visit["start_offset"]), int(visit["end_offset"])):
            rooms[int(visit["fingerprint"])][second] = snapshot.map["room"][visit["local_place"]].as_py()
    return snapshot, rooms


def working(room, facing):
    """Faces one of a room's four walls, and glances at the next."""
    task, other = (seeing(100 + room, 4 * room + wall % 4, 4 * room + wall % 4) for wall in (facing, facing + 1))
    return ([task] * 10 + [other] * 2) * 2 + [task] * 10


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from([None, 0, 1, 2]), st.sampled_from([0.5, 1, 1, 2, 9])), min_size=1, max_size=30)
)
def test_a_graph_covers_each_sample_once_and_never_a_blank_or_a_gap(steps):
    offsets = np.cumsum([0] + [gap for _, gap in steps])
    views = [None if thing is None else seeing(thing) for thing, _ in steps]
    graph = place_graph(samples(views, offsets[:-1]), offsets[-1], "cpu").to_pylist()
    places = {}
    for (thing, gap), offset in zip(steps, offsets, strict=False):
        [row] = [row for row in graph if row["start_offset"] <= offset < row["end_offset"]]
        assert (row["local_place"] is None) == (thing is None)
        assert places.setdefault(row["local_place"], thing) == thing
        assert gap < 9 or row["end_offset"] == offset + 1


def test_a_place_keeps_a_bounded_number_of_its_most_diverse_visits():
    rng = np.random.default_rng(1)
    atlas, odd = Atlas(torch.zeros(VECTOR_LENGTH)), {7, 30, 99}
    for visit in range(120):
        vector = seeing(0) + rng.normal(0, 0.7 if visit in odd else 0.1, VECTOR_LENGTH)
        assert atlas.add([visit], torch.tensor(vector)[None])[0] == 0
    [place] = atlas.places
    assert len(set(place.visits)) == MOST_EXEMPLARS
    assert place.matrix.shape == (MOST_EXEMPLARS, MOST_EXEMPLARS)
    assert odd <= set(place.visits)


def test_a_visit_that_does_not_match_on_its_own_never_represents_a_place():
    atlas = Atlas(torch.zeros(VECTOR_LENGTH))
    atlas.add([0], torch.tensor(seeing(0))[None])
    assert atlas.add([1, 2, 3, 4], torch.tensor(np.array([seeing(0)] * 3 + [seeing(1)])))[0] == 0
    assert atlas.places[0].visits == [0, 1, 2, 3]


def test_links_are_bounded_however_many_places_look_alike():
    atlas = Atlas(torch.zeros(VECTOR_LENGTH))
    counts = [len(atlas.add([n], torch.tensor(seeing(0, n))[None])[1]) for n in range(1, 100)]
    assert max(counts) == CANDIDATES
    assert len(atlas.places) == 99


def test_people_who_face_different_walls_share_a_room_and_no_other(tmp_path):
    shifts = [[view for room in range(5) for view in working((room + n) % 5, n)] for n in range(4)]
    for batches in (1, 4):
        _, rooms = mapped(tmp_path / str(batches), shifts, batches)
        assert rooms == [[(room + n) % 5 for room in range(5) for _ in range(34)] for n in range(4)]


def test_a_merged_place_keeps_twenty_exemplars_across_all_people(tmp_path):
    snapshot, _ = mapped(tmp_path, [working(0, 0) + working(1, 0)] * 15, batches=3)
    assert np.bincount(snapshot.exemplars["place"]).tolist() == [MOST_EXEMPLARS] * 4


def test_a_long_corridor_is_cut_into_stretches(tmp_path):
    walk = [seeing(*range(step, step + 3)) for step in range(120)]
    _, (there, back) = mapped(tmp_path, [walk, walk[::-1]])
    assert np.mean(np.equal(there, back[::-1])) > 0.9
    assert 8 <= np.bincount(there).max() <= 25


def test_two_people_who_only_ever_see_one_view_are_together(tmp_path):
    assert mapped(tmp_path, [[seeing(0)] * 30] * 2)[1] == [[0] * 30] * 2


def test_blank_views_join_nobody(tmp_path):
    _, (ana, ben, dark) = mapped(tmp_path, [working(0, 0) + [None] * 20, [None] * 20 + working(1, 0), [None] * 20])
    assert set(ana) & set(ben) == set(dark) == {None}


def test_one_walk_between_two_rooms_of_one_style_does_not_join_them(tmp_path):
    def stay(room):
        return [
            seeing(99, 99, 4 * room + wall, 4 * room + wall, 100 + room) for wall in (0, 1, 2, 3) * 3 for _ in range(3)
        ]

    others = [view for room in range(10, 30) for view in working(room, 0)]
    _, (walker, _) = mapped(tmp_path, [stay(0) + stay(1), others])
    assert walker == [0] * 36 + [1] * 36
