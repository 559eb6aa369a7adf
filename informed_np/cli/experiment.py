"""`informed-np experiment`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from informed_np.core.errors import InputError, check_range
from informed_np.experiments.settings import Experiment

_DEFAULTS = Experiment()
_Hosts = Parameter(group="Several hosts")


def experiment(
    *,
    settings: Annotated[Experiment, Parameter(name="*")] = _DEFAULTS,
    coordinator: Annotated[str | None, _Hosts] = None,
    hosts: Annotated[int, _Hosts] = 1,
    host: Annotated[int, _Hosts] = 0,
) -> None:
    """Train the models on a benchmark, score them beside baselines, and write a report.

    Args:
        coordinator: Host 0's ADDRESS:PORT, or auto on Slurm, Open MPI and TPU pods.
        hosts: How many hosts run this same command.
        host: This host's number, from 0.
    """
    settings.check()
    _check_hosts(coordinator, hosts, host)

    from informed_np.cli import runtime
    from informed_np.cli.hosts import join_hosts
    from informed_np.core.system import devices

    if coordinator is not None:
        join_hosts(coordinator, hosts, host)
    runtime.use_compilation_cache()
    if settings.budget == "smoke":
        runtime.prefer_quick_compilation()

    from informed_np.experiments.runner import run_experiment

    try:
        run = run_experiment(settings)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume from the last checkpoint.", file=sys.stderr)
        raise
    if devices.is_lead_host():
        print(run.headline.to_string(index=False), end="\n\n")
        print(f"Report: {run.report}")


def _check_hosts(coordinator: str | None, hosts: int, host: int) -> None:
    check_range("--hosts", hosts, 1)
    check_range("--host", host, 0, hosts - 1)
    if coordinator is None and hosts > 1:
        raise InputError("--hosts needs --coordinator=ADDRESS:PORT.")
    if coordinator not in (None, "auto") and not str(coordinator).rpartition(":")[2].isdigit():
        raise InputError(f"--coordinator must be ADDRESS:PORT or auto, not {coordinator!r}.")
