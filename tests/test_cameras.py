"""One real run on footage of many kinds, added to the ward. Each is made from the same people's shifts."""

import shutil
from collections import Counter

import av
import numpy as np
import pytest
from av.video.reformatter import ColorTrc
from cameras import anamorphic, clip, high_range, photo
from kit import at, seconds

import rayflow

COPIES = ["rotated", "interlaced", "pq", "hlg", "anamorphic"]
SITE = "timezone = 'Europe/Madrid'\n[cameras.lapse]\nspeed = 10\n"
ROSTER = (
    "camera,person,start,end\ncam 1,first,2026-03-02 10:00:05,2026-03-02 10:00:20\ncam 1,second,2026-03-02 10:00:20,\n"
)


def frames(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.fixture(scope="module")
def site(cli, ward, tmp_path_factory):
    folder, start = tmp_path_factory.mktemp("cameras"), at(0).isoformat()
    footage, store = folder / "footage", shutil.copytree(ward.store, folder / "store")
    shift = frames(ward.footage / "ana/shift.mp4")
    opening, rng = shift[:160], np.random.default_rng(0)
    woven = [np.where(np.arange(216)[:, None, None] % 2, np.roll(each, 3, axis=1), each) for each in opening]
    clip(
        footage / "rotated/x.mp4",
        start,
        pictures=list(map(np.rot90, opening)),
        fps=4,
        prepare=lambda it: it.set_display_rotation(-90),
    )
    clip(footage / "interlaced/x.mp4", start, pictures=woven, fps=4, flags="+ildct+ilme")
    high_range(footage / "pq/x.mp4", start, opening, ColorTrc.SMPTE2084)
    high_range(footage / "hlg/x.mp4", start, opening, ColorTrc.ARIB_STD_B67)
    anamorphic(footage / "anamorphic/x.mp4", start, opening)
    clip(footage / "cam 1/x.mp4", start, pictures=opening, fps=4, crf="20")
    clip(footage / "lapse/x.mp4", start, pictures=shift[::10], fps=4)
    for second in (0, 10, 20, 100, 110, 120):
        photo(footage / f"logger/{second}.jpg", at(3600 + second), shift[4 * second])
    desk = [(shift[40] + rng.normal(0, 3, shift[0].shape)).clip(0, 255).astype(np.uint8) for _ in range(130)]
    for picture in desk[50:55]:
        picture[:, 40:] = 60  # someone passes
    clip(footage / "desk/x.mp4", start, pictures=desk, fps=1)
    clip(footage / "desk/worn/x.mp4", at(30).isoformat(), pictures=shift[400:440], fps=4)
    (folder / "site.toml").write_text(SITE)
    (folder / "roster.csv").write_text(ROSTER)
    cli("run", footage, "--store", store, "--site", folder / "site.toml", "--roster", folder / "roster.csv")
    return folder


def rooms_by_second(archive, person):
    visits = archive.table("visits", case=person).to_pylist()
    return {
        second: each["room"] for each in visits for second in range(150) if each["start"] <= at(second) < each["end"]
    }


@pytest.mark.parametrize(
    ("person", "known"),
    [*((each, range(40)) for each in COPIES), ("lapse", range(150)), ("logger", [*range(30), *range(100, 130)])],
)
def test_a_copy_lands_in_the_same_rooms_as_the_original(site, person, known):
    archive = rayflow.Archive.open(site / "store")
    original, copy = rooms_by_second(archive, "ana"), rooms_by_second(archive, person)
    assert list(copy) == list(known)
    assert np.mean([original[second] == room for second, room in copy.items()]) >= 0.85


def test_a_shared_camera_counts_for_each_wearer_in_turn(site):
    archive = rayflow.Archive.open(site / "store")
    assert [list(rooms_by_second(archive, each)) for each in ("first", "second")] == [
        list(range(5, 20)),
        list(range(20, 40)),
    ]
    assert "cam 1" not in archive.people()


def test_a_camera_that_is_put_down_is_flagged_and_its_time_is_in_doubt(site):
    archive = rayflow.Archive.open(site / "store")
    assert {row["path"]: row["still_seconds"] for row in archive.recordings().to_pylist() if row["still_seconds"]} == {
        "desk/x.mp4": 130
    }
    spent = Counter()
    for visit in archive.table("visits", case="desk").to_pylist():
        spent[visit["path"], visit["still"]] += visit["seconds"]
    assert spent == {("desk/x.mp4", True): 120, ("desk/worn/x.mp4", False): 10}
    answer = archive.contacts("ana", end=at(20), linger=0)
    assert next(each["uncertain"] for each in answer.summary()["contacts"] if each["person"] == "desk")
    assert "desk" in [each["person"] for each in answer.not_assessed()["not_assessed"]]


def test_changing_a_clock_decodes_nothing_and_the_site_file_is_remembered(site, tmp_path):
    store = shutil.copytree(site / "store", tmp_path / "store")
    (tmp_path / "site.toml").write_text(
        SITE + "[cameras.pq]\noffset_seconds = 7200\n[cameras.logger]\noffset_seconds = 5\n"
    )
    assert "ana" in seconds(rayflow.Archive.open(store).contacts("pq"))
    for options in ({"site": tmp_path / "site.toml"}, {}):
        summary = rayflow.run(site / "footage", store, **options)
        assert (summary.complete, summary.progress.total_seconds) == (True, 0)
        archive = rayflow.Archive.open(store)
        assert (seconds(archive.contacts("pq")), min(rooms_by_second(archive, "logger"))) == ({}, 5)
