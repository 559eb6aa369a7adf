"""Joining a run that spans several hosts."""

import os
from collections.abc import Mapping

import jax


def join_hosts(coordinator: str, hosts: int, host: int) -> None:
    """`coordinator` is host 0's address and port, or `auto`.

    With `auto`, JAX reads all three from the cluster: Slurm, Open MPI or a TPU pod. Host 0 listens on all its
    addresses, since behind NAT the one that the others use is not its own.
    """
    if coordinator == "auto":
        jax.distributed.initialize(local_device_ids=[] if takes_every_gpu(os.environ) else None)
    else:
        jax.distributed.initialize(coordinator, hosts, host, cluster_detection_method="deactivate")


def takes_every_gpu(environment: Mapping[str, str]) -> bool:
    """Whether a process of a cluster has its GPUs to itself. JAX would give it only the one of its rank on the node."""
    if "JAX_LOCAL_DEVICE_IDS" in environment:
        return False
    if "," not in environment.get("CUDA_VISIBLE_DEVICES", ","):
        return True
    if "OMPI_COMM_WORLD_LOCAL_SIZE" in environment:
        return environment["OMPI_COMM_WORLD_LOCAL_SIZE"] == "1"
    return environment.get("SLURM_NTASKS", "") == environment.get("SLURM_STEP_NUM_NODES")
