import shutil
from typing import NamedTuple

import pytest
from hypothesis import settings
from kit import Command

from rayflow.evaluation.staging import stage
from rayflow.vision.weights import DEFAULT_MODEL, DETECTOR, DETECTOR_FILES, download

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


class Ward(NamedTuple):
    footage: object
    store: object
    truth: object
    result: object


@pytest.fixture(scope="session")
def model():
    return download(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def detector():
    return download(DETECTOR, DETECTOR_FILES)


@pytest.fixture(scope="session")
def cli(model, tmp_path_factory):
    return Command(tmp_path_factory.mktemp("cli"))


@pytest.fixture(autouse=True)
def only_loopback(request):
    """Whatever a test ran through the command line, none of its Python processes reached for another machine."""
    command = request.getfixturevalue("cli") if "cli" in request.fixturenames else None
    yield
    if command:
        assert [line for line in command.addresses() if line.startswith("far")] == []


@pytest.fixture(scope="session")
def ward(cli, tmp_path_factory):
    """Three people's shifts, filmed and run once for all tests. Leave it as it is."""
    folder = tmp_path_factory.mktemp("ward")
    truth = stage(folder / "footage", people=["ana", "ben", "chloe"], seconds=150, seed=11)
    result = cli("run", folder / "footage", "--store", folder / "store")
    return Ward(folder / "footage", folder / "store", truth, result)


@pytest.fixture
def ward_copy(ward, tmp_path):
    footage, store = (shutil.copytree(folder, tmp_path / folder.name) for folder in (ward.footage, ward.store))
    return ward._replace(footage=footage, store=store)
