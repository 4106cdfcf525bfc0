"""What the page's views rest on, through the Python API."""

from collections import Counter
from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from kit import archive_of, at, seconds, snapshot, stays_of, store_of

from rayflow import Archive, Editor, NotFoundError, PrivateError, QueryError


def everyone(store):
    archive = Archive.open(store)
    return {
        (case, person): times for case in archive.people() for person, times in seconds(archive.contacts(case)).items()
    }


def in_turn(stays):
    """Each person's stays one after another, so that nobody is in two rooms at once."""
    clock, found = Counter(), []
    for person, start, end, room in stays:
        found.append((person, clock[person] + start % 9, clock[person] + start % 9 + end - start, room))
        clock[person] = found[-1][2]
    return found


@settings(max_examples=40)
@given(stays_of([0, 0.1, 1, 2]))
def test_a_preview_foretells_exactly_how_the_answers_change(stays):
    store = store_of(in_turn([("a", 0, 5, 0), ("b", 0, 5, 0.1), *stays]))
    made = None
    for method, *arguments in ("split_room", "room-1", ["place-11"]), ("merge_rooms", ["room-1", "room-2"]), ("undo",):
        arguments, before = arguments or [made["id"]], everyone(store)
        effect = getattr(Archive.open(store).preview, method)(*arguments)
        assert everyone(store) == before
        made, after = getattr(Editor.open(store), method)(*arguments), everyone(store)
        differences = {
            pair: tuple(now - was for was, now in zip(before.get(pair, (0, 0)), after.get(pair, (0, 0)), strict=True))
            for pair in before | after
            if before.get(pair) != after.get(pair)
        }
        assert differences == {
            (it["case"], it["person"]): tuple(
                it[f"{kind}_seconds"] - it[f"{kind}_seconds_was"] for kind in ("direct", "after")
            )
            for it in effect["pairs"]
        }
        assert effect["people"] == sorted({case for case, _ in differences})


@settings(max_examples=40)
@given(stays_of(["hall", "bay"]))
def test_headcounts_and_stays_agree_with_the_rows(rows):
    archive = archive_of(listed=rows)
    counts = archive.headcounts()
    stays = [(person, stay) for person in archive.people() for stay in archive.stays(person)]
    assert len(counts["moments"]) == max(row[2] for row in rows) - min(row[1] for row in rows)
    for number, moment in enumerate(counts["moments"]):
        there = {(who, room) for who, start, end, room in rows if at(start) <= datetime.fromisoformat(moment) < at(end)}
        assert {(who, it["room"]) for who, it in stays if it["start"] <= moment < it["end"]} == there
        assert +Counter({room: each[number] for room, each in counts["rooms"].items()}) == Counter(
            room for _, room in there
        )


def test_coverage_goes_by_the_sites_days_when_its_clocks_change():
    store = store_of(listed=[("a", 26 * 86_400, 28 * 86_400, "bay")])
    Editor.open(store).set_timezone("Europe/Madrid")
    coverage = Archive.open(store).coverage()
    assert [day.day for day in coverage["days"]] == [28, 29, 30]
    assert [each / 3600 for each in coverage["people"][0]["seconds"]] == [14, 23, 11]
    with pytest.raises(QueryError, match="92 days"):
        Archive.open(store).coverage(start="2026-01-01", end="2026-12-31")


def test_doubtful_merges_come_first_until_they_are_confirmed():
    sure = [("a", 0, 900, 0), ("b", 0, 900, 2), ("c", 0, 100, 3)]
    store = store_of([*sure, ("d", 0, 50, 3, 2), ("e", 0, 200, 1, 0), ("f", 0, 1, 2, 0)], [("g", 0, 9000, "Bay")])

    def queue():
        return [(each["kind"], *each["rooms"]) for each in Archive.open(store).review()]

    first, *rest = queue()
    assert [first, *rest] == [
        ("same", "room-1", "room-2"),
        ("mixed", "room-2"),
        ("same", "room-3", "room-4"),
        ("unmapped", "Bay"),
    ]
    made = Editor.open(store).confirm(["room-2", "room-1"])
    assert queue() == rest
    Editor.open(store).undo(made["id"])
    assert queue() == [first, *rest]


def test_no_picture_comes_from_a_private_room_its_door_or_a_visit_that_may_have_been_in_it():
    store = store_of([("a", 0, 60, 0), ("a", 65, 200, 1), ("b", 0, 99, 1, 0), ("c", 0, 20, 1), ("d", 0, 20, 2, 0)])
    assert [Archive.open(store).glimpse("place-2", n)[1].person for n in (1, 2, 3)] == ["a", "b", "c"]
    Editor.open(store).set_private("room-1")
    archive = Archive.open(store)
    with pytest.raises(PrivateError):  # the map suspects that room-2 is room-1
        archive.glimpse("place-2", 1)
    Editor.open(store).confirm(["room-1", "room-2"])
    archive = Archive.open(store)
    assert archive.glimpse("place-2", 1)[1].person == "c"
    with pytest.raises(NotFoundError):
        archive.glimpse("place-2", 2)
    for place in "place-1", "place-3":
        with pytest.raises(PrivateError):
            archive.glimpse(place, 1)


def test_no_picture_comes_from_the_door_of_a_private_room_that_another_camera_overruled():
    filmed = snapshot([("a", 0, 125, 2), ("a", 100, 120, 0), ("a", 900, 960, 1)])
    visits = filmed.visits.to_pylist()
    visits[2] |= {"fingerprint": "1", "start_offset": 20, "end_offset": 80}
    store = store_of(filmed._replace(visits=pa.Table.from_pylist(visits, filmed.visits.schema)))
    Editor.open(store).set_private("room-1")
    assert "room-1" not in [each["room"] for each in Archive.open(store).stays("a")]
    with pytest.raises(PrivateError):
        Archive.open(store).glimpse("place-2", 1)


def test_no_picture_comes_from_a_place_that_a_curator_once_took_for_a_private_room():
    editor = Editor.open(store := store_of([("a", 0, 600, 1), ("b", 0, 600, 1), ("c", 0, 600, 0)]))
    editor.set_private("room-1")
    moved = editor.reassign("a", "room-1", at(5).isoformat())
    with pytest.raises(PrivateError):
        Archive.open(store).glimpse("place-2", 1)
    editor.undo(moved["id"])
    assert Archive.open(store).glimpse("place-2", 2)[1].person == "b"


def test_a_private_room_that_was_merged_by_mistake_comes_back_private():
    editor = Editor.open(store := store_of([("a", 0, 60, 0), ("b", 0, 60, 1)]))
    editor.set_private("room-2")
    merge = editor.merge_rooms(["room-1", "room-2"])
    editor.set_private("room-1", False)
    assert [each["private"] for each in Archive.open(store).building()["rooms"]] == [False]
    editor.undo(merge["id"])
    assert [each["private"] for each in Archive.open(store).building()["rooms"]] == [False, True]


def test_a_cases_export_has_the_sites_dates(tmp_path):
    store = store_of([("a", 0, 60, 0), ("b", 0, 60, 0)])
    Editor.open(store).set_timezone("Pacific/Honolulu")
    Archive.open(store).export("linelist", tmp_path / "list.csv", case="a")
    assert "2026-03-01T23:01:00-10:00" in (tmp_path / "list.csv").read_text()
