"""How many actors a cluster gets, and what each computes on."""

from typing import Any, NamedTuple

import ray
from ray._private import state

from rayflow.errors import ClusterError

CORES_PER_DESCRIBER = 4  # on one machine; memory would otherwise grow by a model for each core
CORES_PER_COMPARER = 32
CORES_PER_GPU_COMPARER, MOST_GPU_COMPARERS = 4, 4  # cores that only decode feed a comparer faster
COMPARER_GPU_SHARE = 0.25  # a describer takes the rest of the card
DECODERS_GPU_SHARE, DECODERS_PER_GPU = 0.2, 32  # with `full_gpu`. A describer keeps over half, so no two share.
MOST_CORES, MOST_GPUS = 4096, 256  # stand in for an autoscaler that has no limit

# Describers that reserved real cores could come to hold them all, as when they restart after a node is lost, and the
# job would hang for want of a decoder. So on a cluster they reserve memory, which bounds how many a node gets, and a
# trace of CPU, which keeps them off a head that offers none. Decoders leave room for that trace.
DESCRIBER_ON_CLUSTER = {"num_cpus": 0.001, "memory": 1.2e9}
DECODER_CPUS = 0.9


class Pool(NamedTuple):
    least: int
    first: int
    most: int
    resources: dict[str, Any]  # for each actor
    threads: int = 1


class Layout(NamedTuple):
    describers: Pool
    comparers: Pool
    gpus: int
    one_machine: bool
    decoder_gpus: float  # for each task


def lay_out(gpus: int | None, *, full_gpu: bool = False) -> Layout:
    """Fit the job to what the cluster can grow to. `gpus` overrides how many of those it will have."""
    now, grown = ray.cluster_resources(), state.state.get_max_resources_from_cluster_config() or {}
    one_machine = not grown and sum(node["Alive"] for node in ray.nodes()) == 1
    cores, cards = max(1, int(now.get("CPU", 0))), int(now.get("GPU", 0))
    most_cores = min(max(cores, grown.get("CPU", 0)), MOST_CORES)
    gpus = min(max(cards, grown.get("GPU", 0)), MOST_GPUS) if gpus is None else gpus
    if one_machine and gpus > cards:
        raise ClusterError(f"The job would wait for ever for GPUs: it asks for {gpus}, and this machine has {cards}.")
    if full_gpu and not gpus:
        raise ClusterError("--full-gpu needs a GPU, and the job has none.")

    decoders = DECODERS_GPU_SHARE * full_gpu
    count = max(1, most_cores // CORES_PER_COMPARER)
    comparers = Pool(count, count, count, {"num_cpus": 0})
    if gpus:  # an actor that waits for a GPU is what makes the autoscaler bring one
        share = 1 - COMPARER_GPU_SHARE - decoders
        describers = Pool(1, min(max(1, cards), gpus), gpus, {"num_cpus": 0, "num_gpus": share})
        count = min(max(1, cores // CORES_PER_GPU_COMPARER), MOST_GPU_COMPARERS)
        comparers = Pool(count, count, count, {"num_cpus": 0, "num_gpus": COMPARER_GPU_SHARE / MOST_GPU_COMPARERS})
    elif one_machine:
        count = min(cores, max(2, cores // CORES_PER_DESCRIBER))
        describers = Pool(count, count, count, {"num_cpus": 0}, threads=cores // count)
    else:
        describers = Pool(1, cores, most_cores, DESCRIBER_ON_CLUSTER)
    return Layout(describers, comparers, gpus, one_machine, round(decoders / DECODERS_PER_GPU, 4))


def claim_device(threads: int) -> str:
    """Set torch up in an actor, and name the device that it should use."""
    import torch

    torch.set_num_threads(threads)
    return "cuda" if ray.get_gpu_ids() and torch.cuda.is_available() else "cpu"
