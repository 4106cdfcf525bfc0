import json
from itertools import combinations, pairwise

import cv2
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from kit import archive_of, at, write_stays

from rayflow import Archive, SheetError
from rayflow.evaluation.annotate import Action, Region, snap
from rayflow.evaluation.picture import draw_confusion

ROOMS_BY_SECOND = st.lists(st.lists(st.sampled_from([None, 0, 1, 2]), min_size=8, max_size=8), min_size=3, max_size=3)


def stays(rooms):
    return [(f"p{n}", t, t + 1, room) for n, own in enumerate(rooms) for t, room in enumerate(own) if room is not None]


@given(ROOMS_BY_SECOND, ROOMS_BY_SECOND)
def test_figures_match_a_count_of_every_second(tmp_path_factory, true, found):
    assume(all(own[0] is not None for own in found) and true[0][0] is not None)
    labels = write_stays(tmp_path_factory.getbasetemp() / "labels.csv", stays(true))
    figures = archive_of(stays(found)).evaluate(labels).figures
    seconds = [(n, t) for n in range(3) for t in range(8) if true[n][t] is not None]
    for name, at_once in ("contact_time", True), ("same_room", False):
        pairs = [(a, s, b, t) for (a, s), (b, t) in combinations(seconds, 2) if a != b and (s == t or not at_once)]
        together = {(a, s, b, t) for a, s, b, t in pairs if true[a][s] == true[b][t]}
        joined = {(a, s, b, t) for a, s, b, t in pairs if found[a][s] == found[b][t] is not None}
        for measure, whole in ("sensitivity", together), ("ppv", joined):
            assert figures[name][measure] == pytest.approx(
                len(together & joined) / len(whole) if whole else None, abs=1e-4
            )


def test_errors_in_minutes_fragments_and_the_picture(tmp_path):
    archive = archive_of([("a", 0, 600, 0), ("b", 0, 300, 0), ("b", 300, 600, 1), ("c", 0, 120, 0)])
    labels = [("a", 0, 600, "$bay_{$"), ("b", 0, 600, "$bay_{$"), ("c", 0, 240, "hall")]
    evaluation = archive.evaluate(write_stays(tmp_path / "labels.csv", labels))
    assert evaluation.confusion.tolist() == [[15, 5, 0], [2, 0, 2]]
    assert evaluation.figures["contact_pairs"] == {"sensitivity": 1, "ppv": 0.3333}
    assert (evaluation.figures["error_minutes"], evaluation.figures["fragmentation"]) == (3, 1.5)
    assert evaluation.figures["calibration"] == [{"confidence": 1, "right": 0.909, "minutes": 22}]
    draw_confusion(evaluation, tmp_path / "confusion.png")
    assert cv2.imread(str(tmp_path / "confusion.png")).std() > 10


@pytest.mark.parametrize(("stay", "message"), [(("z", 0, 1, "x"), "line 2: Nobody"), (("a", 50, 60, "x"), "None of")])
def test_labels_that_miss_the_store_are_refused(tmp_path, stay, message):
    with pytest.raises(SheetError, match=message):
        archive_of([("a", 0, 10, 0)]).evaluate(write_stays(tmp_path / "labels.csv", [stay]))


@pytest.mark.parametrize(
    ("regions", "action", "snapped"),
    [
        ([(10, 20)], (17, 21), [(10, 21)]),
        ([(10, 20)], (4, 12), [(12, 20)]),
        ([(10, 20)], (12, 15), [(10, 20)]),
        ([(10, 12)], (0, 30), [(0, 30)]),
        ([(0, 10), (10, 20)], (6, 11), [(0, 11), (11, 20)]),
        ([(10, 11), (11, 100)], (0, 90), [(0, 100)]),
        ([(5, 6), (8, 9)], (0, 30), [(0, 8), (8, 30)]),
    ],
)
def test_regions_snap_to_actions(regions, action, snapped):
    assert [(r.start, r.end) for r in snap([Region(*each, "") for each in regions], [Action(*action, "")])] == snapped


@given(st.sets(st.integers(0, 60), min_size=2), st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20))))
def test_snapped_regions_never_overlap(edges, actions):
    regions = [Region(start, end, "") for start, end in pairwise(sorted(edges)) if start % 3]
    snapped = snap(regions, [Action(start, start + length, "") for start, length in actions])
    assert all(each.start < each.end for each in snapped)
    assert all(one.end <= later.start for one, later in pairwise(snapped))


def test_the_ward_is_scored_against_its_truth_and_against_a_draft(cli, ward, tmp_path):
    rows = [
        (r["person"], *((r[edge] - at(0)).total_seconds() for edge in ("start", "end")), r["room"])
        for r in ward.truth.to_pylist()
    ]
    command = "evaluate", write_stays(tmp_path / "truth.csv", rows), "--store", ward.store
    figures = json.loads(cli(*command, "--format", "json").stdout)
    assert min(figures["same_room"].values()) > 0.85
    assert "sensitivity" in cli(*command, "--picture", tmp_path / "rooms.svg").stdout
    assert ward.truth["room"][0].as_py() in (tmp_path / "rooms.svg").read_text()

    actions, header = tmp_path / "actions.csv", "video_id,start_timestamp,stop_timestamp,noun\n"
    actions.write_text(f"{header}shift,00:00:01.50,00:00:04.00,tap\n")
    assert "could mean" in cli("annotate", actions, "--store", ward.store, status=1).stderr
    actions.write_text(f"{header}ana/shift,00:00:01.50,00:00:04.00,tap\nP01_01,00:00:01.50,00:00:04.00,pan\n")
    (tmp_path / "draft.csv").write_text(draft := cli("annotate", actions, "--store", ward.store).stdout)
    assert draft.splitlines()[1].startswith("ana,2026-03-02T09:00:00+00:00,")
    assert draft.splitlines()[1].endswith(",tap")
    assert Archive.open(ward.store).evaluate(tmp_path / "draft.csv").figures["fragmentation"] == 1
