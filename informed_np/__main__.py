"""`python -m informed_np`."""

from informed_np.cli.main import run

run()
