"""Contact questions, against a count of every second."""

from datetime import date, datetime
from itertools import pairwise

import brute
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import archive_of, at, seconds, snapshot, stays_of, store_of

from rayflow import Archive, Editor, NotFoundError, QueryError, UnknownPersonError
from rayflow.store.tables import RECORDINGS

FILMED, LISTED = stays_of([0, 1, 2]), stays_of(["Bay 1", "Bay 2", "Bay 3"])
LINGERS, HOUR, DAY = st.sampled_from([0, 3, 15, 600]), 3600, 86400


@given(
    LISTED, LINGERS, LINGERS, st.integers(-5, 60), st.integers(1, 120), st.booleans(), st.sampled_from([1, 600, 40_000])
)
def test_contacts_match_a_count_of_every_second(stays, linger, own_linger, start, length, backward, scale):
    """Sheets may overlap. At the larger scales a second stands for many, so that stays last for hours or weeks."""
    store = store_of(listed=[(person, start * scale, end * scale, room) for person, start, end, room in stays])
    case, special = stays[0][0], stays[-1][3]
    Editor.open(store).set_linger(special, own_linger * scale / 60)
    period = {"start": at(start * scale), "end": at((start + length) * scale)}
    answer = Archive.open(store).contacts(case, **period, linger=linger * scale / 60, backward=backward)

    def lingers(room):
        return own_linger if room == special and linger else linger

    where = brute.whereabouts(stays)
    own, truth = brute.clipped(where.pop(case), start, start + length), {}
    for person, theirs in where.items():
        direct, total = brute.exposed(theirs, own, lingers) if backward else brute.exposed(own, theirs, lingers)
        if total:
            truth[person] = (
                len(direct) * scale,
                len(total - direct) * scale,
                at(min(total) * scale),
                at((max(total) + 1) * scale),
            )
    fields = "direct_seconds", "after_seconds", "first_exposed", "last_exposed"
    assert {row["person"]: tuple(map(row.get, fields)) for row in answer.table().to_pylist()} == truth
    assert list(seconds(answer).values()) == sorted((each[:2] for each in truth.values()), reverse=True)

    sign = -1 if backward else 1
    at_risk = {second + sign * ago for second, rooms in own.items() for ago in range(max(map(lingers, rooms)) + 1)}
    gaps = {
        person: (len(own.keys() - theirs.keys()) * scale, len(at_risk - own.keys() - theirs.keys()) * scale)
        for person, theirs in where.items()
        if not own or at_risk - theirs.keys()
    }
    listed, summary = answer.not_assessed()["not_assessed"], answer.summary()
    assert {each["person"]: (each["unknown_seconds"], each["unknown_after_seconds"]) for each in listed} == gaps
    assert summary["counts"]["not_assessed"] == len(gaps)
    assert (summary["coverage"]["known_seconds"], summary["coverage"]["unknown_seconds"]) == (
        len(own) * scale,
        (length - len(own)) * scale,
    )


@given(LISTED, LINGERS, st.sampled_from([3, 6, 15]), st.sampled_from([None, 18, 36]))
def test_a_rolling_total_matches_a_count_of_every_second(stays, linger, least, within):
    store, case = store_of(listed=stays), stays[0][0]
    Editor.open(store).set_rule(
        "own", linger_minutes=linger / 60, least_minutes=least / 60, within_hours=within and within / HOUR
    )
    answer, where = Archive.open(store).contacts(case, rule="own").summary(), brute.whereabouts(stays)
    totals = {person: brute.exposed(where[case], where[person], lambda _: linger)[1] for person in set(where) - {case}}
    peaks = {
        person: max(brute.recent(its, last, within or DAY) for last in its) for person, its in totals.items() if its
    }
    found = [
        {each["person"]: each["counted_seconds"] for each in answer[kind]} for kind in ("contacts", "below_threshold")
    ]
    assert found == [
        {person: peak for person, peak in peaks.items() if (peak >= least) == met} for met in (True, False)
    ]


@given(stays_of([0, 0.1, 0.2, 1]), stays_of(["room-1", "room-2"]), LINGERS, st.booleans())
def test_by_place_people_must_share_a_place_unless_theirs_is_unknown(filmed, listed, linger, backward):
    archive, case = archive_of(filmed, listed), filmed[0][0]
    rows = [
        (row["person"], *((row[edge] - at(0)).seconds for edge in ("start", "end")), (row["room"], row["place"]))
        for row in archive.visits().to_pylist()
    ]
    where, truth = brute.whereabouts(rows), {}

    def same(one, other):
        return one[0] == other[0] and (one[1] == other[1] or None in (one[1], other[1]))

    for person in set(where) - {case}:
        pair = (where[person], where[case]) if backward else (where[case], where[person])
        direct, total = brute.exposed(*pair, lambda _: linger, same)
        truth |= {person: (len(direct), len(total - direct))} if total else {}
    assert seconds(archive.contacts(case, by="place", linger=linger / 60, backward=backward)) == truth


@given(LISTED, LINGERS, st.integers(0, 60), st.integers(1, 40))
def test_a_rooms_contacts_match_a_count_of_every_second(stays, linger, start, length):
    room = stays[0][3]
    source = {second: {room} for second in range(start, start + length)}
    found = {
        person: brute.exposed(source, where, lambda _: linger) for person, where in brute.whereabouts(stays).items()
    }
    answer = archive_of(listed=stays).contacts(
        room=room.upper(), start=at(start), end=at(start + length), linger=linger / 60
    )
    assert seconds(answer) == {
        person: (len(direct), len(total - direct)) for person, (direct, total) in found.items() if total
    }


@given(FILMED)
@settings(max_examples=50)
def test_overlapping_recordings_count_a_persons_time_once(stays):
    visits = archive_of(stays).visits().to_pylist()
    assert all(a["end"] <= b["start"] for a, b in pairwise(visits) if a["person"] == b["person"])
    assert sum(visit["seconds"] for visit in visits) == sum(map(len, brute.whereabouts(stays).values()))


@given(FILMED, LINGERS, st.booleans())
@settings(max_examples=50)
def test_evidence_adds_up_to_the_entry_and_points_into_the_footage(stays, linger, backward):
    answer = archive_of(stays).contacts(stays[0][0], linger=linger / 60, backward=backward)
    for person, figures in seconds(answer).items():
        intervals = answer.evidence(person)["intervals"]
        assert (
            tuple(sum(each["seconds"] for each in intervals if each["kind"] == kind) for kind in ("direct", "after"))
            == figures
        )
        for each in intervals:
            present = each["of_case" if backward else "of_person"]
            _, start, _, room = stays[int(present["recording"].partition("/")[2].removesuffix(".mp4"))]
            assert (at(start + present["offset"]).isoformat(), f"room-{room + 1}") == (each["start"], each["room"])


def test_evidence_names_both_sources_and_their_clocks():
    archive = archive_of([("nurse", 50, 400, 0, 1)], [("visitor", 0, 60, "room-2"), ("patient", 0, 120, "room-1")])
    direct, after = archive.contacts("patient", linger=1).evidence("Nurse")["intervals"]
    sheet = {"recording": "beds.csv", "offset": None, "line": 3, "confidence": 1, "rivals": [], "still": False}
    footage = {
        "recording": "nurse/0.mp4",
        "offset": 70,
        "line": None,
        "confidence": 0.5,
        "rivals": ["room-2"],
        "still": False,
    }
    assert (direct["seconds"], direct["of_person"]["offset"]) == (70, 0)
    assert after == {
        **{"kind": "after", "room": "room-1", "room_id": "room-1", "private": False, "seconds": 60, "confidence": 0.5},
        **{"start": at(120).isoformat(), "end": at(180).isoformat(), "clock_uncertainty_seconds": 61},
        "of_case": {**sheet, "clock": "sheet", "clock_uncertainty_seconds": 60},
        "of_person": {**footage, "clock": "container", "clock_uncertainty_seconds": 1},
    }
    evidence = archive.contacts("visitor", linger=0).evidence("nurse")
    assert (evidence["intervals"], [each["seconds"] for each in evidence["possible_intervals"]]) == ([], [10])


def test_linger_is_an_hour_unless_given_and_looks_forward_only():
    answer = archive_of(
        [("early", 0, 50, 0), ("case", 50, 100, 0), ("late", 90, 5000, 0), ("far", 50, 100, 1)]
    ).contacts("case")
    assert answer.summary()["linger_minutes"] == 60
    assert seconds(answer) == {"late": (10, 3600)}


def test_a_contact_through_a_doubtful_visit_is_neither_fact_nor_dropped():
    case = [("case", 0, 10, 0, 1), ("case", 100, 110, 2)]
    others = [("with", 0, 8, 0), ("twin", 0, 6, 1), ("maybe", 100, 105, 3, 2), ("both", 0, 4, 0), ("both", 100, 103, 2)]
    answer = (
        archive_of([*case, *others, ("later", 50, 60, 1), ("far", 0, 9, 4, 5)]).contacts("case", linger=0).summary()
    )
    fields = "person", "direct_seconds", "uncertain", "uncertain_seconds", "possible_seconds", "rivals"
    assert [[tuple(map(each.get, fields)) for each in answer[kind]] for kind in ("contacts", "possible_contacts")] == [
        [("with", 8, True, 8, 0, ["room-1", "room-2"]), ("both", 7, False, 4, 0, ["room-1", "room-2"])],
        [("twin", 0, True, 0, 6, ["room-1", "room-2"]), ("maybe", 0, True, 0, 5, ["room-3", "room-4"])],
    ]


@pytest.mark.parametrize(("rooms", "doubt"), [((0, 1), (900, True, 900, 0)), ((1, 0), (0, False, 0, 900))])
def test_a_sure_second_earlier_does_not_hide_doubt_about_direct_time(rooms, doubt):
    archive = archive_of([("case", 0, 1, 0), ("case", 100, 1000, *rooms), ("other", 100, 1000, 0)])
    [contact] = archive.contacts("case").summary()["contacts"]
    assert tuple(map(contact.get, ["direct_seconds", "uncertain", "uncertain_seconds", "possible_seconds"])) == doubt
    assert contact["rivals"] == ["room-1", "room-2"]


@given(FILMED, st.booleans(), st.data())
@settings(max_examples=80)
def test_whoever_one_rival_would_make_a_contact_is_listed(stays, backward, data):
    case, doubted = stays[0][0], data.draw(st.integers(0, len(stays) - 1))
    *rest, room = stays[doubted]
    rival = (room + 1) % 3

    def answer(*rooms):
        return archive_of([*stays[:doubted], (*rest, *rooms), *stays[doubted + 1 :]]).contacts(
            case, linger=0.1, backward=backward
        )

    in_doubt, first, second = answer(room, rival), seconds(answer(room)), seconds(answer(rival))
    assert seconds(in_doubt) == first
    assert seconds(in_doubt, "possible_contacts").keys() == second.keys() - first.keys()
    listed = in_doubt.summary()["contacts"] + in_doubt.summary()["possible_contacts"]
    assert {each["person"] for each in listed if each["uncertain"]} >= first.keys() ^ second.keys()
    assert all(len(each["rivals"]) == 2 for each in listed if each["uncertain"])


def test_someone_whom_a_doubtful_visit_would_take_over_the_threshold_is_a_possible_contact():
    stays = [("case", 0, 2000, 0), ("near", 0, 800, 0), ("near", 800, 1000, 1, 0), ("brief", 0, 800, 0)]
    answer = archive_of([*stays, ("shaky", 0, 800, 0), ("shaky", 800, 1000, 0, 1)]).contacts("case", rule="covid")
    rows = [(row["person"], row["standing"], row["uncertain"]) for row in answer.table().to_pylist()]
    assert rows == [
        ("shaky", "contacts", True),
        ("near", "possible_contacts", True),
        ("brief", "below_threshold", False),
    ]


def test_unusable_recordings_are_reported():
    known = snapshot([("case", 0, 100, 0), ("seen", 0, 160, 1), ("gap", 0, 70, 1), ("absent", 900, 910, 1)])
    held = pa.Table.from_pylist([{"path": "x", "person": "held", "status": "held"}], RECORDINGS)
    archive = archive_of(known._replace(recordings=pa.concat_tables([known.recordings, held])))
    gaps = archive.contacts("case", linger=1).not_assessed()["not_assessed"]
    assert [(each["person"], each["unusable_recordings"]) for each in gaps] == [("held", 1), ("gap", 0), ("absent", 0)]
    answer = archive.contacts("held").summary()
    assert (answer["coverage"]["unusable_recordings"], answer["counts"]["not_assessed"], len(answer["warnings"])) == (
        1,
        4,
        2,
    )


def test_a_bed_that_is_not_tied_to_the_map_does_not_read_as_no_contacts():
    store = store_of([("nurse", 0, 5000, 0)], [("patient", 0, 5000, "Bed 12")])
    period = {"start": at(0), "end": at(100)}
    for case in ("patient", "nurse"):
        assert [
            each["off_map"] for each in Archive.open(store).contacts(case, **period).not_assessed()["not_assessed"]
        ] == [True]
    assert "Bed 12" in Archive.open(store).contacts("patient").summary()["warnings"][0]
    Editor.open(store).name_room("room-1", "bed 12")
    answer = Archive.open(store).contacts("patient", **period)
    assert (seconds(answer), answer.summary()["counts"]["not_assessed"]) == ({"nurse": (100, 3600)}, 0)


@pytest.mark.parametrize(
    ("rule", "backward", "period"),
    [
        ("covid", False, ("2026-03-25T00:00:00+01:00", "2026-04-07T00:00:00+02:00")),
        ("measles", False, ("2026-03-23T00:00:00+01:00", "2026-04-01T00:00:00+02:00")),
        ("measles", True, ("2026-03-06T00:00:00+01:00", "2026-03-21T00:00:00+01:00")),
        ("Tuberculosis", False, ("2025-12-25T00:00:00+01:00", None)),
        ("c-difficile", False, (None, None)),
    ],
)
def test_a_rule_sets_whole_local_days_around_the_onset(rule, backward, period):
    Editor.open(store := store_of([("a", 0, 1, 0)])).set_timezone("Europe/Madrid")
    answer = Archive.open(store).contacts("a", rule=rule, onset=date(2026, 3, 27), backward=backward).summary()
    assert (answer["from"], answer["to"]) == period


def test_the_presets_count_what_their_diseases_ask():
    spread = [("spread", n * 13 * HOUR, n * 13 * HOUR + 400, 0) for n in range(3)]
    overnight = [("overnight", 14 * HOUR, 14 * HOUR + 450, 0), ("overnight", 16 * HOUR, 16 * HOUR + 450, 0)]
    later = [
        (name, 2 * DAY + delay, 2 * DAY + delay + 60, 0)
        for name, delay in [("1.5 h", 5400), ("29 d", 29 * DAY), ("31 d", 31 * DAY)]
    ]
    store = store_of([("case", 0, 2 * DAY, 0), *spread, *overnight, *later])

    def listed(rule):
        return set(seconds(Archive.open(store).contacts("case", rule=rule)))

    assert listed("covid") == {"overnight"}
    assert listed("tuberculosis") == {"overnight", "spread"}
    assert listed("measles") == {"overnight", "spread", "1.5 h"}
    Editor.open(store).set_linger("room-1", 23)  # its air is soon clean, but not its surfaces
    assert listed("measles") == {"overnight", "spread"}
    assert listed("c-difficile") == {"overnight", "spread", "1.5 h", "29 d"}
    Editor.open(store).set_rule("covid", within_hours=48)
    assert listed("covid") == {"overnight", "spread"}


def test_pages_make_up_the_whole_list():
    answer = archive_of(listed=[(f"p{n}", 0, n + 1, "hall") for n in range(251)]).contacts("p250")
    pages = [answer.summary(page) for page in (1, 2, 3)]
    assert [(len(page["contacts"]), page["pages"], page["counts"]["contacts"]) for page in pages] == [
        (100, 3, 250),
        (100, 3, 250),
        (50, 3, 250),
    ]
    assert [each for page in pages for each in page["contacts"]] == answer.summary()["contacts"]


def test_time_per_place_and_transitions():
    archive = archive_of([("a", 0, 10, 0), ("a", 10, 15, 1), ("a", 20, 22, 0), ("b", 22, 30, 1)])
    assert [tuple(row.values()) for row in archive.table("places").to_pylist()] == [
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
        ({"start": "0001-01-01T00:00+05:00"}, "unlikely year"),
        ({"start": at(5), "end": at(1)}, "start before it ends"),
        ({"start": at(0), "end": at(4000 * DAY)}, "at most 3660 days"),
        ({"linger": -1}, "linger"),
        ({"linger": float("nan")}, "linger"),
        ({"linger": 1e30}, "linger"),
        ({"lingr": 5}, "lingr"),
        ({"room": "room-1"}, "either a case or a room"),
        ({"onset": at(0)}, "needs a rule"),
        ({"rule": "measels"}, "Did you mean 'measles'"),
    ],
)
def test_a_doubtful_question_is_refused(question, message):
    with pytest.raises(QueryError, match=message):
        archive_of([("a", 0, 1, 0)]).contacts("a", **question)


def test_a_name_is_found_however_it_is_typed_and_never_guessed():
    archive = archive_of([("Jos\u00e9 Ruiz", 0, 1, 0)], [("JOS\u00c9  RUIZ", 1, 2, "room-1")])
    assert archive.contacts("jose\u0301 ruiz").summary()["coverage"]["known_seconds"] == 2
    with pytest.raises(UnknownPersonError, match="Did you mean 'Jos\u00e9 Ruiz'"):
        archive.contacts("Jose Ruiz")
    with pytest.raises(NotFoundError, match="no room called"):
        archive.contacts(room="attic", start=at(0), end=at(1))
