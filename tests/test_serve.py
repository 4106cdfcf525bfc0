"""The service, with real Ray Serve and two replicas."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import ip_address
from itertools import chain, product
from pathlib import Path
from threading import Event

import httpx
import pytest
from kit import family, living, wait_for
from service import serving

import rayflow
from rayflow.evaluation.staging import stage


@pytest.fixture(scope="module")
def service(cli, ward, tmp_path_factory):
    with serving(cli, shutil.copytree(ward.store, tmp_path_factory.mktemp("served") / "store")) as running:
        yield running


@pytest.mark.parametrize(
    ("route", "command", "more"),
    [
        ("contacts", ["contacts", "ana"], {"case": "ana", "linger": "0.5"}),
        ("contacts", ["contacts", "ana", "--by", "place"], {"case": "ana", "by": "place", "linger": "60"}),
        (
            "contacts/evidence",
            ["contacts", "ana", "--evidence", "ben"],
            {"case": "ana", "person": "ben", "linger": "1"},
        ),
        ("contacts/not-assessed", ["contacts", "ana", "--not-assessed"], {"case": "ana", "linger": "60"}),
        ("chains", ["chain", "ana"], {"case": "ana", "linger": "1"}),
        ("common", ["common", "ana", "ben"], {"case": ["ana", "ben"], "linger": "1"}),
    ],
)
def test_answers_are_those_of_the_command_line(cli, service, route, command, more):
    query = {"from": "2026-03-02T10:00:20+01:00", "to": "2026-03-02T09:02:00Z", **more}
    options = [word for key in ("from", "to", "linger") for word in (f"--{key}", query[key])]
    expected = json.loads(cli(*command, "--store", service.store, "--format", "json", *options).stdout)
    assert any(isinstance(value, list) and value for value in expected.values())
    assert service.get(f"/v1/{route}", **query) | {"page": None, "links": None} == expected | {
        "page": None,
        "links": None,
    }


def test_each_route_needs_its_role_and_only_health_and_static_files_need_none(service):
    headers = {"anyone": {"Authorization": ""}, **{role: service.as_role(role) for role in ("tracer", "curator")}}
    for path, methods in service.get("/openapi.json")["paths"].items():
        for method, operation in methods.items():
            below = list(headers)[: [*headers, "admin"].index(operation["tags"][0])]
            statuses = [service.client.request(method, path, headers=headers[role]).status_code for role in below]
            assert statuses == [401, 403, 403][: len(below)], path
    page = service.client.get("/docs", headers=headers["anyone"]).text
    files = [f"/{each}" for each in re.findall(r'(?:src|href)="(?!data:)(.*?)"', page)]
    statuses = [
        service.client.get(path, headers=headers["anyone"]).status_code
        for path in [*files, "/healthz", "/openapi.json", "/x"]
    ]
    assert statuses == [200, 200, 200, 200, 401, 401]


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer ../store.json", "Basic YTpi"])
def test_a_wrong_token_is_refused(service, header):
    assert service.client.get("/v1/map", headers={"Authorization": header}).status_code == 401


def test_tokens_start_and_stop_working_at_once_and_their_use_is_audited(cli, service):
    token = cli("token", "create", "locum", "--store", service.store).stdout.strip()
    headers = {"Authorization": f"Bearer {token}"}
    assert service.client.get("/v1/contacts?case=ben", headers=headers).status_code == 200
    assert not any(token in path.name + path.read_text() for path in service.store.glob("tokens/*"))
    cli("token", "revoke", "locum", "--store", service.store)
    assert service.client.get("/v1/map", headers=headers).status_code == 401
    event = next(each for each in service.get("/v1/audit", person="ben") if each["action"] == "contacts")
    assert event["by"].startswith("locum")


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("contacts?case=zoe", 404),
        ("contacts?case=ana&from=monday", 422),
        ("contacts?case=ana&lingr=5", 422),
        ("contacts?case=ana&linger=nan", 422),
        ("contacts?case=ana&from=&to=&linger=", 200),
        ("contacts?case=ana&from=1980-01-01T00:00Z&to=2030-01-01T00:00Z", 422),
        (f"contacts?case={'a' * 20_000}", 414),
        ("chains?case=ana&hops=7", 422),
        ("occupancy?from=2020-01-01T00:00Z&step=1", 422),
        ("answers/..", 404),
    ],
    ids=lambda value: str(value)[:40],
)
def test_questions_are_checked(service, query, status):
    assert service.client.get(f"/v1/{query}").status_code == status


def test_a_large_body_is_refused_however_it_is_sent(service):
    for content in (b" " * 300_000, iter([b" " * 100_000] * 3)):
        assert service.client.post("/v1/answers", content=content).status_code == 413


def test_an_imported_ward_comes_in_pages_that_fit_together(service):
    rows = "".join(f"p{n},2026-04-01T10:00Z,2026-04-01T11:00Z,Hall\n" for n in range(150))
    made = service.client.post("/v1/imports", content=f"person,start,end,room\n{rows}").raise_for_status().json()
    first = service.get("/v1/contacts", case="p0")
    second = service.get(first["links"]["next"])
    assert (len({each["person"] for each in first["contacts"] + second["contacts"]}), second["links"]["next"]) == (
        149,
        None,
    )
    assert service.get(first["links"]["evidence"] + "p9")["intervals"][0]["of_person"]["line"] == 11
    assert service.get(first["links"]["not_assessed"])["count"] == first["counts"]["not_assessed"]
    service.post(f"/v1/changes/{made['id']}/undo")
    assert service.client.get(first["links"]["next"]).status_code == 409


def test_every_connection_and_the_http_port_are_on_loopback(service):
    def near(address):
        ip = ip_address(address.ip)
        return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback

    sockets = list(chain(*living(family(service.process), lambda each: each.net_connections()).values()))
    assert {near(each.raddr) for each in sockets if each.raddr} == {True}
    assert {near(each.laddr) for each in sockets if each.laddr.port == service.client.base_url.port} == {True}


def test_a_port_in_use_is_explained(cli, service):
    assert "--port" in cli("serve", "--store", service.store, "--port", service.client.base_url.port, status=1).stderr


def test_a_late_card_is_picked_up_without_a_restart_and_shows_in_a_comparison(cli, service, tmp_path):
    saved = service.post("/v1/answers", case="ana")["id"]
    stage(tmp_path, people=["dev"], seconds=20, seed=11)  # the start of ana's shift, seen by someone else
    cli("run", tmp_path, "--store", service.store)
    [added] = service.get(f"/v1/answers/{saved}/comparison")["added"]
    assert (added["person"], added["now"]["direct_seconds"]) == ("dev", 20)
    assert service.get(f"/v1/answers/{saved}/reproduction")["same"]


def test_queries_go_on_during_a_merge_and_then_all_use_the_new_map(service):
    places = [each["place"] for each in service.get("/v1/map")["places"] if each["room"] == "room-1"]
    service.post("/v1/rooms/split", room="room-1", places=places[:1])  # which the merge draws on the map
    old, seen = service.get("/v1/contacts", case="ana")["version"], []
    with ThreadPoolExecutor() as threads:
        merging = threads.submit(service.post, "/v1/merges")
        while not merging.done():
            seen.append(service.get("/v1/contacts", case="ana")["version"])
        after = set(threads.map(lambda _: service.get("/v1/contacts", case="ana")["version"], range(20)))
    assert seen.count(old) > 5
    assert after == {merging.result()["version"]} != {old}


def test_killing_a_replica_under_load_loses_no_accepted_correction(service):
    accepted, stop = [], Event()

    def correct():
        while not stop.is_set():
            with suppress(httpx.HTTPError):
                accepted.append(service.post("/v1/rooms/linger", room="room-1", minutes=len(accepted))["id"])
                service.get("/v1/contacts", case="ana")

    with ThreadPoolExecutor() as threads:
        clients = [threads.submit(correct) for _ in range(4)]
        try:
            wait_for(lambda: len(accepted) > 15)
            (killed := service.replicas()[0]).kill()
            count = len(accepted)
            wait_for(lambda: len(accepted) > count + 15)
        finally:
            stop.set()
    assert [each.result() for each in clients] == [None] * 4
    assert set(accepted) <= {each["id"] for each in rayflow.Editor.open(service.store).history()}
    wait_for(lambda: len(set(service.replicas()) - {killed}) == 2)


def test_schemathesis_finds_no_server_error(service, tmp_path):
    """Last, because it erases and corrects at random. Half of its names are real, so that it gets past the 404s."""
    real = {"case": "ana", "person": "ben", "room": "room-1", "rule": "covid"}
    config = "".join(f'[dictionaries.{name}]\nvalues = ["{value}"]\n' for name, value in real.items())
    config += "[parameters]\n"
    for name, where in product(real, ("query", "body")):
        config += f'"{where}.{name}" = {{dictionary = "{name}", probability = 0.5}}\n'
    (tmp_path / "schemathesis.toml").write_text(config)
    options = "--checks not_a_server_error,response_schema_conformance,status_code_conformance"
    options += " --phases fuzzing --max-examples 20 --seed 1"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{service.client.base_url}/openapi.json",
        *options.split(),
    ]
    header = f"Authorization: {service.client.headers['Authorization']}"
    result = subprocess.run([*command, "--header", header], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
