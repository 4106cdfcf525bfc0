import json
import shutil
import socket
from ipaddress import ip_address
from typing import NamedTuple

import httpx
import pytest
from kit import family, wait_for

import rayflow
from rayflow.evaluation.staging import stage


class Service(NamedTuple):
    client: httpx.Client
    store: object
    process: object


@pytest.fixture(scope="module")
def service(cli, ward, tmp_path_factory):
    store = shutil.copytree(ward.store, tmp_path_factory.mktemp("served") / "store")
    token = cli("token", "create", "officer", "--role", "tracer", "--store", store).stdout.strip()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = cli.start("serve", "--store", store, "--port", port)
    try:
        assert any("Serving at" in line for line in process.stderr)
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=30) as client:
            yield Service(client, store, process)
        children = family(process)
    finally:
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == 0
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 30)


def test_answers_are_those_of_the_command_line(cli, service):
    query = {"from": "2026-03-02T10:00:20+01:00", "to": "2026-03-02T09:02:00Z", "linger": "0.5"}
    options = [word for key, value in query.items() for word in (f"--{key}", value)]
    expected = json.loads(cli("contacts", "ana", "--store", service.store, "--format", "json", *options).stdout)
    assert expected["contacts"]
    assert service.client.get("/v1/contacts", params={"case": "ana", **query}).json() == expected
    assert service.client.get("/v1/map").json() == rayflow.Archive.open(service.store).map()


@pytest.mark.parametrize("header", ["", "Bearer wrong", "Bearer ../store.json", "Basic YTpi"])
def test_only_the_health_check_answers_without_a_token(service, header):
    paths = "/healthz", "/v1/map", "/v1/contacts?case=ana", "/v1/contacts"
    assert [service.client.get(path, headers={"Authorization": header}).status_code for path in paths] == [
        200,
        401,
        401,
        401,
    ]


def test_tokens_start_and_stop_working_at_once_and_are_not_stored(cli, service):
    token = cli("token", "create", "locum", "--store", service.store).stdout.strip()
    headers = {"Authorization": f"Bearer {token}"}
    assert service.client.get("/v1/map", headers=headers).status_code == 200
    assert not any(token in path.name + path.read_text() for path in service.store.glob("tokens/*"))
    assert "locum" in cli("token", "list", "--store", service.store).stdout
    cli("token", "revoke", "locum", "--store", service.store)
    assert service.client.get("/v1/map", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("case=zoe", 404),
        ("case=ana&from=monday", 422),
        ("case=ana&lingr=5", 422),
        ("case=ana&linger=nan", 422),
        ("case=ana&from=&to=&linger=", 200),
    ],
)
def test_questions_are_checked(service, query, status):
    assert service.client.get(f"/v1/contacts?{query}").status_code == status


def test_every_connection_and_the_http_port_are_on_loopback(service):
    def near(address):
        ip = ip_address(address.ip)
        return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback

    sockets = [each for child in family(service.process) for each in child.net_connections()]
    assert {near(each.raddr) for each in sockets if each.raddr} == {True}
    assert {near(each.laddr) for each in sockets if each.laddr.port == service.client.base_url.port} == {True}


def test_a_port_in_use_is_explained(cli, service):
    assert "--port" in cli("serve", "--store", service.store, "--port", service.client.base_url.port, status=1).stderr


def test_new_recordings_are_picked_up_without_a_restart(cli, service, tmp_path):
    assert service.client.get("/v1/contacts?case=dev").status_code == 404
    stage(tmp_path, people=["dev"], seconds=20, seed=11)  # the start of ana's shift, seen by someone else
    cli("run", tmp_path, "--store", service.store)
    first = service.client.get("/v1/contacts?case=dev").json()["contacts"][0]
    assert (first["person"], first["direct_seconds"]) == ("ana", 20)
