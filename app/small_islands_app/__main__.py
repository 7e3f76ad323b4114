"""`python -m small_islands_app` is the `small-islands` command."""

import sys

from small_islands_app.cli import main

if __name__ == "__main__":
    sys.exit(main())
