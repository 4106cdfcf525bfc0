"""What `rayflow check` makes of files as cameras write them. Every clip here began at 09:00 UTC on 1 June 2024."""

import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from cameras import android, clip, gopro, photo, with_gps
from hypothesis import given, settings
from hypothesis import strategies as st

import rayflow
from rayflow.footage.files import read_header

START = datetime(2024, 6, 1, 9, tzinfo=UTC)
ZONES = ["Europe/Madrid", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Auckland", "UTC"]
APPLE = "com.apple.quicktime.creationdate"


def tag(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"


def after(seconds):
    return START + timedelta(seconds=seconds)


def checked(folder, timezone="Europe/Madrid", site=None, roster=None):
    files = {"site": site, "roster": roster}
    for name, text in files.items():
        if text:
            files[name] = folder / f".{name}"
            files[name].write_text(text)
    rows = rayflow.check(folder, timezone=timezone, **files).files.to_pylist()
    return [row for row in rows if not row["path"].startswith(".")]


def starts(folder, **options):
    return {row["path"]: row["start"] or row["status"] for row in checked(folder, **options)}


@pytest.mark.parametrize("zone", ZONES)
def test_each_make_of_camera_gives_the_true_start(tmp_path, zone):
    local = START.astimezone(ZoneInfo(zone))
    name, timecode = f"{local:%Y%m%d_%H%M%S}", f"{local:%H:%M:%S}:00"
    sources = {
        clip(tmp_path / "plain/clip.mp4", tag(START)): "container",
        clip(tmp_path / "matroska/clip.mkv", tag(START)): "container",
        clip(tmp_path / "fragments/clip.mp4", tag(START), muxer={"movflags": "frag_keyframe+empty_moov"}): "container",
        clip(tmp_path / "counts from zero/clip.mov", tag(START), track={"timecode": "01:00:00:00"}): "container",
        clip(tmp_path / f"writes its end/{name}.mp4", tag(after(8))): "container",
        gopro(tmp_path / "old gopro/GOPR0001.MP4", tag(local)): "container",
        gopro(tmp_path / "gopro/GH010001.MP4", tag(local), timecode): "timecode",
        gopro(tmp_path / "new gopro/GX010001.MP4", tag(START), timecode): "timecode",
        with_gps(gopro(tmp_path / "gps/GH010001.MP4", "2016-01-01T00:00:07Z"), START): "gps",
        with_gps(gopro(tmp_path / "gps9/GX010001.MP4", tag(after(500))), START, newer=True): "gps",
        with_gps(gopro(tmp_path / "no fix/GH010001.MP4", tag(local)), after(-9e7), fix=0): "container",
        android(tmp_path / f"android/VID_{name}.mp4", tag(after(8))): "container",
        android(tmp_path / "renamed android/ward.mp4", tag(after(8))): "container",
        android(tmp_path / f"android that writes its start/{name}.mp4", tag(START)): "container",
        android(tmp_path / "pixel/PXL_20240601_090000123.mp4", tag(after(8))): "container",
        clip(
            tmp_path / "iphone/IMG_1.MOV", tag(after(9e5)), tags={APPLE: f"{local:%Y-%m-%dT%H:%M:%S%z}"}
        ): "offset tag",
        clip(tmp_path / f"axon/Axon_Body_3_Video_{local:%Y-%m-%d_%H%M}_X60A0000A.mp4"): "name",
        clip(tmp_path / f"mac/Video {local:%Y-%m-%d at %I.%M.%S %p}.mp4"): "name",
        clip(tmp_path / f"stream/{local:%Y%m%d%H%M%S}_0007.ts"): "name",
        photo(tmp_path / "logger/1.jpg", local): "exif",
        photo(tmp_path / "phone/1.JPG", START, offset="+00:00"): "offset tag",
    }
    found = {tmp_path / row["path"]: (row["start"], row["clock"]) for row in checked(tmp_path, zone)}
    assert found == {path: (START, source) for path, source in sources.items()}


@pytest.mark.parametrize(
    ("make", "zone", "reason"),
    [
        (lambda it: clip(it / "a.mp4"), "UTC", "no time"),
        (lambda it: clip(it / "a.mp4", "1970-01-01T00:00:05Z"), "UTC", "reset"),
        (lambda it: gopro(it / "a.mp4", "2016-01-01T00:20:00Z"), "UTC", "reset"),
        (lambda it: clip(it / "a.mp4", tag(datetime.now(UTC) + timedelta(hours=2))), "UTC", "future"),
        (lambda it: gopro(it / "a.mp4", tag(START)), None, "Give --timezone"),
        (lambda it: clip(it / "20240601_110000.mp4"), None, "Give --timezone"),
        (lambda it: gopro(it / "a.mp4", "2024-10-27T02:30:00Z"), "Europe/Madrid", "came twice"),
        (lambda it: gopro(it / "a.mp4", tag(START), "12:00:00:00"), "Europe/Madrid", "timecode says 12:00"),
        (lambda it: android(it / "VID_20240601_140000.mp4", tag(START)), "Europe/Madrid", "disagree"),
        (lambda it: clip(it / "a.mov", tag(START), tags={APPLE: "2024-06-02T11:00:00+0200"}), "UTC", "disagree"),
        (lambda it: clip(it / "20240601_090000.mp4", tag(START)), "Europe/Madrid", "local or UTC"),
        (lambda it: gopro(it / "GH020001.MP4", tag(START)), "UTC", "chapter 2"),
        (lambda it: clip(it / "Time-lapse.mp4", tag(START)), "UTC", "`speed`"),
        (lambda it: with_gps(gopro(it / "a.mp4", tag(START)), START, speed=10), "UTC", "10 times as fast"),
    ],
)
def test_a_doubtful_time_is_held_until_the_user_supplies_it(tmp_path, make, zone, reason):
    path = make(tmp_path / "ana")
    [row] = checked(tmp_path, zone)
    assert (row["status"], row["start"], reason in row["reason"]) == ("held", None, True), row["reason"]
    [row] = checked(tmp_path, zone, f'[files."ana/{path.name}"]\nstart = 2024-06-01T11:00:00+02:00\nspeed = 1')
    assert (row["status"], row["start"], row["clock"]) == ("ok", START, "override")


def test_the_repeated_hour_is_settled_by_a_second_source(tmp_path):
    android(tmp_path / "a/VID_20241027_023000.mp4", "2024-10-27T01:30:08Z")
    gopro(tmp_path / "b/GX010001.MP4", "2024-10-27T01:30:00Z", "02:30:00:00")
    assert set(starts(tmp_path).values()) == {datetime(2024, 10, 27, 1, 30, tzinfo=UTC)}


def test_a_cameras_policy_and_offset_apply_to_its_folder_alone(tmp_path):
    clip(tmp_path / "ana/cheap/20240601_110130.mp4", "2024-06-01T11:01:30Z")
    clip(tmp_path / "ana/clip.mp4", tag(START))
    clip(tmp_path / "ben/20240601_050000.mp4", "2019-01-05T00:00:00Z")
    clip(tmp_path / "cam/x.mp4", tag(after(80)))
    site = """
        [cameras.'Ana\\cheap']
        clock = "local"
        offset_seconds = -90
        [cameras.ben]
        clock = "name"
        timezone = "America/New_York"
        [cameras.cam]
        marks = "end"
        speed = 10
    """
    assert list(starts(tmp_path, site=site).values()) == [START] * 4


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("[cameras.a]\nofset_seconds = 5", "cameras.a.ofset_seconds"),
        ("timezone = Europe/Madrid", "not TOML.*line 1"),
        ('timezone = "Asia/Tokyo"', "says Asia/Tokyo"),
        ('[files."a/b.mp4"]\nstart = 2024-06-01', "no time of day"),
        ('[files."a/b.mp4"]\nstart = 2024-10-27T02:30:00', "came twice"),
    ],
)
def test_a_wrong_site_file_is_refused_with_its_cause(tmp_path, site, message):
    with pytest.raises(rayflow.RayflowError, match=message):
        checked(tmp_path, site=site)


def test_chapters_follow_one_another(tmp_path):
    local = "2024-06-01T11:00:00Z"
    for name in ("GOPR0007", "GP010007", "GP020007", "GX010009", "GX030009"):
        gopro(tmp_path / f"a/{name}.MP4", local)
    with_gps(gopro(tmp_path / "b/100GOPRO/GH010001.MP4", tag(after(5000))), START)
    gopro(tmp_path / "b/101GOPRO/GH020001.MP4", tag(after(5008)))
    gopro(tmp_path / "b/next week/GH020001.MP4", tag(after(600_000)))
    assert list(starts(tmp_path).values()) == [START, after(8), after(16), START, "held", START, after(8), "held"]


def test_an_android_time_lapse_knows_its_speed(tmp_path):
    android(tmp_path / "a/lapse.mp4", tag(after(80)), **{"com.android.capture.fps": "0.5"})
    assert [(row["start"], row["seconds"]) for row in checked(tmp_path)] == [(START, 80)]


def test_a_roster_gives_each_recording_to_its_wearers(tmp_path):
    for name, seconds in ("one", 0), ("handed over", 3596), ("off duty", 9000):
        clip(tmp_path / f"Cam 7/{name}.mp4", tag(after(seconds)))
    clip(tmp_path / "dev/own.mp4", tag(START))
    roster = "Rota\nCamera;Person;Start;End\ncam 7;ana;01.06.2024 11:00;01.06.2024 12:00\n"
    roster += "cam 7;ben;01.06.2024 12:00;01.06.2024 13:00\n"
    assert [(row["path"], row["person"] or row["status"]) for row in checked(tmp_path, roster=roster)] == [
        ("Cam 7/handed over.mp4", "ana"),
        ("Cam 7/handed over.mp4", "ben"),
        ("Cam 7/off duty.mp4", "held"),
        ("Cam 7/one.mp4", "ana"),
        ("dev/own.mp4", "dev"),
    ]
    with pytest.raises(rayflow.SheetError, match="line 5 gives cam 7 to eve while ben has it"):
        checked(tmp_path, roster=roster + "cam 7;eve;01.06.2024 12:30;\n")


def test_photos_make_a_series_until_a_long_gap_and_each_is_accounted_for(tmp_path):
    for number, seconds in enumerate([0, 30, 60, 90, 400, 430]):
        photo(tmp_path / f"a/{number}.jpg", after(seconds))
    photo(tmp_path / "a/logo.jpg", None)
    (tmp_path / "a/torn.jpg").write_bytes(b"\xff\xd8\xff")
    rows = checked(tmp_path, "UTC")
    assert [(row["status"], row["seconds"]) for row in rows] == [
        *[("ok", 120), *[("ok", None)] * 3, ("ok", 60), ("ok", None)],
        *[("ignored", None), ("failed", None)],
    ]


def test_absurd_dimensions_are_refused(tmp_path):
    content = bytearray((path := clip(tmp_path / "a/x.mp4", tag(START))).read_bytes())
    at = content.rindex(b"avc1") + 28
    content[at : at + 4] = b"\xff" * 4
    path.write_bytes(content)
    assert "65535 x 65535, and the limit" in checked(tmp_path)[0]["reason"]


def test_a_long_files_header_takes_a_few_kilobytes(tmp_path):
    class Counting(io.FileIO):
        total = 0

        def readinto(self, buffer):
            self.total += (count := super().readinto(buffer))
            return count

    path = clip(tmp_path / "x.mp4", tag(START), seconds=1800, fps=10, preset="ultrafast", bf="2")
    with io.BufferedReader(raw := Counting(path), 1024) as file:
        assert read_header(file).seconds == 1800
    assert raw.total < 48_000 < path.stat().st_size / 50


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    files = [
        with_gps(gopro(folder / "GH010001.MP4", tag(START), "11:00:00:00"), START),
        android(folder / "a.mp4", tag(START)),
    ]
    files += [clip(folder / "a.mkv", tag(START)), clip(folder / "20240601_110000.ts"), photo(folder / "a.jpg", START)]
    return folder, [(path.name, path.read_bytes()) for path in files]


@given(
    st.integers(0, 4),
    st.lists(st.tuples(st.integers(-2200, 400), st.sampled_from([0, 1, 127, 255])), min_size=1, max_size=40),
    st.integers(0, 3000),
)
@settings(max_examples=300)
def test_a_damaged_file_gets_a_status_and_never_stops_the_check(originals, which, damage, cut):
    folder, (name, content) = originals[0] / "footage", originals[1][which]
    damaged = bytearray(content)
    for position, value in damage:
        damaged[position % len(damaged)] = value
    (folder / "a").mkdir(parents=True, exist_ok=True)
    (path := folder / "a" / name).write_bytes(damaged[: len(damaged) - cut * (cut % 4 == 0)])
    try:
        [row] = checked(folder)
    finally:
        path.unlink()
    assert (row["status"] in ("ok", "partial")) == bool(row["start"])


def test_a_later_chapters_gps_sets_the_earlier_ones(tmp_path):
    gopro(tmp_path / "a/GH010001.MP4", "2024-06-01T02:00:00Z")
    with_gps(gopro(tmp_path / "a/GH020001.MP4", "2024-06-01T02:00:00Z"), after(8))
    assert list(starts(tmp_path).values()) == [START, after(8)]


def test_a_reset_clock_is_not_trusted_after_its_first_hour(tmp_path):
    for number, clock in enumerate(["00:40", "03:05"]):
        gopro(tmp_path / f"a/GOPR000{number}.MP4", f"2016-01-01T{clock}:00Z")
    android(tmp_path / "b/x.mp4", "2015-12-31T23:05:08Z")
    photo(tmp_path / "c/20240601_150000.jpg", START)  # and a photo's name is checked too
    assert set(starts(tmp_path).values()) == {"held"}
