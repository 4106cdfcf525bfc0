"""A real S3 server and a real Ray cluster, on loopback."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import httpx
import psutil
from kit import wait_for
from pyarrow import fs

BIN = Path(sys.executable).parent
DASHBOARD = "http://127.0.0.1:8265"
# `ray start` takes workers only where every process looks for its LAN address. This lifts that check alone.
RAY = "from ray.scripts import scripts; scripts.ray_constants.ENABLE_RAY_CLUSTER = True; scripts.main()"
S3_PORT, S3_METRICS_PORT = 8333, 8334
S3_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "rayflow",
    "AWS_SECRET_ACCESS_KEY": "not-a-secret",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{S3_PORT}",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def require_sandbox():
    if [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] != ["lo"]:
        sys.exit("Run this under tests/cluster/sandbox.")


def kill_tree(process):
    """All at once and without warning, as when a machine is taken away."""
    with suppress(psutil.NoSuchProcess):
        for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


def metric(address, name, label, headers=None):
    """The sum of a Prometheus metric's series that have this label."""
    with suppress(httpx.TransportError):
        text = httpx.get(f"http://{address}/metrics", headers=headers, trust_env=False).text
        return sum(
            float(value) for labels, value in re.findall(rf"(?m)^{name}\{{(.*)\}} (\S+)", text) if label in labels
        )
    return 0


class S3:
    """SeaweedFS."""

    def __init__(self, folder):
        require_sandbox()
        os.environ.update(S3_ENVIRONMENT)
        self.folder = folder
        keys = {"accessKey": S3_ENVIRONMENT["AWS_ACCESS_KEY_ID"], "secretKey": S3_ENVIRONMENT["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "rayflow", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.fs = fs.S3FileSystem(endpoint_override=S3_ENVIRONMENT["AWS_ENDPOINT_URL"], allow_bucket_creation=True)
        self.storage = self._weed(
            "server", "-dir=.", "-ip=127.0.0.1", "-filer", "-volume.max=100", "-master.telemetry=false"
        )
        self.start()

    def start(self):
        options = f"-port={S3_PORT}", "-port.iceberg=0", f"-metricsPort={S3_METRICS_PORT}", "-config=s3.json"
        self.gateway = self._weed("s3", "-ip.bind=127.0.0.1", "-filer=127.0.0.1:8888", *options)
        wait_for(self._ready)

    def drop(self):
        kill_tree(self.gateway)

    def close(self):
        self.drop()
        kill_tree(self.storage)

    def upload(self, folder, bucket):
        self.fs.create_dir(bucket)
        fs.copy_files(str(folder), bucket, destination_filesystem=self.fs)
        return f"s3://{bucket}"

    def bytes_sent(self, bucket):
        return metric(f"127.0.0.1:{S3_METRICS_PORT}", "SeaweedFS_s3_bucket_traffic_sent_bytes_total", f'"{bucket}"')

    def _weed(self, *args):
        with (self.folder / f"{args[0]}.log").open("a") as log:
            return subprocess.Popen([os.environ.get("WEED", "weed"), *args], cwd=self.folder, stdout=log, stderr=log)

    def _ready(self):
        with suppress(OSError):
            self.fs.create_dir("results")
            with self.fs.open_output_stream("results/ready") as file:
                file.write(b"x" * 10_000)
            return True
        return False


class Ray:
    """A head with no CPUs to give, as in cluster.yaml. Only the head can see the model cache."""

    def __init__(self, cli, *head_options, **environment):
        require_sandbox()
        (cli.home / "ray_bootstrap_config.yaml").write_text("{}")
        cli.env |= {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        }
        self.env = {
            **cli.env,
            "RAY_metrics_report_interval_ms": "1000",
            "RAY_health_check_period_ms": "1000",
            **environment,
        }
        self.folder, self.workers, self.exporters = (
            Path(mkdtemp(prefix="ray", dir="/tmp")),
            [],
            [],
        )  # short, for sockets
        self.env["RAY_TMPDIR"] = str(self.folder)
        self.headers = {"Authorization": f"Bearer {self.env['RAY_AUTH_TOKEN']}"}
        self.head = self._start(self.env, "--head", "--num-cpus=0", "--dashboard-host=127.0.0.1", *head_options)
        wait_for(self.nodes)

    def add_worker(self):
        before = len(self.nodes())
        env = {**self.env, "HF_HUB_CACHE": str(self.folder / "nothing")}
        self.workers.append(worker := self._start(env, "--address=127.0.0.2:6379", "--num-cpus=1"))
        wait_for(lambda: len(self.nodes()) > before or worker.poll())
        assert worker.poll() is None, (self.folder / f"node-{len(self.exporters) - 1}.log").read_text()

    def nodes(self):
        """The resources of each live node."""
        with suppress(httpx.TransportError, KeyError, TypeError, ValueError):
            reply = httpx.get(f"{DASHBOARD}/api/v0/nodes", headers=self.headers, trust_env=False, timeout=30).json()
            return [node["resources_total"] for node in reply["data"]["result"]["result"] if node["state"] == "ALIVE"]
        return []

    def processes(self, text):
        found = []
        for node in (self.head, *self.workers):
            for process in psutil.Process(node.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if text in " ".join(process.cmdline()):
                        found.append(process)
        return found

    def metric(self, name, label=""):
        return sum(metric(address, f"ray_rayflow_{name}", label, self.headers) for address in self.exporters)

    def close(self):
        for node in (*self.workers, self.head):
            kill_tree(node)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self, env, *options):
        number = len(self.exporters)
        self.exporters.append(f"127.0.0.{2 + number}:{9100 + number}")
        ports = f"--metrics-export-port={9100 + number}", f"--dashboard-agent-listen-port={9200 + number}"
        workers = f"--min-worker-port={20000 + 1000 * number}", f"--max-worker-port={20999 + 1000 * number}"
        command = [
            sys.executable,
            "-c",
            RAY,
            "start",
            "--block",
            f"--node-ip-address=127.0.0.{2 + number}",
            "--object-store-memory=300000000",
            *ports,
            *workers,
            *options,
        ]
        with (self.folder / f"node-{number}.log").open("w") as log:
            return subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
