import json
import socket

import numpy as np
import pytest


def result(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return json.loads(output.splitlines()[-1])


def two_hosts(python, folder, stop_at):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    hosts = [python("tests/sharded_run.py", folder, stop_at, address, host) for host in (0, 1)]
    try:
        return [result(host) for host in hosts]
    finally:
        for host in hosts:
            host.kill()


@pytest.fixture(scope="module")
def one_device(python, tmp_path_factory):
    return result(python("tests/sharded_run.py", tmp_path_factory.mktemp("one"), 0))


@pytest.mark.release
def test_a_checkpoint_moves_from_one_device_to_two_hosts_to_four_devices(python, tmp_path, one_device):
    assert result(python("tests/sharded_run.py", tmp_path, 10))["saved"] == [10]
    assert [host["saved"] for host in two_hosts(python, tmp_path, 20)] == [[20], [20]]
    four = result(python("tests/sharded_run.py", tmp_path, 0, JAX_NUM_CPU_DEVICES="4"))
    assert (four["saved"], four["devices"], four["tasks_a_device"]) == ([30], 4, 2)
    np.testing.assert_allclose(four["nll"], one_device["nll"], atol=1e-3)


@pytest.mark.slow
def test_two_hosts_give_the_one_device_result(python, tmp_path, one_device):
    for host in two_hosts(python, tmp_path, 0):
        assert (host["hosts"], host["tasks_a_device"]) == (2, 4)
        np.testing.assert_allclose(host["nll"], one_device["nll"], atol=1e-3)
