"""Submitted jobs and the deployed service, on a head and two workers."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
import yaml
from kit import film, wait_for
from office import DESK, act, shot
from pyarrow import fs
from servers import BIN, DASHBOARD, Ray, kill_tree

import rayflow


@pytest.fixture(scope="module")
def ray(cli, reference):
    with closing(Ray(cli)) as cluster:
        cluster.add_worker()
        cluster.add_worker()
        yield cluster


@pytest.fixture(scope="module")
def undisturbed(cli, ray, reference):
    return cli("submit", reference.url, "--store", "s3://results/undisturbed")


def graphs(store):
    filesystem, root = fs.FileSystem.from_uri(str(store))
    files = filesystem.get_file_info(fs.FileSelector(f"{root}/graphs", allow_not_found=True))
    return {file.base_name: file.mtime_ns for file in files if file.extension == "parquet"}


def under_way(cli, reference, store):
    """Submit a job, and return once some recordings are finished and others are not."""
    name = cli("submit", reference.url, "--store", store, "--no-wait").stdout.strip()
    finished = wait_for(lambda: graphs(store))
    assert len(finished) < 9
    return name, finished


def ending(cli, name):
    cli("job", "logs", name, "--follow")
    return cli("job", "status", name).stdout.strip()


def assert_resumes(cli, reference, store):
    finished = graphs(store)
    assert 0 < len(finished) < 12
    log = cli("submit", reference.url, "--store", store).stderr
    assert f"Decoded 0:{12 - len(finished):02}:00 of new footage" in log
    assert finished.items() < graphs(store).items()
    assert cli.rows("visits", store) == reference.visits


def test_a_submitted_job_gives_the_visits_of_one_machine(cli, reference, undisturbed):
    name = undisturbed.stdout.strip()
    assert cli.rows("visits", "s3://results/undisturbed") == reference.visits
    assert "Files: 12 ok." in undisturbed.stderr
    assert "Files: 12 ok." in cli("job", "logs", name).stdout
    assert cli("job", "list").stdout == f"{name} succeeded\n"


def test_metrics_count_the_hours_and_each_stage(ray, reference, undisturbed):
    wait_for(lambda: ray.metric("footage_hours_total") == pytest.approx(reference.seconds / 3600), 20)
    for stage in ("decode", "describe", "graph", "link", "merge"):
        wait_for(lambda stage=stage: ray.metric("stage_seconds_total", f'"{stage}"') > 0, 20)


def test_only_code_is_shipped(ray, undisturbed):
    [driver_copy] = {
        path.parent for path in ray.folder.glob("ray/session_2*/runtime_resources/py_modules_files/*/rayflow")
    }
    assert {path.suffix for path in driver_copy.rglob("*") if path.is_file()} <= {".py", ".pyc", ".toml"}
    assert (driver_copy / "rayflow/serve/api.py").exists()


def test_odd_paths_stay_text_and_the_exit_status_comes_back(cli, ray, tmp_path):
    footage = tmp_path / "it's $(footage); x"
    film(footage / "ana" / "clip.mp4")
    (footage / "ana" / "empty.mp4").touch()
    result = cli("submit", footage, "--store", tmp_path / "a store", status=3)
    assert "need attention" in result.stderr
    assert len(cli.rows("recordings", tmp_path / "a store")) == 2
    wait_for(lambda: ray.metric("failures_total", '"failed"') == 1, 20)


def test_enrich_as_a_job_between_buckets_finds_the_touch(cli, ray, s3, detector, tmp_path):
    idle = shot(DESK)
    act(tmp_path / "ana/a.mp4", 0, (2, idle), (4, shot(DESK, hand=300)), (2, idle))
    act(tmp_path / "ben/b.mp4", 60, (2, idle), (4, shot(DESK, hand=260)), (2, idle))
    store = "s3://results/office"
    cli("submit", s3.upload(tmp_path, "office"), "--store", store)
    job = cli("enrich", "--store", store, "--objects", "keyboard,nurse's cup", "--address", DASHBOARD, timeout=400)
    assert "Watched 2 of the store's 2" in job.stderr
    assert cli("job", "status", job.stdout.strip()).stdout == "succeeded\n"
    [typed] = rayflow.Archive.open(store).touches("ana")["handlings"]
    assert (typed["person"], typed["thing"], typed["seconds_after"]) == ("ben", "keyboard", pytest.approx(56, abs=1))


@pytest.mark.parametrize("fault", ["node", "actors", "s3"])
def test_a_job_rides_out_a_fault(cli, ray, s3, reference, fault):
    store = f"s3://results/{fault}"
    name, finished = under_way(cli, reference, store)
    if fault == "node":
        kill_tree(ray.workers.pop(0))
    elif fault == "actors":
        for kind in ("Describer", "Comparer"):
            ray.processes(kind)[0].kill()
    else:
        s3.drop()
        time.sleep(20)
        assert cli("job", "status", name).stdout == "running\n"
        s3.start()
    assert ending(cli, name) == "succeeded"
    assert finished.items() < graphs(store).items()
    assert cli.rows("visits", store) == reference.visits
    if fault == "node":
        wait_for(lambda: len(ray.nodes()) == 2)
        ray.add_worker()


@pytest.mark.parametrize("state", ["failed", "stopped"])
def test_a_job_whose_driver_was_killed_or_stopped_resumes(cli, ray, reference, state):
    store = f"s3://results/{state}"
    name, _ = under_way(cli, reference, store)
    if state == "failed":
        for driver in ray.processes("-m rayflow run"):
            driver.kill()
    else:
        cli("job", "stop", name)
    assert ending(cli, name) == state
    assert_resumes(cli, reference, store)


def test_a_job_that_filled_the_disk_resumes(cli, ray, reference, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=500k", "tmpfs", tmp_path], check=True)
    log = cli("submit", reference.url, "--store", tmp_path / "store", status=1).stderr
    assert "No space left on device" in log
    subprocess.run(["mount", "-o", "remount,size=50m", tmp_path], check=True)
    assert_resumes(cli, reference, tmp_path / "store")
    subprocess.run(["umount", tmp_path], check=True)


def test_cluster_mistakes_are_explained(cli, ray, monkeypatch):
    assert "no bucket" in cli("submit", "s3://nowhere", "--store", "s3://results/x", status=1).stderr
    assert "does not exist" in cli("job", "status", "typo", status=1).stderr
    assert "No Ray cluster" in cli("job", "list", "--address", "http://127.0.0.1:9", status=1).stderr
    monkeypatch.setitem(cli.env, "RAY_AUTH_TOKEN", "wrong")
    assert "token" in cli("job", "list", status=1).stderr


def test_serve_yaml_deploys_and_adds_replicas_under_load(cli, ray, undisturbed, tmp_path):
    store = "s3://results/undisturbed"
    config = yaml.safe_load((Path(__file__).parents[2] / "serve.yaml").read_text())
    config["applications"][0]["args"]["store"] = store
    (tmp_path / "serve.yaml").write_text(yaml.safe_dump(config))
    subprocess.run([BIN / "serve", "deploy", tmp_path / "serve.yaml"], env=cli.env, check=True, timeout=60)
    headers = {"Authorization": f"Bearer {cli('token', 'create', 'officer', '--store', store).stdout.strip()}"}
    client = httpx.Client(base_url="http://127.0.0.1:8000", headers=headers, trust_env=False, timeout=60)

    def healthy():
        with suppress(httpx.TransportError):
            return client.get("/healthz").is_success

    def ask(_):
        return client.get("/v1/contacts", params={"case": "José 0"}).json()["contacts"]

    def scaled_up():
        assert list(threads.map(ask, range(200))) == [expected] * 200
        return len(ray.processes("ServeReplica")) > 1

    wait_for(healthy)
    expected = rayflow.Archive.open(store).contacts("José 0").summary()["contacts"]
    with closing(client), ThreadPoolExecutor(24) as threads:
        wait_for(scaled_up)
    wait_for(lambda: ray.metric("query_seconds_count", "/v1/contacts") >= 200, 20)
