"""Run the HTTP routes on Ray Serve."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import FastAPI
from huggingface_hub.constants import HF_HUB_CACHE
from ray import serve

from rayflow.errors import RayflowError
from rayflow.jobs.embedded import embedded_ray
from rayflow.serve.api import build_api
from rayflow.store.store import Store

HOST = "127.0.0.1"
REQUESTS_AT_ONCE = 32
# Serve would run the routes in a second thread, and hand each request back and forth.
REPLICA = {"num_cpus": 0, "runtime_env": {"env_vars": {"RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD": "0"}}}
QUIET = {"log_level": "ERROR", "enable_access_log": False}  # an access log would list every case's name


def application(arguments: dict[str, str]) -> serve.Application:
    """What serve.yaml deploys. `arguments["store"]` is the store's location."""
    store = Store.open(arguments["store"])

    def build() -> FastAPI:
        return build_api(store, arguments.get("models"))

    deployment = serve.deployment(
        name="rayflow",
        num_replicas=int(arguments.get("replicas", 1)),
        max_ongoing_requests=REQUESTS_AT_ONCE,
        ray_actor_options=REPLICA,
    )
    return deployment(serve.ingress(build)()).bind()


@contextmanager
def serving(store: str, port: int, replicas: int) -> Iterator[str]:
    """Serve for the length of the block, at the address that it is given."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:  # Serve would retry for a long time, and then give a traceback
        raise RayflowError(f"Can't listen on port {port}: {error.strerror}. Choose another with --port.") from error
    app = application({"store": store, "replicas": str(replicas), "models": HF_HUB_CACHE})
    with embedded_ray():
        serve.start(http_options={"host": HOST, "port": port}, logging_config=QUIET)
        serve.run(app, logging_config=QUIET)
        yield f"http://{HOST}:{port}"
