import json
import socket

import numpy as np
import pytest

pytestmark = pytest.mark.slow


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
    hosts = [start(python, runs, address, host) for host in (0, 1)]
    try:
        return [results(host) for host in hosts]
    finally:
        for host in hosts:
            host.kill()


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
