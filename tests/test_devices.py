import json
import socket

import numpy as np
import pytest

from informed_np.cli.hosts import takes_every_gpu


def start(python, runs, *cluster, **environment):
    return python("tests/sharded_run.py", json.dumps(runs, default=str), *cluster, **environment)


def results(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return json.loads(output.splitlines()[-1])


def two_hosts(python, runs):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    # With its own partition, each process has devices of another machine. A test listens on loopback alone.
    hosts = [
        start(python, runs, address, host, JAX_PARTITION_INDEX=str(host), JAX_COORDINATOR_BIND_ADDRESS=address)
        for host in (0, 1)
    ]
    try:
        return [results(host) for host in hosts]
    finally:
        for host in hosts:
            host.kill()


@pytest.mark.parametrize(
    ("environment", "takes_all"),
    [
        ({"SLURM_NTASKS": "2", "SLURM_STEP_NUM_NODES": "2", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}, True),
        ({"SLURM_NTASKS": "8", "SLURM_STEP_NUM_NODES": "2", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}, False),
        ({"SLURM_NTASKS": "8", "SLURM_STEP_NUM_NODES": "2", "CUDA_VISIBLE_DEVICES": "0"}, True),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "1"}, True),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "4", "SLURM_NTASKS": "2", "SLURM_STEP_NUM_NODES": "2"}, False),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "1", "JAX_LOCAL_DEVICE_IDS": "2"}, False),
        ({}, False),
    ],
)
def test_a_process_takes_every_gpu_that_no_other_would(environment, takes_all):
    assert takes_every_gpu(environment) == takes_all


@pytest.mark.slow
def test_two_hosts_give_the_one_device_result_and_a_checkpoint_moves_between_them_and_four_devices(python, tmp_path):
    moving = tmp_path / "moving"
    one_device, first_third = results(start(python, [(tmp_path / "one", 0), (moving, 10)]))
    assert first_third["saved"] == [10]

    for whole, second_third in two_hosts(python, [(tmp_path / "two", 0), (moving, 20)]):
        assert (whole["hosts"], whole["tasks_a_device"], second_third["saved"]) == (2, 4, [20])
        np.testing.assert_allclose(whole["nll"], one_device["nll"], atol=1e-3)

    (last_third,) = results(start(python, [(moving, 0)], JAX_NUM_CPU_DEVICES="4"))
    assert (last_third["saved"], last_third["devices"], last_third["tasks_a_device"]) == ([30], 4, 2)
    np.testing.assert_allclose(last_third["nll"], one_device["nll"], atol=1e-3)
