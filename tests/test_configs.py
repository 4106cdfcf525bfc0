"""cluster.yaml and serve.yaml against Ray's own schemas. Nothing here starts a cluster or talks to AWS."""

from pathlib import Path

import yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.serve.schema import ServeDeploySchema

ROOT = Path(__file__).parents[1]


def load(name):
    return yaml.safe_load((ROOT / name).read_text())


def test_the_cluster_is_valid_closed_to_the_world_and_scales_from_zero():
    config = prepare_config(load("cluster.yaml"))
    validate_config(config)
    for node in config["available_node_types"].values():
        [interface] = node["node_config"]["NetworkInterfaces"]
        assert interface["Groups"]
        assert interface["AssociatePublicIpAddress"] is False
        assert node.get("min_workers", 0) == 0
    commands = " ".join(command for key in config if key.endswith("_commands") for command in config[key])
    assert "0.0.0.0" not in commands
    assert "RAY_AUTH_MODE=token" in commands
    assert commands.count("pip install") == commands.count("--constraint") > 0
    assert all((ROOT / source).exists() for source in config["file_mounts"].values() if "auth_token" not in source)


def test_the_service_is_valid_on_loopback_and_autoscales():
    config = ServeDeploySchema.model_validate(load("serve.yaml"))
    assert config.http_options.host == "127.0.0.1"
    [deployment] = config.applications[0].deployments
    assert deployment.autoscaling_config["max_replicas"] > deployment.autoscaling_config["min_replicas"] > 0
