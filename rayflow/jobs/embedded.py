"""Start a Ray on this machine that talks to nothing but loopback."""

import logging
import os
import secrets
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

OBJECT_STORE_BYTES_PER_CORE = 96 << 20  # Ray's default, a third of all memory, lets decoded pictures pile up
WORKER_ENVIRONMENT = {
    # Otherwise glibc hands each frame's buffers back to the system, and faulting them in again costs a sixth more.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "RAY_BACKEND_LOG_LEVEL": "fatal",  # Ray Data trips an "error" about its own actors on every run
}
CLOUD_FOLDERS = (".aws", ".azure", ".config")  # where workers look for buckets' credentials


@contextmanager
def connected_ray() -> Iterator[None]:
    """The Ray that the caller has joined, the one whose job this is, or else a private one."""
    if ray.is_initialized():
        yield
    elif "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        with _quiet():
            ray.init(address="auto", log_to_driver=False, logging_level=logging.ERROR)
        yield
    else:
        with embedded_ray():
            yield


@contextmanager
def embedded_ray() -> Iterator[None]:
    """A private Ray, for the length of the block."""
    # Not under TMPDIR: Ray's socket paths must stay under about 100 characters.
    folder = TemporaryDirectory(prefix="rayflow-", dir=os.environ.get("RAY_TMPDIR", "/tmp"), ignore_cleanup_errors=True)
    with folder as home, patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        # Ray asks the cloud metadata addresses where it is, even with statistics off, unless HOME holds this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        for name in CLOUD_FOLDERS:
            Path(home, name).symlink_to(Path.home() / name)
        AuthenticationTokenLoader.instance().reset_cache()
        try:
            with patch.dict(os.environ, _environment(home)), _quiet():
                ray.init(
                    address="local",
                    include_dashboard=False,
                    object_store_memory=OBJECT_STORE_BYTES_PER_CORE * min(32, max(4, os.cpu_count() or 1)),
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    _temp_dir=home,
                )
            yield
        finally:
            ray.shutdown()
            AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _quiet() -> Iterator[None]:
    """Ray's C++ announces its log level on standard error. A failure to start still comes as an exception."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _environment(home: str) -> dict[str, str]:
    """What Ray's own processes inherit."""
    return {
        **WORKER_ENVIRONMENT,
        "HOME": home,
        "PYTHONUSERBASE": site.getuserbase(),  # packages that were installed under the real home
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, what keeps Ray off the LAN address on Linux
        "RAY_USAGE_STATS_ENABLED": "0",
        "HF_HUB_OFFLINE": "1",
        "no_proxy": ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1", "localhost"])),
    }
