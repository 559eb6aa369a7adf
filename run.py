"""The same as `informed-np experiment`."""

import sys

from informed_np.cli.main import run

if __name__ == "__main__":
    run(["experiment", *sys.argv[1:]])
