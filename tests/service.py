"""A running `rayflow serve`."""

import socket
from contextlib import contextmanager
from typing import NamedTuple

import httpx
from kit import family, living, wait_for

from rayflow.store import tokens
from rayflow.store.store import Store


class Service(NamedTuple):
    client: httpx.Client
    store: object
    process: object

    def token(self, role):
        return tokens.create(Store.open(self.store), role, tokens.Role(role))

    def as_role(self, role):
        return {"Authorization": f"Bearer {self.token(role)}"}

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def get(self, path, **query):
        return self.client.get(path, params=query or None).raise_for_status().json()

    def replicas(self):
        titles = living(family(self.process), lambda each: "".join(each.cmdline()[:1]))
        return [each for each, title in titles.items() if "ServeReplica" in title]


@contextmanager
def serving(cli, store, *options):
    token = cli("token", "create", "officer", "--role", "admin", "--store", store).stdout.strip()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = cli.start("serve", "--store", store, "--port", port, *options)
    try:
        assert any("Serving at" in line for line in process.stderr)
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60) as client:
            yield Service(client, store, process)
        children = family(process)
    finally:
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == 0
    wait_for(lambda: not living(children, str), 30)
