"""The field test, whose kit and imagery are not part of the project. FIELD_KIT is the folder of its two scripts."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# Sensitivity and PPV: a little under docs/accuracy.md, since another CPU rounds otherwise and borders then move.
LEAST = {
    "rooms": (0.97, 0.99),
    "floors": (0.88, 0.95),
    "campus": (0.85, 0.93),
    "laps": (0.84, 0.95),
    "tower": (0.9, 0.9),
    ".": (0.95, 0.98),
}


def kit(script, *args):
    return subprocess.check_output([sys.executable, Path(os.environ["FIELD_KIT"], script), *args], text=True)


@pytest.fixture(scope="module")
def scenes(cli, tmp_path_factory):
    """All five as one archive, so that they are also tested for joining across buildings."""
    folder = tmp_path_factory.mktemp("field")
    kit("stage.py", "all", folder)
    cli("run", folder / "footage", "--store", folder / "store", timeout=900)
    cli("export", "visits", "--store", folder / "store", "--output", folder / "visits.csv")
    return folder


@pytest.mark.parametrize("scene", LEAST)
def test_the_map_is_as_right_as_it_has_been(scenes, scene):
    score = json.loads(kit("score.py", scenes / scene, scenes / "visits.csv"))
    print(scene, score)
    assert score["sensitivity"] >= LEAST[scene][0]
    assert score["ppv"] >= LEAST[scene][1]
