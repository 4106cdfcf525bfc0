"""The methods of `enrich` that need no model."""

import numpy as np
import pytest
from kit import view

from rayflow import SheetError
from rayflow.activity import context, smoothing
from rayflow.activity.attention import attended, clusters
from rayflow.activity.augment import Augmentation, search
from rayflow.activity.coco import read_coco
from rayflow.activity.events import what_happened
from rayflow.activity.eyes import GazeFiles
from rayflow.activity.fixations import Fixations, fixations
from rayflow.activity.kcf import Kcf
from rayflow.activity.motion import Motion, carried
from rayflow.activity.precision import Judged
from rayflow.activity.regions import project, windows
from rayflow.activity.scenes import kind_of
from rayflow.activity.sightings import Sighting
from rayflow.activity.tracking import SURE
from rayflow.evaluation import props
from rayflow.sheets.cells import Upload
from rayflow.sheets.gaze import Gaze, Video, read_gaze
from rayflow.vision.boxes import Boxes, bounding, mask, overlaps, stacked


def sighting(second, shift=0.0, **boxes):
    """The head has turned by `shift` since the sample before."""
    labels = [label for label, own in boxes.items() for _ in own]
    corners = stacked([[x - 0.08, y - 0.08, x + 0.08, y + 0.08] for own in boxes.values() for x, y in own])
    motion = np.array([[1, 0, shift], [0, 1, 0], [0, 0, 1]])
    return Sighting(
        second, second + 1, motion, corners, np.array(labels, str), np.arange(len(labels)), np.ones(len(labels), bool)
    )


def test_every_smoother_mends_blips_and_keeps_a_real_change():
    truth, rng = np.repeat([0, 1, 2, 1], 40), np.random.default_rng(0)
    scores = 1.5 * np.eye(3)[truth] + rng.normal(size=(len(truth), 3))
    costs = smoothing.change_costs([truth], 3)
    methods = smoothing.unsmoothed, smoothing.moving_average, smoothing.hmm, smoothing.crf
    plain, *smoothed = ((method(scores, costs, 1) != truth).sum() for method in methods)
    assert max(smoothed) < plain / 3


@pytest.mark.parametrize(
    ("name", "kind"), [("Bay 3b", "bay"), ("bay A", "bay"), ("Sluice (room-4)", "sluice"), ("病室12", "病室")]
)
def test_a_rooms_name_gives_its_kind(name, kind):
    assert kind_of(name) == kind


def test_kcf_follows_a_thing_over_a_still_background_and_knows_when_it_has_gone():
    small, found = props.keyboard()[::3, ::3], []
    for right, down in np.random.default_rng(0).integers((-25, -12), (25, 12), (40, 2)):
        before, after = view(0, 0), view(0, 0)
        tracker = Kcf(before, props.put(before, small, 140, 110))
        moved = props.put(after, small, 140 + right, 110 + down)
        assert tracker.follow(after) > SURE
        found.append(overlaps(tracker.corners[None], moved[None]))
        assert tracker.follow(view(0, 0)) < SURE
    assert np.mean(found) > 0.9


def test_the_heads_turn_is_found_and_a_new_room_is_not_taken_for_one():
    motion, wide, nothing = Motion(), view(0, 0), stacked([])
    assert motion(wide[:, :320], nothing) is None
    turn = motion(wide[:, 32:352], nothing)
    assert bounding(carried(stacked([0.4, 0.4, 0.5, 0.5]), turn))[0] == pytest.approx([0.5, 0.4, 0.6, 0.5], abs=0.01)
    assert motion(view(2, 1)[:, :320], nothing) is None


def test_a_region_holds_still_while_the_head_turns_and_brief_work_is_not_lost():
    hands = [[(0.9 - 0.07 * second, 0.7), *[(0.9 - 0.07 * second, 0.2)] * (second < 3)] for second in range(12)]
    hands[6].append((0.1, 0.1))  # passing
    [window] = windows([sighting(second, 0.07, hand=own) for second, own in enumerate(hands)])
    assert project(window).regions == pytest.approx(
        np.array([[0.82, 0.12, 0.98, 0.28], [0.82, 0.62, 0.98, 0.78]]), abs=0.03
    )


def test_a_hand_touches_what_it_hides_and_a_brief_touch_is_kept_as_unsure():
    tap, cup = (0.3, 0.5), (0.7, 0.5)
    seen = [sighting(0, tap=[tap], cup=[cup]), *(sighting(n, hand=[tap], cup=[cup]) for n in (1, 2, 3))]
    seen += [sighting(4, cup=[cup]), sighting(5, hand=[cup], cup=[cup]), sighting(6, hand=[(0.5, 0.9)], cup=[cup])]
    assert [each[1:] for each in what_happened(seen) if each.kind == "touch"] == [
        ("tap", 1, 4, True),
        ("cup", 5, 6, False),
    ]


@pytest.mark.parametrize("hidden", range(9, 15))
def test_a_touch_is_found_across_the_edge_of_a_window(hidden):
    seen = [
        sighting(n, **{"hand" if n >= hidden else "tap": [(0.5 - 0.01 * n, 0.5)]}, shift=0.01)
        for n in range(hidden + 2)
    ]
    assert [each[1:4] for each in what_happened(seen) if each.kind == "touch"] == [("tap", hidden, hidden + 2)]


def eyes(rate, seed=0):
    """Ten fixations of 0.4 s with noise, and then a second of pursuit."""
    rng, seconds = np.random.default_rng(seed), np.arange(5 * rate) / rate
    spots = np.column_stack([np.tile([0.2, 0.6], 5), rng.uniform(0.2, 0.8, 10)])
    knots, path = (
        [*np.add.outer(np.arange(10) * 0.4, [0, 0.37]).ravel(), 4, 5],
        [*spots.repeat(2, 0), (0.3, 0.5), (0.4, 0.5)],
    )
    point = np.column_stack([np.interp(seconds, knots, axis) for axis in np.transpose(path)])
    return Gaze(seconds, point + rng.normal(0, 0.0002, point.shape)), spots


@pytest.mark.parametrize("rate", [30, 60, 200, 1000])
def test_fixations_are_found_at_any_rate(rate):
    gaze, spots = eyes(rate)
    found = fixations(gaze, 16 / 9)
    assert found.pursuit.tolist() == [False] * 10 + [True]
    assert found.point[:10] == pytest.approx(spots, abs=0.002)


@pytest.mark.parametrize("rate", [30, 200, 1000])
def test_a_pursuit_that_comes_to_rest_ends_in_a_fixation(rate):
    seconds = np.arange(2 * rate) / rate
    point = np.column_stack([0.3 + 0.1 * seconds.clip(max=1), np.full(2 * rate, 0.5)])
    found = fixations(Gaze(seconds, point + np.random.default_rng(0).normal(0, 0.0002, point.shape)), 16 / 9)
    assert found.pursuit.tolist() == [True, False]
    assert (found.start[1], *found.point[1]) == pytest.approx((1, 0.4, 0.5), abs=0.1)


@pytest.mark.parametrize("rate", [60, 200, 1000])
def test_a_blink_ends_a_fixation_and_a_dropped_sample_does_not(rate):
    gaze = eyes(rate)[0]
    kept = (np.arange(len(gaze.seconds)) % 7 != 3) & ~((gaze.seconds > 0.1) & (gaze.seconds < 0.25))
    found = fixations(Gaze(gaze.seconds[kept], gaze.point[kept]), 16 / 9)
    assert found.pursuit.tolist() == [False] * 11 + [True]
    assert (found.end[0], found.start[1]) == pytest.approx((0.1, 0.25), abs=0.04)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("seconds,x,y", "{t},{x_px},{y_px}"),
        ("\ufeffTime;X;Y", "{t_ms};{x_comma};{y_comma}"),
        ("timestamp\tframe_idx\tconfidence\tnorm_pos_x\tnorm_pos_y", "{late_ms}\t{frame}\t1\t{x}\t{y}"),
        ("gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y", "{late},{frame},0.9,{x},{y_up}"),
        ("section id,timestamp [ns],gaze x [px],gaze y [px]", "a,{epoch_ns},{x_px},{y_px}"),
        (
            "Recording timestamp\tSensor\tGaze point X\tGaze point Y",
            "{t_us}\tGyro\t\t\n{t_us}\tEye Tracker\t{x_px}\t{y_px}\n{t_us}.5\tAccelerometer\t\t",
        ),
    ],
)
def test_each_trackers_file_gives_the_same_gaze(header, row):
    gaze, lines = eyes(200)[0], [header]
    for t, (x, y) in zip(*gaze, strict=True):
        times = {
            "t_ms": 1e3 * t,
            "t_us": round(1e6 * t),
            "late": t + 92,
            "late_ms": 1e3 * t + 92e3,
            "epoch_ns": round(1e9 * t) + 17 * 10**17,
        }
        spots = {
            "x_px": 640 * x,
            "y_px": 360 * y,
            "y_up": 1 - y,
            "x_comma": f"{x}".replace(".", ","),
            "y_comma": f"{y}".replace(".", ","),
        }
        lines.append(row.format(t=t, x=x, y=y, frame=round(t * 25), **times, **spots))
    read = read_gaze(Upload("gaze.csv", "\r\n".join(lines).encode()), Video((640, 360), 25, 5))
    assert read.seconds == pytest.approx(gaze.seconds, abs=0.01)
    assert read.point == pytest.approx(gaze.point)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("t,x,y,z\n1,2,3,4", "needs a header"),
        ("t,x,y\n0,1,2\n1,one,2", "line 3"),
        ("t,x,y\n0,,\n1,,", "fewer than two"),
    ],
)
def test_a_bad_gaze_file_is_explained(text, fault):
    with pytest.raises(SheetError, match=fault):
        read_gaze(Upload("gaze.csv", text.encode()), Video((640, 360), 25, 5))


def test_a_gaze_file_goes_with_one_video_only():
    assert GazeFiles(["a.mp4", "b.mp4", "A_gaze.TSV", "a.csv"]).of("ana/a.mp4") == "ana/A_gaze.TSV"
    pupil = GazeFiles(["world.mp4", "world.csv", "eye0.mp4", "gaze_positions.csv"])
    assert (pupil.of("world.mp4"), pupil.of("eye0.mp4")) == ("gaze_positions.csv", None)
    assert GazeFiles(["a.mp4", "b.mp4", "gaze.csv"]).of("b.mp4") is None


def test_gaze_outside_a_wearers_part_is_not_kept():
    rests = Fixations.of([[start, start + 1, 0.5, 0.5, 0] for start in (5, 99.5, 140)])
    found = what_happened([sighting(100 + n, person=[(0.5, 0.5)]) for n in range(10)], rests)
    assert [each[:4] for each in found[1:]] == [("gaze", "", 100, 100.5), ("look", "person", 100, 100.5)]


def test_each_fold_gets_each_label_of_a_file_that_is_sorted_by_label(tmp_path):
    rows = [(view(0, 0), [(label, np.array([0, 0, 0.5, 0.5]))], {}) for label in ["tap"] * 10 + ["Gloved_hand"] * 5]
    data = read_coco(props.write_coco(tmp_path, rows))
    assert (data.labels, data.folds(5).tolist()) == (["hand", "tap"], [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 0, 1, 2, 3, 4])


@pytest.mark.parametrize("name", [" ", "hand\0"])
def test_a_category_with_no_plain_name_is_refused(tmp_path, name):
    with pytest.raises(SheetError, match="has a category named"):
        read_coco(props.write_coco(tmp_path, [(view(0, 0), [(name, np.array([0, 0, 0.5, 0.5]))], {})] * 10))


def test_gaze_clusters_pick_out_what_was_watched():
    rng, spots = np.random.default_rng(0), [(0.2, 0.3), (0.8, 0.7), (0.3, 0.9)]
    rests = Fixations.of([[n / 3, n / 3 + 0.3, *rng.normal(spots[n // 12], 0.02), 0] for n in range(36)])
    assert sorted(each.tolist() for each in clusters(rests)) == np.arange(36).reshape(3, 12).tolist()
    kept = attended([sighting(second, person=spots) for second in range(12)], rests)
    assert [kept[second].tolist() for second in (1, 5, 10)] == np.eye(3, dtype=bool).tolist()


def test_ap_counts_a_second_box_on_one_thing_as_wrong():
    a, b = [0, 0, 0.2, 0.2], [0.5, 0.5, 0.7, 0.7]
    found = Boxes(stacked([a, a, b]), np.array([0.9, 0.8, 0.7]), np.zeros(3, int))
    truth = Boxes(stacked([a, b, [0.8, 0, 1, 0.2]]), np.ones(3), np.zeros(3, int))
    assert Judged.of([found], [truth], 1).ap50() == pytest.approx((1 + 2 / 3) / 3)


@pytest.mark.parametrize("method", ["shift", "svr", "lstm"])
def test_context_puts_down_a_tap_in_an_office(method):
    rng, box = np.random.default_rng(0), stacked([0, 0, 0.5, 0.5])
    kitchen = np.arange(120) // 10 % 2 == 0
    gists = (np.eye(8)[kitchen.astype(int)] + rng.normal(0, 0.2, (120, 8))).astype(np.float32)
    found = [Boxes(box, rng.uniform(0.1, 0.4, 1), np.zeros(1, int)) for _ in kitchen]
    judged = Judged.of(found, [each.where(np.array([there])) for each, there in zip(found, kitchen, strict=True)], 1)
    examples = context.Examples(judged, gists, np.where(kitchen, "kitchen", "office"), [np.arange(80)])
    again = context.rescorer(method, context.fit(method, examples))
    rescored = judged._replace(score=np.concatenate([again(*each) for each in zip(found, gists, strict=True)]))
    assert judged.among(np.arange(120) >= 80).ap50() < 0.75 < 0.95 < rescored.among(np.arange(120) >= 80).ap50()


def test_augmentation_moves_a_box_with_its_thing():
    picture = np.zeros((180, 320, 3), np.uint8)
    truth = Boxes(props.put(picture, np.full((50, 70, 4), 255, np.uint8), 60, 60)[None], np.ones(1), np.zeros(1, int))
    for _ in range(10):
        pixels, moved = Augmentation(8, 16, 30, 1)(picture, truth)
        rows, columns = np.nonzero(pixels[..., 0] > 128)
        assert (
            overlaps(
                moved.corners, stacked([columns.min() / 320, rows.min() / 180, columns.max() / 320, rows.max() / 180])
            )
            > 0.6
        )
        assert mask(moved.corners, 180, 320)[rows, columns].mean() > 0.97


def test_the_search_takes_each_range_alone_and_then_the_probability():
    tried = []

    def merit(it):
        tried.append(it)
        return -abs(it.shear - 4) - abs(it.rotation - 16) - abs(it.shift - 50) - abs(it.probability - 0.75)

    assert search(merit) == Augmentation(4, 16, 50, 0.75)
    assert [sum(map(bool, each[:3])) for each in tried] == [1] * 12 + [3] * 4
