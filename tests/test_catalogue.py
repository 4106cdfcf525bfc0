from hypothesis import given
from hypothesis import strategies as st
from kit import at

from rayflow.footage.catalogue import reconcile
from rayflow.footage.recording import IN_THE_MAP, Recording, Status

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
