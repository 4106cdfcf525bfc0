from datetime import datetime
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import at, snapshot

from rayflow import Archive, QueryError, UnknownPersonError
from rayflow.evaluation.truth import true_contacts
from rayflow.store.tables import RECORDINGS

STAYS = st.lists(
    st.builds(
        lambda person, start, length, room: (person, start / 4, (start + length) / 4, room),
        st.sampled_from("abc"),
        st.integers(0, 400),
        st.integers(1, 100),
        st.integers(0, 2),
    ),
    min_size=1,
    max_size=12,
)


def seconds(answer):
    return {each["person"]: (each["direct_seconds"], each["after_seconds"]) for each in answer["contacts"]}


@given(STAYS, st.sampled_from([0, 0.25, 60]), st.integers(-5, 100), st.integers(1, 200))
def test_contacts_match_a_count_of_every_tick(stays, linger, start, length):
    archive, case, period = Archive(snapshot(stays)), stays[0][0], (at(start), at(start + length))
    clipped = [
        {**row, "start": max(row["start"], period[0]), "end": min(row["end"], period[1])}
        if row["person"] == case
        else row
        for row in archive.visits().to_pylist()
    ]
    truth = true_contacts(pa.Table.from_pylist([row for row in clipped if row["start"] < row["end"]]), case, linger)
    answer = archive.contacts(case, start=period[0], end=period[1], linger_minutes=linger)
    assert seconds(answer) == {person: times for person, times in truth.items() if any(times)}


@given(STAYS)
def test_overlapping_recordings_count_a_persons_time_once(stays):
    visits = Archive(snapshot(stays)).visits().to_pylist()
    assert all(a["end"] <= b["start"] for a, b in pairwise(visits) if a["person"] == b["person"])
    ticks = {(person, tick) for person, start, end, _ in stays for tick in range(int(start * 4), int(end * 4))}
    assert sum(visit["seconds"] for visit in visits) == len(ticks) / 4


def test_linger_is_an_hour_unless_given_and_looks_forward_only():
    archive = Archive(snapshot([("early", 0, 50, 0), ("case", 50, 100, 0), ("late", 90, 5000, 0), ("far", 50, 100, 1)]))
    answer = archive.contacts("case")
    assert answer["linger_minutes"] == 60
    sure = {"uncertain": False, "uncertain_seconds": 0, "possible_seconds": 0, "rivals": []}
    late = {"person": "late", "direct_seconds": 10, "after_seconds": 3600, "rooms": ["room-1"], **sure}
    assert (answer["contacts"], answer["possible_contacts"]) == ([late], [])


def test_a_contact_through_a_doubtful_visit_is_neither_fact_nor_dropped():
    case = [("case", 0, 10, 0, 1), ("case", 100, 110, 2)]
    others = [("with", 0, 8, 0), ("twin", 0, 6, 1), ("maybe", 100, 105, 3, 2), ("both", 0, 4, 0), ("both", 100, 103, 2)]
    answer = Archive(snapshot([*case, *others, ("later", 50, 60, 1), ("far", 0, 9, 4, 5)])).contacts(
        "case", linger_minutes=0
    )
    fields = "person", "direct_seconds", "uncertain", "uncertain_seconds", "possible_seconds", "rivals"
    assert [[tuple(map(each.get, fields)) for each in answer[kind]] for kind in ("contacts", "possible_contacts")] == [
        [("with", 8, True, 8, 0, ["room-1", "room-2"]), ("both", 7, False, 4, 0, ["room-1", "room-2"])],
        [("twin", 0, True, 0, 6, ["room-1", "room-2"]), ("maybe", 0, True, 0, 5, ["room-3", "room-4"])],
    ]


@pytest.mark.parametrize(("rooms", "doubt"), [((0, 1), (900, True, 900, 0)), ((1, 0), (0, False, 0, 900))])
def test_a_sure_second_earlier_does_not_hide_doubt_about_direct_time(rooms, doubt):
    archive = Archive(snapshot([("case", 0, 1, 0), ("case", 100, 1000, *rooms), ("other", 100, 1000, 0)]))
    [contact] = archive.contacts("case")["contacts"]
    assert tuple(map(contact.get, ["direct_seconds", "uncertain", "uncertain_seconds", "possible_seconds"])) == doubt
    assert contact["rivals"] == ["room-1", "room-2"]


@given(STAYS, st.data())
def test_whoever_one_rival_would_make_a_contact_is_listed(stays, data):
    case, doubted = stays[0][0], data.draw(st.integers(0, len(stays) - 1))
    *rest, room = stays[doubted]
    rival = (room + 1) % 3

    def answer(*rooms):
        return Archive(snapshot([*stays[:doubted], (*rest, *rooms), *stays[doubted + 1 :]])).contacts(
            case, linger_minutes=0.1
        )

    in_doubt, first, second = answer(room, rival), seconds(answer(room)), seconds(answer(rival))
    assert seconds(in_doubt) == first
    assert {each["person"] for each in in_doubt["possible_contacts"]} == second.keys() - first.keys()
    assert {each["person"] for each in in_doubt["contacts"] if each["uncertain"]} >= first.keys() - second.keys()
    assert all(
        len(each["rivals"]) == 2 for each in in_doubt["contacts"] + in_doubt["possible_contacts"] if each["uncertain"]
    )


def test_unknown_time_and_unusable_recordings_are_reported():
    known = snapshot([("case", 0, 100, 0), ("seen", 0, 160, 1), ("gap", 0, 70, 1), ("left", 0, 110, 1)])
    held = pa.Table.from_pylist([{"path": "x", "person": "held", "status": "held"}], RECORDINGS)
    archive = Archive(known._replace(recordings=pa.concat_tables([known.recordings, held])))
    assert archive.contacts("case", linger_minutes=1)["not_fully_assessed"] == [
        {"person": "gap", "unknown_seconds": 30, "unknown_after_seconds": 60, "unusable_recordings": 0},
        {"person": "held", "unknown_seconds": 100, "unknown_after_seconds": 60, "unusable_recordings": 1},
        {"person": "left", "unknown_seconds": 0, "unknown_after_seconds": 50, "unusable_recordings": 0},
    ]
    answer = archive.contacts("held")
    assert (answer["case_seconds"], answer["case_unusable_recordings"], answer["contacts"]) == (0, 1, [])


def test_time_per_place_and_transitions():
    archive = Archive(snapshot([("a", 0, 10, 0), ("a", 10, 15, 1), ("a", 20, 22, 0), ("b", 22, 30, 1)]))
    assert [tuple(row.values()) for row in archive.time_per_place().to_pylist()] == [
        ("a", "room-1", "place-1", 2, 12),
        ("a", "room-2", "place-2", 1, 5),
        ("b", "room-2", "place-2", 1, 8),
    ]
    graph = archive.graph()
    assert list(graph.edges(data="count")) == [("place-1", "place-2", 1)]
    assert graph.nodes["place-2"] == {"room": "room-2", "visits": 2, "seconds": 13, "people": 2}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"start": "2026-03-02T09:00"}, "time zone"),
        ({"end": datetime(2026, 3, 2)}, "time zone"),  # noqa: DTZ001
        ({"start": "02/03/2026"}, "ISO 8601"),
        ({"start": at(5), "end": at(1)}, "start before it ends"),
        ({"linger_minutes": -1}, "Linger"),
        ({"linger_minutes": float("nan")}, "Linger"),
        ({"linger_minutes": 1e30}, "Linger"),
    ],
)
def test_a_doubtful_question_is_refused(question, message):
    with pytest.raises(QueryError, match=message):
        Archive(snapshot([("a", 0, 1, 0)])).contacts("a", **question)


def test_a_case_is_found_however_its_accents_are_coded_and_never_guessed():
    archive = Archive(snapshot([("Jos\u00e9", 0, 1, 0)]))
    assert archive.contacts("Jose\u0301")["case_seconds"] == 1
    with pytest.raises(UnknownPersonError, match="Did you mean 'Jos\u00e9'"):
        archive.contacts("Jose")
