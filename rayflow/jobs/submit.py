"""Run the jobs on a cluster, through the Ray Jobs API."""

import logging
import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch
from uuid import uuid4

from rayflow.errors import ClusterError
from rayflow.folders.remote import checked_url
from rayflow.jobs.methods import MethodName, choose
from rayflow.jobs.report import SOME_LEFT_OUT

PREFIX = "rayflow-"
POLL_SECONDS = 1.0
HOOK = f"{__name__}.name_python"


class Job(NamedTuple):
    name: str
    state: str  # pending, running, succeeded, failed or stopped
    exit_status: int | None  # that of `rayflow run` or `enrich`, once the job has ended


class Cluster:
    """A Ray cluster, by the address of its dashboard."""

    def __init__(self, address: str) -> None:
        from ray.job_submission import JobSubmissionClient

        if not address.startswith(("http://", "https://")):  # Ray would start or join a cluster to resolve it
            raise ClusterError(
                f"The address must be the dashboard's URL, such as http://127.0.0.1:8265, not {address}."
            )
        self._address = address
        with self._explained(), patch.dict(os.environ):
            for variable in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):  # Ray lets these override its argument
                os.environ.pop(variable, None)
            self._client = JobSubmissionClient(address)

    def submit(
        self,
        footage: str,
        store: str,
        *,
        timezone: str | None = None,
        site: str | None = None,
        roster: str | None = None,
        method: str = MethodName.DEFAULT,
        model: str | None = None,
        survey: str | None = None,
        gpus: int | None = None,
        full_gpu: bool = False,
    ) -> str:
        """Start `run`, and return the job's name."""
        _, model = choose(method, model, surveyed=bool(survey))
        places = {"store": store, "survey": survey, "site": site, "roster": roster}
        options = _options(
            **{name: _place(each) for name, each in places.items() if each},
            method=method,
            model=_name_or_place(model),
            timezone=timezone or None,
            gpus=gpus,
        )
        return self._start("run", *options, *["--full-gpu"] * full_gpu, "--", _place(footage))

    def enrich(
        self,
        store: str,
        *,
        objects: Iterable[str] | None = None,
        detector: str | None = None,
        scenes: str | None = None,
        model: str | None = None,
        gpus: int | None = None,
    ) -> str:
        """Start `enrich`, and return the job's name."""
        options = _options(
            store=_place(store),
            objects=None if objects is None else ",".join(objects),
            detector=detector and _name_or_place(detector),
            scenes=scenes and _place(scenes),
            model=model and _name_or_place(model),
            gpus=gpus,
        )
        return self._start("enrich", *options)

    def _start(self, *arguments: str) -> str:
        """A job takes this rayflow's code along, and no footage or credentials."""
        from rayflow.jobs.embedded import WORKER_ENVIRONMENT

        command = f'exec "${{RAYFLOW_PYTHON:-python}}" -P -m rayflow {shlex.join(arguments)}'
        name = f"{PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid4().hex[:4]}"
        with TemporaryDirectory() as folder, self._explained():
            environment = {
                "py_modules": [str(_copy_of_code(Path(folder)))],
                "worker_process_setup_hook": HOOK,
                # Ray sets the first of these only later, for the job's workers. The job's shell needs it too.
                "env_vars": {"__RAY_WORKER_PROCESS_SETUP_HOOK_ENV_VAR": HOOK, **WORKER_ENVIRONMENT},
            }
            self._client.submit_job(entrypoint=command, submission_id=name, runtime_env=environment)
        return name

    def jobs(self) -> list[Job]:
        with self._explained():
            names = sorted(job.submission_id or "" for job in self._client.list_jobs())
        return [self.status(name) for name in names if name.startswith(PREFIX)]

    def status(self, name: str) -> Job:
        with self._explained():
            info = self._client.get_job_info(name)
        state, code = info.status.value.lower(), info.driver_exit_code
        if not info.status.is_terminal():
            return Job(name, state, None)
        if state == "failed" and code == SOME_LEFT_OUT:
            return Job(name, "succeeded", code)
        return Job(name, state, int(state != "succeeded"))

    def logs(self, name: str) -> str:
        with self._explained():
            return str(self._client.get_job_logs(name) or self._client.get_job_info(name).message or "")

    def follow(self, name: str) -> Iterator[str]:
        """The log, piece by piece, until the job ends."""
        shown = 0
        while self.status(name).exit_status is None:
            with self._explained():
                log = self._client.get_job_logs(name)
            yield log[shown:]
            shown = max(shown, len(log))
            time.sleep(POLL_SECONDS)
        yield self.logs(name)[shown:]

    def stop(self, name: str) -> Job:
        with self._explained():
            self._client.stop_job(name)
        while (job := self.status(name)).exit_status is None:
            time.sleep(POLL_SECONDS)
        return job

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from ray.exceptions import AuthenticationError

        logging.getLogger("ray.dashboard.modules.dashboard_sdk").setLevel(logging.ERROR)
        try:
            yield
        except AuthenticationError as error:
            advice = "Put the cluster's token in ~/.ray/auth_token or in RAY_AUTH_TOKEN."
            raise ClusterError(f"The cluster at {self._address} refused the request. {advice}") from error
        except OSError as error:
            advice = "`ray dashboard cluster.yaml` opens the way to one on AWS."
            raise ClusterError(f"No Ray cluster answers at {self._address}. {advice}") from error
        except RuntimeError as error:
            raise ClusterError(f"The cluster at {self._address} says: {error}") from error


def name_python() -> None:
    """Runs in Ray's own interpreter before the job's shell starts. That shell's `python` may be another."""
    os.environ["RAYFLOW_PYTHON"] = sys.executable


def _options(**values: object) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def _name_or_place(model: str) -> str:
    return _place(model) if Path(model).is_dir() or "://" in model else model


def _place(location: str) -> str:
    return checked_url(location) if "://" in location else str(Path(location).expanduser().absolute())


def _copy_of_code(folder: Path) -> Path:
    """The package's code and preset rules and nothing else, wherever the user's footage is."""
    for package in ("rayflow", "rayflow.serve"):
        source = Path(str(files(package)))
        for file in [*source.rglob("*.py"), *source.rglob("*.toml")]:
            target = folder.joinpath(*package.split("."), file.relative_to(source))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return folder / "rayflow"
