"""Imports, corrections and saved answers, and how they fare as footage is added."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import at, seconds, stays_of, store_of, write_stays
from strips import DARK, add_footage, working

from rayflow import Archive, ConflictError, Editor, QueryError, SheetError
from rayflow.jobs.remerge import remerge
from rayflow.store.store import Store


def rooms_of(store, person):
    return list(dict.fromkeys(Archive.open(store).table("visits", case=person)["room"].to_pylist()))


def direct(store, case):
    return {person: time for person, (time, _) in seconds(Archive.open(store).contacts(case, linger=0)).items()}


def round_of(*rooms, facing=0):
    return [view for room in rooms for view in [*working(room, facing), DARK]]


def test_a_sheet_goes_in_whole_once_and_comes_out_whole(tmp_path):
    editor, sheet = Editor.open(tmp_path / "store", create=True), tmp_path / "beds.csv"
    editor.set_timezone("Europe/Madrid")
    rows = "\ufeffBed list\n\nPerson;Start;End;Room\n"
    rows += "ana;02.03.2026 10:00;02.03.2026 11:00;Bed 12\nBen;02.03.2026 10:30;;bed  12\n"
    sheet.write_text(rows)
    with pytest.raises(SheetError, match="line 5 has no end"):
        editor.import_visits(sheet)
    assert len(Archive.open(tmp_path / "store").visits()) == 0
    first, again = (editor.import_visits(sheet, until="2026-03-02T12:00") for _ in range(2))
    assert (first["visits"], again["id"], again["already_in"]) == (2, None, True)
    assert seconds(Archive.open(tmp_path / "store").contacts("ana")) == {"Ben": (1800, 3600)}
    editor.undo(first["id"])
    assert len(Archive.open(tmp_path / "store").visits()) == 0


def test_a_sheets_rows_stay_in_a_room_that_is_renamed_but_not_in_one_that_was_misnamed():
    store = store_of([("ana", 0, 10, 0), ("ben", 0, 20, 1)], [("p", 0, 99, "Bed 1"), ("q", 0, 99, "Bed 2")])
    editor = Editor.open(store)
    editor.undo(editor.name_room("room-1", "Bed 1")["id"])
    editor.name_room("room-2", "bed 1")
    editor.name_room("Bed 2", "Bed 3")
    editor.name_room("Bed 1", "Bed 2")
    assert (direct(store, "p"), direct(store, "q")) == ({"ben": 20}, {})
    for name in ("Bed 2", "room-3", "room-77"):
        with pytest.raises(ConflictError):
            editor.name_room("room-1", name)


def test_rows_that_come_again_count_once_and_keep_their_corrections(tmp_path):
    store, rows = store_of([("ana", 0, 10, 0)]), [("p", 0, 60, "A"), ("q", 60, 60, "A")]
    editor = Editor.open(store)
    editor.import_visits(write_stays(tmp_path / "monday.csv", rows))
    editor.reassign("p", "room-1", at(5))
    editor.import_visits(write_stays(tmp_path / "tuesday.csv", [("r", 0, 120, "A"), *rows]))
    assert (direct(store, "p"), direct(store, "r"), len(Archive.open(store).visits())) == ({"ana": 10}, {"q": 60}, 4)


def test_undoing_a_merge_leaves_a_private_room_private():
    editor = Editor.open(store := store_of([("a", 0, 1, 0), ("b", 0, 1, 1)]))
    merged = editor.merge_rooms(["room-1", "room-2"])
    editor.set_private("room-2")
    editor.undo(merged["id"])
    assert Archive.open(store).table("rooms")["private"].to_pylist() == [True, True]


CORRECTIONS = st.one_of(
    st.tuples(
        st.just("merge_rooms"), st.permutations(["room-1", "room-2", "room-3", "Bed"]).map(lambda rooms: rooms[:2])
    ),
    st.tuples(st.just("name_room"), st.sampled_from(["room-1", "room-2"]), st.sampled_from(["Bed", "Bay"])),
    st.tuples(st.just("split_room"), st.just("room-1"), st.sampled_from([["place-1"], ["place-11"]])),
    st.tuples(
        st.just("reassign"), st.sampled_from("ab"), st.sampled_from(["room-3", "Bed"]), st.just(at(0)), st.just(at(60))
    ),
    st.tuples(st.just("set_linger"), st.just("room-1"), st.just(5)),
    st.tuples(st.just("set_private"), st.sampled_from(["room-2", "Bed"])),
)


@given(stays_of([0, 0.1, 1, 2]), st.lists(CORRECTIONS, max_size=5))
@settings(max_examples=40)
def test_undoing_a_correction_restores_the_record_before_it(stays, corrections):
    store = store_of(stays, [("a", 0, 30, "Bed")])
    editor, history = Editor.open(store), []

    def record():
        archive = Archive.open(store)
        return archive.visits(), archive.table("rooms")

    for method, *arguments in corrections:
        before = record()
        try:
            history.append((getattr(editor, method)(*arguments)["id"], before))
        except (QueryError, ConflictError):
            assert record() == before
    for change, before in reversed(history):
        editor.undo(change)
        assert record() == before


def test_each_correction_does_what_it_says():
    store = store_of([("a", 0, 10, 0), ("b", 0, 10, 0.1), ("c", 0, 10, 1, 0), ("d", 0, 10, 2), ("d", 10, 20, 2)])
    editor = Editor.open(store)
    editor.set_private("room-2")
    editor.merge_rooms(["room-1", "room-2"])
    [b, c] = Archive.open(store).contacts("a").summary()["contacts"]
    assert (b["direct_seconds"], c["direct_seconds"], c["uncertain"]) == (10, 10, False)
    split = editor.split_room("room-1", ["place-11"], "Toilet")
    editor.reassign("d", "toilet", at(3))
    assert (direct(store, "a"), direct(store, "b"), rooms_of(store, "d")) == (
        {"c": 10},
        {"d": 10},
        ["Toilet", "room-3"],
    )
    assert {row["room"]: row["private"] for row in Archive.open(store).table("rooms").to_pylist()} == {
        "room-1": True,
        "room-3": False,
        "Toilet": True,
    }
    with pytest.raises(ConflictError, match="Undo them first"):
        editor.undo(split["id"])


def test_ids_and_corrections_survive_new_footage(tmp_path):
    add_footage(tmp_path, {"ana": round_of(3, 4, 5), "ben": round_of(3, 5, 4, facing=1)})
    editor, before = Editor.open(tmp_path), Archive.open(tmp_path).table("places").to_pylist()
    add_footage(tmp_path, {"aaron": round_of(0, 5, 1, 3)})
    assert [row for row in Archive.open(tmp_path).table("places").to_pylist() if row["person"] != "aaron"] == before
    assert rooms_of(tmp_path, "aaron") == ["room-4", "room-3", "room-5", "room-1"]

    editor.name_room("room-1", "Bay")
    editor.merge_rooms(["room-2", "room-3"])
    editor.reassign("aaron", "Bay", at(0), at(32))
    add_footage(tmp_path, {"dev": round_of(3, 4, 5, facing=2)})
    assert rooms_of(tmp_path, "dev") == ["Bay", "room-2"]
    assert direct(tmp_path, "dev") == {"ana": 96, "ben": 96, "aaron": 64}


def test_new_footage_is_placed_on_the_right_side_of_a_split(tmp_path):
    add_footage(tmp_path, {"ana": round_of(0), "ben": round_of(0, facing=1)})
    editor, archive = Editor.open(tmp_path), Archive.open(tmp_path)
    ana, ben = (set(archive.table("visits", case=person)["place"].to_pylist()) for person in ("ana", "ben"))
    split = editor.split_room("room-1", sorted(ben - ana), "Ben's side")
    add_footage(tmp_path, {"chloe": round_of(0, facing=1)})
    spent = Counter()
    for visit in Archive.open(tmp_path).table("visits", case="chloe").to_pylist():
        spent[visit["room"]] += visit["seconds"]
    assert spent == {"Ben's side": 28, "room-1": 4}
    editor.undo(split["id"])
    remerge(Store.open(tmp_path))
    assert direct(tmp_path, "ana") == {"ben": 32, "chloe": 32}


@given(st.data(), st.sampled_from([{}, {"backward": True}, {"by": "place"}, {"rule": "covid"}, {"room": "room-1"}]))
@settings(max_examples=40)
def test_a_saved_answer_is_reproduced_whatever_changes_later(data, question):
    stays = [(*stay, *data.draw(st.sampled_from([(), (), (3,)]))) for stay in data.draw(stays_of([0, 0.1, 1]))]
    store = store_of(stays, data.draw(stays_of(["room-1", "room-4"], most=3)))
    Editor.open(store).set_linger("room-4", 1)
    archive = Archive.open(store)
    answer = archive.contacts(
        None if "room" in question else stays[0][0], start=at(5), end=at(90), linger=0.2, **question
    )
    name = archive.saved.add(answer)
    Editor.open(store).merge_rooms(["room-1", "room-2", "room-4"])
    saved = Archive.open(store).saved
    assert saved.get(name)["answer"] == answer.summary()
    assert saved.reproduce(name) == {"id": name, "same": True, "whole": True, "differences": []}
    for person, figures in seconds(answer).items():
        assert tuple(map(saved.evidence(name, person).get, ("direct_seconds", "after_seconds"))) == figures


def test_a_saved_answer_is_compared_with_todays(tmp_path):
    store = store_of([("case", 0, 100, 0), ("same", 0, 10, 0), ("more", 0, 10, 0), ("wrong", 0, 10, 0)])
    archive, editor = Archive.open(store), Editor.open(store)
    name = archive.saved.add(archive.contacts("case"))
    assert archive.saved.compare(name)["same"]
    editor.import_visits(write_stays(tmp_path / "late.csv", [("late", 0, 50, "room-1"), ("more", 20, 30, "room-1")]))
    editor.reassign("wrong", "room-2", at(0))
    found = Archive.open(store).saved.compare(name)
    assert [[each["person"] for each in found[kind]] for kind in ("added", "removed", "changed")] == [
        ["late"],
        ["wrong"],
        ["more"],
    ]
    assert [found["changed"][0][when]["direct_seconds"] for when in ("then", "now")] == [10, 20]


def test_rooms_with_different_names_are_not_joined_by_new_footage(tmp_path):
    for store, names in (tmp_path / "one name", ["A"]), (tmp_path / "two", ["A", "B"]):
        add_footage(store, {"ana": working(0, 0)[2:-2], "ben": working(0, 2)[2:-2], "eve": round_of(1, 2)})
        for number, name in enumerate(names):
            Editor.open(store).name_room(f"room-{2 - number}", name)
        add_footage(store, {person: (working(0, 0)[2:6] + working(0, 2)[2:6]) * 4 for person in ("chloe", "dev")})
        assert rooms_of(store, "ben") + rooms_of(store, "ana") == [names[0], names[-1]]
