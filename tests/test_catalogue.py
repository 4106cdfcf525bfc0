import shutil

from cameras import clip, photo
from hypothesis import given
from hypothesis import strategies as st
from kit import at

from rayflow.folders import open_folder
from rayflow.footage.catalogue import reconcile
from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.footage.site import Site
from rayflow.jobs.check import account_for

CONTENTS = {
    "x": (Status.OK, 0),
    "y": (Status.OK, 50),
    "half of x": (Status.PARTIAL, 0),
    "no clock": (Status.HELD, None),
    "short x": (Status.OK, 0),
    "junk": (Status.FAILED, None),
}
RETAGGED = {"retagged x": (Status.OK, 3600), "clockless x": (Status.HELD, None)}
FOLDERS = st.dictionaries(st.sampled_from(["a/1", "a/2", "b/1"]), st.sampled_from(list(CONTENTS)))


def found(folder):
    return [
        Recording(
            path,
            path[0],
            status,
            None if start is None else at(start),
            5 if "short" in content else 60,
            fingerprint=content,
            opening=content[-1],
        )
        for path, content in sorted(folder.items())
        for status, start in [(CONTENTS | RETAGGED)[content]]
    ]


def after(*folders):
    catalogue = []
    for folder in folders:
        catalogue = reconcile(catalogue, found(folder))
    return catalogue


def listing(*folders):
    return [(each.path, each.fingerprint, each.status) for each in after(*folders)]


@given(st.lists(FOLDERS, min_size=1, max_size=4))
def test_a_repeated_run_changes_nothing_and_whole_recordings_count_exactly_once(folders):
    catalogue = after(*folders)
    assert reconcile(catalogue, found(folders[-1])) == catalogue
    counted = [each.fingerprint for each in catalogue if each.status in IN_THE_MAP]
    for content in ("x", "y"):
        assert counted.count(content) == any(content in folder.values() for folder in folders)


def test_a_file_moved_to_another_person_becomes_theirs():
    assert listing({"a/1": "x"}, {"b/1": "x"}) == [("b/1", "x", "ok")]


def test_a_later_copy_does_not_take_a_recording_from_its_wearer():
    assert listing({"b/1": "x"}, {"a/1": "x", "b/1": "x"}) == [("a/1", "x", "duplicate"), ("b/1", "x", "ok")]


def test_a_finished_copy_replaces_the_half_copied_one():
    assert listing({"a/1": "half of x"}, {"a/1": "x"}) == [("a/1", "x", "ok")]


def test_a_reused_file_name_keeps_both_recordings():
    assert listing({"a/1": "x"}, {"a/1": "y"}) == [("a/1", "x", "ok"), ("a/1", "y", "ok")]


def test_a_retagged_copy_replaces_the_one_with_the_wrong_clock_or_none():
    assert listing({"a/1": "x"}, {"a/1": "retagged x"}) == [("a/1", "retagged x", "ok")]
    assert listing({"a/1": "clockless x"}, {"a/2": "x"}) == [("a/2", "x", "ok")]


def test_a_shorter_copy_does_not_displace_the_whole():
    assert ("a/1", "x", "ok") in listing({"a/1": "x"}, {"a/1": "short x"})


def test_a_folder_that_can_be_listed_again_is_no_longer_a_failure():
    assert listing({"a/": "junk"}, {"a/1": "x"}) == [("a/1", "x", "ok")]


class Reruns:
    """The catalogue from run to run, on real files."""

    def __init__(self, folder):
        self.footage, self._told, self.catalogue = folder / "footage", folder / "told", []

    def __call__(self, site=None, roster=None):
        self._told.write_text(site or f"camera,person,start,end\n{roster}")
        told = Site.read(site and self._told, roster and self._told, "UTC", None, ["cam"])
        self.catalogue = reconcile(self.catalogue, account_for(open_folder(self.footage), told, self.catalogue, None))
        counted = (each for each in self.catalogue if each.status in IN_THE_MAP)
        return [
            (each.person, ((each.worn_from or each.start) - at(0)).total_seconds(), each.seconds) for each in counted
        ]


def test_a_series_of_photos_grows_moves_and_outlives_its_files(tmp_path):
    run = Reruns(tmp_path)
    for count in (3, 5):
        for number in range(count):
            photo(run.footage / f"a/{9 - number}.jpg", at(-30 * number))
        assert run() == [("a", 30 - 30 * count, 30 * count)]
    (run.footage / "a").rename(run.footage / "b")
    photo(run.footage / "b/last.jpg", at(30))
    assert run() == [("b", -120, 180)]
    for number in range(6, 10):
        (run.footage / f"b/{number}.jpg").unlink()
        photo(run.footage / f"b/next day {number}.jpg", at(90_000 + 10 * number))
    assert {("b", -120, 180), ("b", 90_060, 40)} <= set(run())


def test_next_weeks_roster_leaves_last_weeks_wearers_and_a_copy_does_not_take_their_time(tmp_path):
    run = Reruns(tmp_path)
    shared = clip(run.footage / "cam/x.mp4", at(0).isoformat())
    both = run(roster=f"cam,al,{at(0)},{at(4)}\ncam,bo,{at(4)},{at(99)}")
    shutil.copy(shared, clip(run.footage / "al/copy.mp4"))
    assert run(roster=f"other,cy,{at(700_000)},{at(800_000)}") == both == [("al", 0, 8), ("bo", 4, 8)]
    assert run(roster=f"cam,cy,{at(0)},{at(99)}") == [("cy", 0, 8)]


def test_a_recording_whose_file_has_gone_is_still_corrected(tmp_path):
    run = Reruns(tmp_path)
    path = clip(run.footage / "a/x.mp4", at(0).isoformat())
    assert run("[cameras.a]\noffset_seconds = 5") == [("a", 5, 8)]
    path.unlink()
    assert run("[cameras.a]\noffset_seconds = -60") == run("[cameras.a]\noffset_seconds = -60") == [("a", -60, 8)]
    assert run(f'[files."a/x.mp4"]\nstart = {at(9).isoformat()}') == [("a", 9, 8)]
