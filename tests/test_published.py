"""Ego-Topo's and the thesis's rules, on similarities that are known, and then with a network that is really trained."""

import numpy as np
import pytest

import rayflow
from rayflow.evaluation.staging import stage
from rayflow.jobs.train import RESNET
from rayflow.published.nodes import DiverseNode, EvenNode
from rayflow.published.topology import Topology
from rayflow.store.tables import EMBEDDING_LENGTH, NODES
from rayflow.vision.weights import download


def frames(*values):
    return np.repeat(np.array(values, np.float16)[:, None], EMBEDDING_LENGTH, axis=1)


def closeness(ones, others):
    return (1 - np.abs(ones[:, :1].astype(float) - others[:, 0])).clip(0)


def followed(topology, *runs):
    video = frames(*[value for value, count in runs for _ in range(count)])
    return [(visit.node, visit.first, visit.last) for visit in topology.follow(video)]


def node(kind, *visits):
    made = kind(closeness)
    for visit in visits:
        made.add(frames(*visit))
    return made


def test_egotopo_takes_the_mean_over_the_middle_frames_of_twenty_even_visits():
    assert node(EvenNode, [5, 5, *[0] * 4, *[0.5] * 4, 5, 5]).score(frames(0)) == pytest.approx([0.75])
    assert node(EvenNode, *[[0 if n % 2 == 0 else 5] for n in range(39)]).score(frames(0)) == pytest.approx([1])


@pytest.mark.parametrize(("visit", "score"), [([0.125, 0.375, 0.375], 0.875), ([0.125, 0.375, 0.5], 0.625)])
def test_the_thesis_takes_the_maximum_only_if_no_frame_is_far_off(visit, score):
    assert node(DiverseNode, visit).score(frames(0)) == pytest.approx([score])


def test_the_thesis_keeps_to_its_twenty_most_diverse_visits():
    odd_and_many_alike = node(DiverseNode, *[[0.25]] * 30, *[[0]] * 11)
    assert odd_and_many_alike.sums == pytest.approx([29 + 11 * 0.75] * 30 + [10 + 30 * 0.75] * 11)
    assert odd_and_many_alike.score(frames(-0.5)) == pytest.approx([0.5])


def test_a_new_node_takes_six_unmatched_samples_and_doubt_is_absorbed():
    topology = Topology(DiverseNode, closeness, NODES.empty_table())
    assert followed(topology, (0, 5)) == []
    visits = followed(topology, (0, 100), (0.5, 30), (0, 20), (3, 5), (0, 20), (5, 20), (0, 20))
    assert visits == [(0, 0, 174), (1, 175, 194), (0, 195, 214)]


def test_a_sample_that_fits_two_nodes_alike_is_skipped():
    topology = Topology(DiverseNode, closeness, NODES.empty_table())
    for value in (0, 5):
        followed(topology, (value, 20))
    topology.nodes[1].visits[0] = frames(0.0625)
    assert followed(topology, (0, 20)) == []


@pytest.mark.parametrize("kind", [EvenNode, DiverseNode])
def test_a_saved_graph_goes_on_as_if_it_had_never_stopped(kind):
    rng, whole, saved = np.random.default_rng(0), Topology(kind, closeness, NODES.empty_table()), NODES.empty_table()
    for _ in range(4):
        video = [(2 * rng.integers(3) + rng.integers(3) / 8, 12) for _ in range(30)]
        continued = Topology(kind, closeness, saved)
        assert followed(continued, *video) == followed(whole, *video) != []
        saved = continued.table()
    assert len(whole.nodes) == 3


def test_both_methods_run_on_a_network_that_is_trained_on_the_footage(cli, tmp_path):
    download(RESNET)
    stage(filmed := tmp_path / "filmed", people=["ana", "ben"], seconds=80, seed=11)
    network, footage = tmp_path / "network", tmp_path / "footage"
    result = cli("train", filmed, "--output", network, "--steps", 1)
    assert float(result.stderr.partition("held-out clips: ")[2][:5]) > 0.75
    assert "has files in it" in cli("train", filmed, "--output", network, status=1).stderr

    footage.mkdir()
    for person in ("ana", "ben"):
        (footage / person).symlink_to(filmed / person)
        cli("run", footage, "--store", tmp_path / "thesis", "--method", "thesis", "--model", network)
    cli("run", footage, "--store", tmp_path / "egotopo", "--method", "egotopo", "--model", network)
    for method in ("thesis", "egotopo"):
        visits = cli.rows("visits", tmp_path / method)
        ana, ben = ({row["room"] for row in visits if row["person"] == person} for person in ("ana", "ben"))
        assert ana & ben
        assert cli.rows("graph", tmp_path / method)
        assert any(float(row["offset"]) % 1 for row in visits)
    assert "built with --method thesis" in cli("run", footage, "--store", tmp_path / "thesis", status=1).stderr


def test_a_published_method_without_a_network_says_how_to_get_one(tmp_path):
    with pytest.raises(rayflow.ModelError, match="rayflow train"):
        rayflow.run(tmp_path, tmp_path / "store", method="egotopo")
