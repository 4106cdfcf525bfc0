from contextlib import closing
from typing import NamedTuple

import pytest
from kit import Command
from servers import S3

from rayflow.evaluation.staging import stage


class Reference(NamedTuple):
    folder: object
    url: str
    seconds: int
    visits: list


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with closing(S3(tmp_path_factory.mktemp("s3"))) as server:
        yield server


@pytest.fixture(scope="module")
def cli(model, s3, tmp_path_factory):
    return Command(tmp_path_factory.mktemp("cli"))


@pytest.fixture(scope="session")
def reference(model, s3, tmp_path_factory):
    """Footage on disk and in a bucket, and the visits that an undisturbed run on one machine finds in it."""
    folder = tmp_path_factory.mktemp("reference")
    stage(folder / "footage", people=[f"José {n}" for n in range(12)], seconds=60, seed=5)
    cli = Command(folder)
    cli("submit", folder / "footage", "--store", folder / "store", "--address", "local")
    return Reference(
        folder / "footage", s3.upload(folder / "footage", "footage"), 720, cli.rows("visits", folder / "store")
    )
