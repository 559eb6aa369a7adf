"""The same as `informed-np experiment`."""

import sys

from informed_np.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["experiment", *sys.argv[1:]]))
