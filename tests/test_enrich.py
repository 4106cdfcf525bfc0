"""`rayflow enrich` and the detector's other jobs, with real Ray, real video and the real model."""

import csv
import json
import shutil

import av
import cv2
import numpy as np
import pytest
from kit import everything_in, view
from office import DESK, FPS, KEYS, KITCHEN, act, shot
from PIL import Image

import rayflow
from rayflow import Archive, Editor
from rayflow.evaluation import props
from rayflow.vision.blur import Blurrer
from rayflow.vision.boxes import overlaps, stacked


@pytest.fixture(scope="module")
def office(cli, detector, tmp_path_factory):
    """Ana types while she looks at a visitor. Ben is there too, and types later. Cy's hand stays off the keys."""
    folder = tmp_path_factory.mktemp("office")
    footage, store, idle = folder / "footage", folder / "store", shot(DESK)
    act(footage / "ana/a.mp4", 0, (3, idle), (5, shot(DESK, hand=300)), (6, shot(DESK, visitor=True)))
    act(footage / "ben/b.mp4", 0, (20, idle), (4, shot(DESK, hand=260)), (3, idle))
    act(footage / "cy/c.mp4", 60, (6, shot(DESK, hand=20)), (20, shot(KITCHEN)))
    rows = (f"{n / 50},{520 + n % 2 / 10},{100 if n >= 450 else 340}\n" for n in range(700))
    (footage / "ana/a.gaze.csv").write_text("seconds,x,y\n" + "".join(rows))
    (footage / "ben/b.gaze.csv").write_text("seconds,x,y\n0,1,2\n0.02,oops,2\n")
    for kind, room in ("Office", DESK), ("kitchen", KITCHEN):
        (folder / "scenes" / kind).mkdir(parents=True)
        for heading in 0, 0.6:
            Image.fromarray(view(room, heading)).save(folder / "scenes" / kind / f"{heading}.png")
    cli("run", footage, "--store", store)
    before = cli.rows("visits", store)
    result = cli(
        "enrich", "--store", store, "--objects", "Keyboard, tap", "--scenes", folder / "scenes", status=3, timeout=400
    )
    assert "b.gaze.csv, line 3" in result.stderr
    assert cli.rows("visits", store) == before
    return folder


def test_it_says_who_typed_after_the_case_and_who_was_looked_at(cli, office):
    found = json.loads(cli("touches", "ana", "--store", office / "store", "--format", "json").stdout)
    [typed] = found["handlings"]
    assert (typed["person"], typed["thing"], typed["sure"], typed["recording"]) == (
        "ben",
        "keyboard",
        True,
        "ben/b.mp4",
    )
    assert (typed["offset"], typed["seconds_after"]) == pytest.approx((20, 12), abs=1)
    assert (found["unwatched"], found["warnings"]) == ([], [])
    [look] = Archive.open(office / "store").contacts("ana").evidence("ben")["looks"]
    assert (look["looking_seconds"], look["alone_seconds"]) == pytest.approx((5, 5), abs=0.5)
    assert (
        "looked at a person for 0:00:05"
        in cli("contacts", "ana", "--evidence", "ben", "--store", office / "store").stdout
    )
    assert {row["function"] for row in cli.rows("profiles", office / "store")} == {"keyboard"}
    assert {"scene", "object", "hand region", "touch", "look"} <= {
        row["kind"] for row in cli.rows("activity", office / "store")
    }


def test_rooms_get_their_kinds_from_pictures_or_from_named_rooms(office, tmp_path):
    archive = Archive.open(store := shutil.copytree(office / "store", tmp_path / "store"))
    desk, *_, kitchen = archive.table("visits", case="cy")["room"].to_pylist()
    suggested = {each["room"]: each["suggestion"] for each in archive.scenes()}
    assert (suggested[desk], suggested[kitchen]) == ("Office 1", "Kitchen 1")
    Editor.open(store).name_room(desk, "Study 4")
    Editor.open(store).name_room(kitchen, "Pantry")
    assert rayflow.enrich(store, scenes="").kinds == ["pantry", "study"]
    assert {each["room"]: each["kind"] for each in Archive.open(store).scenes()}["Pantry"] == "pantry"


def test_it_goes_on_from_where_it_stopped_and_keeps_what_it_cannot_redo(office, tmp_path):
    store = shutil.copytree(office / "store", tmp_path / "store")
    whole = Archive.open(store).table("activity")
    for name in "activity", "scenes":
        next((store / name).iterdir()).unlink()
    assert rayflow.enrich(store).watched == 0
    assert Archive.open(store).table("activity") == whole
    (store / "site.json").write_text(json.dumps({"footage": [str(tmp_path / "gone")]}))
    again = rayflow.enrich(store, objects=["cup"])
    assert (len(again.problems), again.with_gaze) == (3, 1)
    stale = Archive.open(store).touches("ana")
    assert ([each["person"] for each in stale["handlings"]], stale["unwatched"]) == (["ben"], ["ben", "cy"])


def test_an_erasure_takes_it_all_and_it_does_not_come_back(office, tmp_path):
    store = shutil.copytree(office / "store", tmp_path / "store")
    [fingerprint] = [
        row["fingerprint"] for row in Archive.open(store).recordings().to_pylist() if row["path"] == "ben/b.mp4"
    ]
    assert len(list(store.rglob(f"{fingerprint}~*"))) == 3
    Editor.open(store).erase("ben")
    rayflow.enrich(store)
    assert fingerprint not in everything_in(store)
    assert Archive.open(store).touches("ana")["handlings"] == []


def test_one_video_is_tracked_with_few_detections_and_drawn(cli, detector, tmp_path):
    act(video := tmp_path / "desk.mp4", 0, (30, shot(DESK)), (20, shot(DESK, keys=-180)), (10, shot(DESK, keys=None)))
    result = cli("enrich", video, "--objects", "keyboard", "--draw", tmp_path / "drawn.mp4")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    boxes = stacked([[float(row[edge]) for edge in ("left", "top", "right", "bottom")] for row in rows])
    assert [float(row["offset"]) for row in rows] == list(range(50))
    assert overlaps(boxes[:30], KEYS[None]).min() > 0.8
    assert overlaps(boxes[30:], (KEYS - np.array([180, 0, 180, 0]) / 640)[None]).min() > 0.8
    assert sum(row["detected"] == "True" for row in rows) <= 10
    with av.open(tmp_path / "drawn.mp4") as container:
        frames = [each.to_ndarray(format="rgb24") for each in container.decode(video=0)]
    drawn = [
        (np.abs(frames[n].astype(int) - it).max(axis=2) > 100).sum()
        for n, it in ((0, shot(DESK)), (-1, shot(DESK, keys=None)))
    ]
    assert (len(frames), drawn[0] > 500, drawn[1] < 50) == (60 * FPS, True, True)
    assert "there already" in cli("enrich", video, "--draw", video, status=2).stderr


def test_a_site_teaches_the_detector_a_thing_of_its_own(detector, tmp_path):
    def picture(number):
        pixels = shot(int(number) % 4, keys=None)
        return pixels, [("Zorb", props.put(pixels, props.hand(), 40 * number, 150))], {"scene": int(number) % 2}

    boxes = props.write_coco(tmp_path / "boxes", map(picture, range(10)))
    tuning = rayflow.finetune(boxes, tmp_path / "tuned", search=False)
    assert tuning["ap50"]["untrained"] < 0.9 < tuning["ap50"][tuning["chosen"]]
    with pytest.raises(rayflow.ModelError, match="was trained on most"):
        rayflow.rescore(boxes, tmp_path / "both", detector=tmp_path / "tuned")
    boxes = props.write_coco(tmp_path / "others", (picture(number + 0.5) for number in range(10)))
    rescoring = rayflow.rescore(boxes, tmp_path / "both", detector=tmp_path / "tuned")
    assert (list(rescoring["ap50"]), rescoring["chosen"]) == (["none", "shift", "svr", "lstm"], None)
    act(tmp_path / "new.mp4", 0, (1, shot(DESK, hand=20)))
    found = rayflow.watch(tmp_path / "new.mp4", objects=["keyboard"], detector=tmp_path / "both")
    assert sorted(found.boxes["label"].to_pylist()) == ["keyboard", "zorb"]
    with pytest.raises(rayflow.QueryError, match="has files in it"):
        rayflow.finetune(boxes, tmp_path / "tuned")


def test_a_person_is_blurred_and_the_room_is_not_unless_there_is_no_detector(detector):
    picture = shot(DESK, keys=None, visitor=True)
    sharp = cv2.resize(picture, (320, 180), interpolation=cv2.INTER_AREA)
    some, whole = (Blurrer(each)(picture) for each in (detector, None))
    face, wall = np.s_[25:70, 240:285], np.s_[:, :150]
    assert (some[face] == whole[face]).all()
    assert (some[wall] == sharp[wall]).mean() > 0.8
    assert cv2.Laplacian(whole, cv2.CV_32F).var() < cv2.Laplacian(sharp, cv2.CV_32F).var() / 50
