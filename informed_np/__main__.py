"""`python -m informed_np`."""

import sys

from informed_np.cli.main import main

sys.exit(main())
