"""Graphs, links, rooms and doubt, on made-up footage."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strips import BARE, DARK, by_second, mapped, samples, see, walking, working

from rayflow.places.graph import place_graph
from rayflow.places.merge import merge
from rayflow.places.place import admit
from rayflow.places.thresholds import CANDIDATES, MOST_EXEMPLARS
from rayflow.store.changes import Log
from rayflow.store.rooms import Rooms
from rayflow.store.tables import EMPTY, LINKS, VISITS


def rooms_of(recordings, **options):
    return by_second(mapped(recordings, **options), recordings)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from([DARK, BARE, 0, 1, 2]), st.sampled_from([0.5, 1, 1, 2, 9])), min_size=1, max_size=30
    )
)
def test_a_graph_covers_each_sample_once_and_never_a_blank_or_a_gap(steps):
    offsets = np.cumsum([0] + [gap for _, gap in steps])
    views = [thing if thing in (DARK, BARE) else see(thing) for thing, _ in steps]
    graph = place_graph(samples(views, offsets), "cpu").to_pylist()
    places = {}
    for (thing, gap), offset in zip(steps, offsets, strict=False):
        [row] = [row for row in graph if row["start_offset"] <= offset < row["end_offset"]]
        assert (row["local_place"] is None, row["dark"]) == (thing in (DARK, BARE), thing == DARK)
        assert row["local_place"] is None or places.setdefault(row["local_place"], thing) == thing
        assert gap < 9 or row["end_offset"] == offset + 1


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from([DARK, BARE, 0, 1, 2, 3]), min_size=1, max_size=8), min_size=1, max_size=3))
def test_any_footage_gives_a_whole_map(shifts):
    views = {thing: working(thing, 0)[: 1 + 4 * thing] for thing in range(4)}
    snapshot = mapped([[view for thing in shift for view in views.get(thing, [thing])] for shift in shifts])
    rows = snapshot.map.to_pylist()
    assert [row["visit"] for row in rows] == snapshot.visits["visit"].to_pylist()
    assert {row["room"] for row in rows} == set(snapshot.rooms["room"].to_pylist())
    assert len({(row["place"], row["room"]) for row in rows}) == len({row["place"] for row in rows})
    assert all(0 < row["confidence"] <= 1 and row["room"] not in row["rivals"] for row in rows)


def test_a_place_keeps_a_bounded_number_of_its_most_diverse_visits():
    rng, exemplars, odd = np.random.default_rng(1), [], {7, 30, 99}
    vectors = 1 + np.array([rng.normal(0, 0.7 if visit in odd else 0.1, 200) for visit in range(120)])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    evicted = [admit(exemplars, visit, vectors.__getitem__) for visit in range(120)]
    assert len(set(exemplars)) == MOST_EXEMPLARS
    assert sorted(exemplars + evicted[MOST_EXEMPLARS:]) == list(range(120))
    assert odd <= set(exemplars)


def test_a_merged_place_keeps_twenty_exemplars_across_all_people():
    snapshot = mapped([[see(0), see(1)] * 3] * 12, batches=3)
    assert (
        np.unique(snapshot.visits["place"].take(snapshot.exemplars["visit"]), return_counts=True)[1].tolist()
        == [MOST_EXEMPLARS] * 2
    )


def test_thousands_of_visits_that_link_to_one_exemplar_share_its_room():
    two, count = mapped([[see(0)] * 10] * 2), 3000
    numbers, [first, second] = np.arange(count), two.visits.to_pylist()
    visits = [first, *({**second, "visit": n, "fingerprint": str(n)} for n in numbers[1:])]
    links = [{**two.links.whole().to_pylist()[0], "visit": n} for n in numbers[1:]]
    many = two._replace(
        visits=pa.Table.from_pylist(visits, VISITS), links=EMPTY.links.plus(pa.Table.from_pylist(links, LINKS))
    )
    assert len(merge(many).rooms) == 1


def test_links_are_bounded_however_many_places_look_alike():
    snapshot = mapped([[see(n, twin_of="all")] for n in range(30)])
    assert np.bincount(snapshot.links.whole()["visit"]).max() == CANDIDATES


def test_people_who_face_different_walls_share_a_room_and_no_other():
    shifts = [[view for room in range(5) for view in working((room + n) % 5, n)] for n in range(4)]
    for batches in (1, 4):
        assert rooms_of(shifts, batches=batches) == [
            [(room + n) % 5 for room in range(5) for _ in range(32)] for n in range(4)
        ]


def test_a_long_corridor_is_cut_into_stretches_that_walkers_share():
    one, other = rooms_of([walking("hall", 100)] * 2)
    assert one == other
    assert 8 <= np.bincount(one).mean() <= np.bincount(one).max() <= 12


@pytest.mark.parametrize("batches", [1, 5])
def test_exact_copies_of_recordings_change_nothing(batches):
    left, right = ([see("hall", 100 * second + aside) for second in range(40)] for aside in (0, 60))
    one, other = rooms_of([left, right], batches=min(batches, 2))
    assert np.mean(np.equal(one, other)) > 0.8
    copied = rooms_of([left, right, left, right, left], batches=batches, seeds=[0, 1, 0, 1, 0])
    assert copied == [one, other, one, other, one]


def test_those_who_pass_a_door_are_not_in_the_room():
    hall = walking("hall", 8)
    worker, _, passer = rooms_of([hall + working(0, 0), hall + working(0, 1), hall])
    assert passer[:6] == worker[:6]
    assert worker[-5] not in passer


def test_a_look_through_a_door_is_no_visit_to_the_room():
    hall, inside = walking("hall", 24), working(0, 0)[2:4]
    worker, *_, passer = rooms_of([working(0, 0), hall, hall, hall[:12] + inside + hall[12:]])
    assert worker[15] not in passer


def test_a_distinctive_corridor_carries_its_floor_through_an_identical_lobby():
    def floor(n):
        return walking(("corridor", n), 30) + walking("lobby", 4) + walking(("far corridor", n), 30)

    ana, ben, chloe, dev = rooms_of([floor(1), floor(1), floor(2), floor(2)])
    assert min(np.mean(np.equal(ana, ben)), np.mean(np.equal(chloe, dev))) > 0.95
    assert not set(ana[30:34] + ben[30:34]) & set(chloe[30:34] + dev[30:34])


def test_look_alike_rooms_stay_apart():
    shifts = [working(n % 2, 0, twin_of="plan") * 2 for n in range(4)]
    assert [set(rooms) for rooms in rooms_of(shifts)] == [{0}, {1}, {0}, {1}]


def test_a_survey_names_rooms_and_identical_ones_are_each_others_rivals():
    survey = [view for room in ("bay", "bay", "sluice") for view in [*working(room, 0), DARK]]
    shifts = [survey, working("bay", 0), working("sluice", 0), working("unsurveyed", 0)]
    snapshot = mapped(shifts, survey=[(0, 0, 32, "Bay 1"), (0, 33, 65, "Bay 2"), (0, 66, 98, "room-1")])
    assert Rooms(snapshot.rooms, Log()).labels == ["Bay 1", "Bay 2", "room-1", "room-5"]
    room, confidence, rivals = (
        [seconds[15] for seconds in by_second(snapshot, shifts, column)] for column in ("room", "confidence", "rivals")
    )
    assert sorted([room[1], *rivals[1]]) == [0, 1]
    assert confidence[1] == pytest.approx(0.5, abs=0.15)
    assert (room[2:], rivals[2:]) == ([2, 3], [[], []])
    assert min(confidence[2:]) > 0.95


def test_a_dozen_identical_rooms_are_not_taken_for_one_sure_one():
    shifts = [[*working("bay", 0), DARK] * 12, working("bay", 0)]
    snapshot = mapped(shifts, survey=[(0, 33 * n, 33 * n + 32, f"Bay {n}") for n in range(12)])
    assert len(by_second(snapshot, shifts, "rivals")[1][15]) >= 2
    assert by_second(snapshot, shifts, "confidence")[1][15] < 0.5


def test_a_short_surveyed_stay_within_one_visit_still_names_its_room():
    assert mapped([[see(0)] * 30], survey=[(0, 0, 10, "Sluice")]).rooms["name"].to_pylist() == ["Sluice"]


def test_two_people_who_only_ever_see_one_view_are_together():
    assert rooms_of([[see(0)] * 30] * 2) == [[0] * 30] * 2


def test_blank_views_join_nobody():
    ana, ben, dark = rooms_of([working(0, 0) + [DARK] * 20, [BARE] * 20 + working(1, 0), [DARK] * 20])
    assert set(ana) & set(ben) == set(dark) == {None}


@pytest.mark.parametrize(("between", "follows"), [([BARE] * 20, True), ([BARE] * 90, False), ([BARE, DARK], False)])
def test_only_a_short_look_at_a_bare_wall_is_bridged(between, follows):
    assert mapped([[see(0), *between, see(0)]]).visits["follows"].to_pylist() == [False, follows]
