"""Chains, what cases have in common, occupancy and networks, against a count of every second."""

import io
from collections import Counter
from itertools import combinations
from unittest.mock import patch

import brute
import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import archive_of, at, stays_of, store_of

from rayflow import Archive, Editor, QueryError
from rayflow.contacts import chain, network

STAYS = stays_of(["A", "B", "C", "D"], "abcdefg", 24)
AT_ONCE = st.sampled_from([2, 5, 50_000])  # so that small records are walked through in several parts too


def since(moment):
    return round((moment - at(0)).total_seconds())


@given(
    STAYS,
    st.integers(1, 4),
    st.sampled_from([0, 6, 60]),
    st.sampled_from([0, 9]),
    st.sampled_from([0, 0, 3, 6]),
    st.sampled_from([None, 9]),
    AT_ONCE,
)
@settings(max_examples=250)
def test_chains_match_a_count_of_every_second(stays, hops, linger, latent, least, within, at_once):
    store, case = store_of(listed=stays), stays[0][0]
    rule = {"linger_minutes": linger / 60, "least_minutes": least / 60, "within_hours": within and within / 3600}
    Editor.open(store).set_rule("own", **rule, latent_hours=latent / 3600)
    with patch.object(chain, "STAYS_AT_ONCE", at_once):
        steps = Archive.open(store).chain(case, rule="own", hops=hops).table().to_pylist()
    firsts = {step["person"]: (step["hop"], since(step["exposed"])) for step in reversed(steps)}
    assert firsts == brute.chain(stays, case, hops, linger, latent, least, within or 1000)
    reached = {(step["hop"], step["person"]): since(step["exposed"]) for step in steps} | {(0, case): -latent}
    assert all(reached[step["hop"] - 1, step["source"]] + latent <= since(step["exposed"]) for step in steps)


def test_a_longer_chain_that_reaches_someone_sooner_is_followed():
    stays = [
        ("case", 0, 9, "A"),
        ("x", 0, 9, "A"),
        ("x", 20, 29, "B"),
        ("y", 20, 29, "B"),
        ("y", 40, 49, "C"),
        ("z", 40, 49, "C"),
    ]
    archive = archive_of(listed=[*stays, ("case", 100, 109, "D"), ("y", 100, 109, "D")])

    def steps(**question):
        return [
            (each["hop"], each["source"], each["person"])
            for each in archive.chain("case", linger=0, **question).summary()["steps"]
        ]

    assert steps() == [(1, "case", "x"), (1, "case", "y"), (2, "x", "y"), (3, "y", "z")]
    assert steps(hops=2) == steps(latent=0.01) == steps(until=at(40)) == [(1, "case", "x"), (1, "case", "y")]
    with pytest.raises(QueryError, match="hops"):
        steps(hops=7)


def test_cases_have_in_common_the_rooms_and_people_of_two_or_more():
    cases = [
        ("a", 100, 110, "CT"),
        ("a", 200, 210, "Bay 1"),
        ("b", 500, 520, "CT"),
        ("b", 600, 610, "Bay 2"),
        ("c", 0, 5, "Bay 3"),
    ]
    others = [("porter", 200, 205, "Bay 1"), ("porter", 560, 580, "Bay 2"), ("cook", 0, 5, "Bay 3")]
    found = archive_of(listed=cases + others).common(["a", "b", "c"], linger=1)
    assert found["rooms"] == [{"room": "CT", "cases": [{"case": "a", "seconds": 10}, {"case": "b", "seconds": 20}]}]
    [porter] = found["people"]
    assert [(each["case"], each["direct_seconds"], each["before_seconds"]) for each in porter["cases"]] == [
        ("a", 5, 5),
        ("b", 0, 10),
    ]


@given(STAYS, st.integers(0, 30))
@settings(max_examples=60)
def test_occupancy_matches_a_count_of_every_second(stays, start):
    archive, where, truth = archive_of(listed=stays), brute.whereabouts(stays), {}
    for room in "ABCD":
        for first, last in (start, start + 60), (start + 60, 100):
            inside = [{person for person in where if room in where[person][second]} for second in range(first, last)]
            if people := set().union(*inside):
                counts = list(map(len, inside))
                truth[room, first] = (len(people), max(counts), sum(counts), sum(n * (n - 1) // 2 for n in counts))
    rows = archive.occupancy(start=at(start), end=at(100), step=1).to_pylist()
    assert {(row["room"], since(row["start"])): tuple(row.values())[3:] for row in rows} == truth
    together = Counter()
    for (room, _), figures in truth.items():
        together[room] += figures[3]
    spots = archive.hot_spots(start=at(start), end=at(100))
    assert dict(zip(spots["room"].to_pylist(), spots["pair_seconds"].to_pylist(), strict=True)) == together
    assert spots["pair_seconds"].to_pylist() == sorted(together.values(), reverse=True)


@given(STAYS, st.integers(0, 30), AT_ONCE)
@settings(max_examples=60)
def test_networks_match_a_count_of_every_second(stays, start, at_once):
    archive, where, file = archive_of(listed=stays), brute.whereabouts(stays), io.BytesIO()
    met = [
        (second, *pair)
        for pair in combinations(sorted(where), 2)
        for second in range(start, 120)
        if where[pair[0]][second] & where[pair[1]][second]
    ]
    with patch.object(network, "STAYS_AT_ONCE", at_once):
        edges = archive.table("edges", start=at(start)).to_pylist()
        archive.export("sociopatterns", file, start=at(start))
    assert {(row["from"], row["to"]): row["direct_seconds"] for row in edges} == Counter(each[1:] for each in met)
    slots = sorted({(int(at(second // 20 * 20 + 20).timestamp()), i, j) for second, i, j in met})
    assert file.getvalue().decode() == "".join(f"{t}\t{i}\t{j}\n" for t, i, j in slots)


def test_a_line_list_has_everyone_in_its_edges_and_those_who_could_not_be_assessed():
    stays = [
        ("case", 0, 9, "A"),
        ("=x y", 0, 9, "A"),
        ("=x y", 20, 29, "B"),
        ("y\x1b", 0, 29, "B"),
        ("away", 50, 59, "A"),
        ("clear", 0, 99, "C"),
        ("gone", 0, 9, "C"),
    ]
    archive, question = archive_of(listed=stays), {"case": "case", "linger": 0, "hops": 2}
    people, edges = (archive.table(what, **question).to_pylist() for what in ("linelist", "edges"))
    assert [(row["id"], row["standing"], row["hop"], row["direct_seconds"]) for row in people] == [
        ("case", "case", 0, None),
        ("=x y", "contact", 1, 9),
        ("y\x1b", "onward_contact", 2, None),
        ("away", "not_assessed", None, None),
        ("gone", "not_assessed", None, None),
    ]
    assert [(row["from"], row["to"]) for row in edges] == [("case", "=x y"), ("=x y", "y\x1b")]

    def text(what, form="csv", **question):
        archive.export(what, file := io.BytesIO(), form, **question)
        return file.getvalue().decode()

    assert list(nx.parse_graphml(text("edges", "graphml", **question)).edges) == [("case", "=x y"), ("=x y", "y\ufffd")]
    assert all("'=x y," in text(what, **question) for what in ("linelist", "edges"))
    assert text("sociopatterns").split()[:3] == ["1772442020", "'=x%20y", "case"]
    with pytest.raises(QueryError, match="no use for: linger"):
        text("sociopatterns", linger=5)
