"""Ray's real autoscaler, with cluster.yaml's node types shrunk to processes on this machine."""

from contextlib import closing
from pathlib import Path

import yaml
from kit import wait_for
from servers import Ray

FAKE_HEAD = "fffffffffffffffffffffffffffffffffffffffffffffffffff00000"
FAKE_PROVIDER = {  # as "external", because under its own name it opens a file of defaults that Ray's wheel lacks
    "type": "external",
    "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
    "head_node_id": FAKE_HEAD,
    "gcs_address": "127.0.0.2:6379",
}


def shrunk(config):
    node_types = {
        name: {
            "resources": {kind: min(count, 1) for kind, count in node["resources"].items()},
            "min_workers": node.get("min_workers", 0),
            "max_workers": min(node.get("max_workers", 0), 1),
            "node_config": {},
        }
        for name, node in config["available_node_types"].items()
    }
    node_types["ray.head.default"] = node_types.pop(config["head_node_type"])
    switches = dict.fromkeys(["use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"], True)
    nothing = ["initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray"]
    return {
        "cluster_name": "fake",
        "max_workers": 2,
        "idle_timeout_minutes": 0.25,
        "provider": {**FAKE_PROVIDER, "launch_multiple": True, **switches},
        "auth": {},
        "available_node_types": node_types,
        "head_node_type": "ray.head.default",
        "file_mounts": {},
        "cluster_synced_files": [],
        **{f"{name}_commands": [] for name in nothing},
    }


def test_a_job_brings_cpu_and_gpu_nodes_up_from_zero_and_they_go_afterwards(cli, reference, tmp_path):
    config = shrunk(yaml.safe_load((Path(__file__).parents[2] / "cluster.yaml").read_text()))
    (tmp_path / "fake.yaml").write_text(yaml.safe_dump(config))
    environment = {
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": "1",
        "RAY_CLOUD_INSTANCE_ID": FAKE_HEAD,
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": FAKE_HEAD,
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
    }
    with closing(Ray(cli, f"--autoscaling-config={tmp_path / 'fake.yaml'}", **environment)) as ray:

        def workers():
            return {(node["CPU"], node.get("GPU", 0)) for node in ray.nodes() if "CPU" in node}

        assert workers() == set()
        name = cli("submit", reference.url, "--store", "s3://results/scaled", "--no-wait").stdout.strip()
        wait_for(lambda: workers() == {(1, 0), (1, 1)})
        assert "Files: 12 ok." in cli("job", "logs", name, "--follow").stdout
        wait_for(lambda: len(ray.nodes()) == 1, 240)
    assert cli.rows("visits", "s3://results/scaled") == reference.visits
