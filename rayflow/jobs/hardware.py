"""How many actors a cluster gets, and what each computes on."""

from typing import NamedTuple

import ray

CORES_PER_DESCRIBER = 4
CORES_PER_COMPARER = 16
DESCRIBER_GPU_SHARE = 0.75  # a comparer takes the rest of the card


class Pool(NamedTuple):
    """Actors reserve no CPU: those that hold every core starve the decoding tasks, and the job hangs."""

    size: int
    gpus: float  # for each actor
    threads: int


def describers() -> Pool:
    cores, gpus = _resources()
    if gpus:
        return Pool(gpus, DESCRIBER_GPU_SHARE, 1)
    size = min(cores, max(2, cores // CORES_PER_DESCRIBER))
    return Pool(size, 0, cores // size)


def comparers() -> Pool:
    cores, gpus = _resources()
    return Pool(gpus, 1 - DESCRIBER_GPU_SHARE, 1) if gpus else Pool(max(1, cores // CORES_PER_COMPARER), 0, 1)


def claim_device(threads: int) -> str:
    """Set torch up in an actor, and name the device that it should use."""
    import torch

    torch.set_num_threads(threads)
    return "cuda" if ray.get_gpu_ids() and torch.cuda.is_available() else "cpu"


def _resources() -> tuple[int, int]:
    resources = ray.cluster_resources()
    return max(1, int(resources.get("CPU", 1))), int(resources.get("GPU", 0))
