"""Questions about what `enrich` found, on staged rows."""

import csv
import io
from collections import defaultdict

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import enriched, snapshot, store_of

from rayflow import Archive, Editor

HOUR = 3600
CLOCKS = 2  # seconds by which two of them may differ


def archive_with(stays, listed=()):
    """From stays of person, start, end, room, rivals and events."""
    store = store_of([(*stay[:4], *stay[4]) for stay in stays], listed)
    events = {f"{stay[0]}/{n}.mp4": stay[5] for n, stay in enumerate(stays) if stay[5] is not None}
    return Archive.open(enriched(store, events))


def touch(thing, start, end, sure=True):
    return "touch", thing, start, end, sure


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 1), st.sampled_from(["tap", "sink"]), st.integers(0, 40)),
        min_size=2,
        max_size=12,
    ),
    st.integers(0, 200),
)
def test_who_handled_it_after_the_case_agrees_with_comparing_every_pair(rows, linger):
    stays, touches, clocks = [], [], dict.fromkeys("abc", 0)
    for person, room, thing, wait in [("a", 0, "tap", 5), *rows]:
        stays.append((person, start := clocks[person], start + 50, room, [], [touch(thing, wait, wait + 7)]))
        touches.append((person, thing, f"room-{room + 1}", start + wait))
        clocks[person] += 50
    gaps = defaultdict(list)
    for case, *what, began in touches:
        for person, *other, start in touches:
            gap = max(0, start - began - 7)
            if case == "a" != person and what == other and start + 7 + CLOCKS > began and gap <= linger:
                gaps[person, *what].append((start + 7 <= began, gap))  # the sure ones sort first
    expected = {key: min(each)[1] for key, each in gaps.items()}
    found = archive_with(stays).touches("a", linger=linger / 60)
    assert {(it["person"], it["thing"], it["room"]): it["seconds_after"] for it in found["handlings"]} == expected


def test_doubt_and_those_who_were_not_watched_are_shown_and_exported():
    stays = [
        ("ana", 0, 60, 0, [], [touch("tap", 10, 15)]),
        ("ben", HOUR, HOUR + 60, 0, [], [touch("tap", 5, 9)]),
        ("cy", 100, 160, 0.1, [], [touch("tap", 5, 6, False)]),
        ("di", 200, 260, 1, [0], [touch("tap", 5, 9)]),
        ("ed", 300, 360, 0, [], None),
        ("flo", 100 * HOUR, 100 * HOUR + 60, 0, [], [touch("tap", 5, 9)]),
    ]
    archive = archive_with(stays, [("Mr Gil", 0, HOUR, "room-1")])
    found = archive.touches("ana", rule="covid")
    assert [(it["person"], it["sure"], it["same_place"]) for it in found["handlings"]] == [
        ("ben", True, True),
        ("cy", False, False),
        ("di", False, False),
    ]
    assert found["unwatched"] == ["Mr Gil", "ed"]
    assert "flo" in [it["person"] for it in archive.touches("ana", rule="c-difficile")["handlings"]]
    assert "None of the case's footage" in archive.touches("ed")["warnings"][0]
    archive.export("touches", file := io.BytesIO(), case="ana")
    assert [(row["person"], row["standing"]) for row in csv.DictReader(file.getvalue().decode().splitlines())] == [
        *((each, "handled") for each in ("ben", "cy", "di")),
        *((each, "unwatched") for each in ("Mr Gil", "ed")),
        *((each, "not_assessed") for each in ("ben", "cy", "di", "flo")),
    ]


def handlers(stays, visits=None, recordings=None):
    """Of what Ana handled. `visits` and `recordings` change rows, by number, of the snapshot of these stays."""
    filmed = snapshot([stay[:4] for stay in stays])
    for name, edits in {"visits": visits or {}, "recordings": recordings or {}}.items():
        rows = [row | edits.get(number, {}) for number, row in enumerate(getattr(filmed, name).to_pylist())]
        filmed = filmed._replace(**{name: pa.Table.from_pylist(rows, getattr(filmed, name).schema)})
    store = enriched(store_of(filmed), {f"{stay[0]}/{n}.mp4": stay[4] for n, stay in enumerate(stays)})
    found = Archive.open(store).touches("ana")
    return found, [(it["person"], it["thing"], it["room"], it["sure"]) for it in found["handlings"]]


def test_a_door_is_on_both_its_sides_and_a_touch_in_no_known_room_may_be_anywhere():
    stays = [
        ("ana", 0, 60, 0, [touch("door handle", 58, 60), touch("tap", 5, 9)]),
        ("ben", 100, 160, 1, [touch("door handle", 58, 60)]),
        ("ben", 160, 200, 0, []),
        ("cy", 100, 400, 2, [touch("tap", 200, 205)]),
    ]
    _, found = handlers(stays, {3: {"end_offset": 10}})
    assert found == [("ben", "door handle", "room-1", False), ("cy", "tap", "room-1", False)]


@pytest.mark.parametrize("roles", [("ana", "ben"), ("ben", "ana")])
@pytest.mark.parametrize(
    ("stays", "visits"),
    [
        pytest.param([(0, 95, 1, 80), (95, 200, 0, None)], {0: {"end_offset": 50}}, id="between two rooms"),
        pytest.param([(0, 300, 0, 250), (300, 400, 0, None)], {0: {"end_offset": 50}}, id="in a long close-up"),
        pytest.param([(0, 100, 0, None), (100, 200, 0, 2)], {1: {"start_offset": 30}}, id="as a chapter opens"),
        pytest.param([(0, 300, 0, None), (10, 290, 0, 200)], {}, id="by a second camera"),
    ],
)
def test_a_touch_in_no_visit_of_its_recording_is_found_by_its_wearers_other_visits(roles, stays, visits):
    plain_start = 1000 if roles[0] == "ana" else -1000
    stays = [(roles[0], *stay, [touch("tap", at, at + 5)] if at else []) for *stay, at in stays]
    answer, found = handlers([*stays, (roles[1], plain_start, plain_start + 60, 0, [touch("tap", 5, 9)])], visits)
    assert (found, answer["warnings"]) == ([("ben", "tap", "room-1", False)], [])


def test_a_second_camera_does_not_put_its_wearer_in_another_room():
    stays = [("ana", 0, 60, 0, [touch("tap", 5, 9)]), ("ben", 100, 700, 5, [])]
    assert handlers([*stays, ("ben", 110, 690, 5, [touch("tap", 200, 210)])])[1] == []


def test_a_sure_handling_points_at_a_sure_touch_and_a_phone_is_never_sure():
    own, theirs = [touch("tap", 5, 9), touch("phone", 5, 9)], [touch("tap", 1, 2, False), touch("phone", 5, 9)]
    answer, found = handlers([("ana", 0, 60, 0, own), ("ben", 100, 200, 0, [*theirs, touch("tap", 50, 55)])])
    assert found == [("ben", "tap", "room-1", True), ("ben", "phone", "room-1", False)]
    assert [answer["handlings"][0][name] for name in ("seconds_after", "offset", "touches")] == [141, 50, 1]


@pytest.mark.parametrize(("vague", "expected"), [(0, [("ben", "tap", "room-1", False)]), (1, [])])
def test_only_the_clocks_of_two_touches_can_put_them_in_either_order(vague, expected):
    tap = [touch("tap", 5, 9)]
    stays = [("ana", HOUR, HOUR + 60, 0, tap), ("ana", 9 * HOUR, 9 * HOUR + 60, 3, tap), ("ben", 600, 660, 0, tap)]
    assert handlers(stays, recordings={vague: {"clock_uncertainty": HOUR}})[1] == expected


def test_a_camera_that_lay_still_watched_nothing():
    answer, _ = handlers([("ana", 0, HOUR, 0, []), ("ana", HOUR, HOUR + 60, 0, [])], {0: {"still": True}})
    assert (answer["watched_seconds"], answer["warnings"]) == (60, ["The case's camera lay still for 60 minutes."])


def test_places_with_the_same_function_are_listed_together():
    washing, typing = [touch("tap", 0, 9), touch("soap", 10, 15)], [touch("keyboard", 0, 30), touch("tap", 40, 41)]
    archive = archive_with(
        [
            (f"p{n}", 0, 60, n, [], each)
            for n, each in enumerate([washing, typing, washing[:1] * 2 + washing[1:], typing[:1]])
        ]
    )
    functions = {row["place"]: row["function"] for row in archive.profiles().to_pylist()}
    assert functions == {"place-1": "tap", "place-2": "keyboard", "place-3": "tap", "place-4": "keyboard"}
    assert set(archive.profiles(like="place-2")["room"].to_pylist()) == {"room-2", "room-4"}
    assert len(archive.profiles(like="place-9")) == 0
    assert archive.profiles(room="room-1").select(["thing", "seconds"]).to_pydict() == {
        "thing": ["tap", "soap"],
        "seconds": [9, 5],
    }


def test_a_look_is_evidence_only_while_the_two_are_together():
    eyes = [("gaze", "", 0, 90), *(("look", "person", start, start + 10) for start in (0, 35, 60))]
    eyes.append(("look", "person", 45, 52, False))
    archive = archive_with([("ana", 0, 100, 0, [], eyes), ("ben", 30, 100, 0, [], []), ("cy", 55, 100, 0, [], [])])
    expected = [
        {"wearer": "ana", "tracked_seconds": 60, "looking_seconds": 20, "alone_seconds": 10, "faceless_seconds": 7}
    ]
    assert (
        archive.contacts("ana").evidence("ben")["looks"] == archive.contacts("ben").evidence("ana")["looks"] == expected
    )
    assert archive.contacts("ben").evidence("cy")["looks"] == []


def test_a_suggested_name_is_free_and_only_for_a_room_with_none():
    store = store_of([("a", 0, 60, 0), ("b", 0, 60, 1), ("c", 0, 60, 2)])
    enriched(store, {f"{person}/{n}.mp4": [("scene", "bay", 0, 60)] for n, person in enumerate("abc")})
    Editor.open(store).name_room("room-1", "bay 1")
    assert [each["suggestion"] for each in Archive.open(store).scenes()] == [None, "Bay 2", "Bay 3"]


def test_a_store_that_was_never_enriched_has_empty_answers():
    archive = Archive.open(store_of(listed=[("a", 0, 60, "Bay")]))
    assert [len(archive.table(what)) for what in ("activity", "profiles", "scenes")] == [0, 0, 0]
    assert archive.touches("a")["warnings"]
    assert len(archive.profiles(like="place-1", room="Bay")) == 0
