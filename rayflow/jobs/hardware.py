"""How many tasks and actors a cluster gets, and what each computes on."""

from typing import NamedTuple

import ray
from ray._private import state

CORES_PER_DESCRIBER = 4  # on one machine; memory would otherwise grow by a model for each core
CORES_PER_COMPARER = 64
DESCRIBER_GPU_SHARE = 0.75  # a comparer takes the rest of the card
MOST_CORES, MOST_GPUS = 4096, 256  # stand in for an autoscaler that has no limit


class Layout(NamedTuple):
    decoder_cpus: float
    describers: tuple[int, int, int]  # least, at first, and most
    describer_cpus: float
    describer_gpus: float
    describer_threads: int
    comparers: int
    comparer_gpus: float
    most_gpus: int
    one_machine: bool


def lay_out(gpus: int | None) -> Layout:
    """Fit the job to what the cluster can grow to. `gpus` overrides how many of those it will have."""
    now, grown = ray.cluster_resources(), state.state.get_max_resources_from_cluster_config() or {}
    cores = max(1, int(now.get("CPU", 0)))
    most_cores = min(max(cores, grown.get("CPU", 0)), MOST_CORES)
    if gpus is None:
        gpus = min(max(int(now.get("GPU", 0)), grown.get("GPU", 0)), MOST_GPUS)
    comparers = max(1, most_cores // CORES_PER_COMPARER)
    alone = not grown and sum(node["Alive"] for node in ray.nodes()) == 1
    if gpus:  # an actor that waits for a GPU is what makes the autoscaler bring one
        sizes = 1, min(max(1, int(now.get("GPU", 0))), gpus), gpus
        return Layout(1, sizes, 0, DESCRIBER_GPU_SHARE, 1, min(comparers, gpus), 1 - DESCRIBER_GPU_SHARE, gpus, alone)
    if not alone:
        # Each core runs a decoder and a describer, whichever has work. The pool follows the nodes up and down.
        return Layout(0.5, (1, cores, most_cores), 0.5, 0, 1, comparers, 0, 0, alone)
    # Describers that reserved the cores would starve the decoders, and the job would hang.
    size = min(cores, max(2, cores // CORES_PER_DESCRIBER))
    return Layout(1, (size, size, size), 0, 0, cores // size, comparers, 0, 0, alone)


def claim_device(threads: int) -> str:
    """Set torch up in an actor, and name the device that it should use."""
    import torch

    torch.set_num_threads(threads)
    return "cuda" if ray.get_gpu_ids() and torch.cuda.is_available() else "cpu"
