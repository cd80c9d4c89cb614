"""The worker for Python builds. opdiff_worker/server.py has its arguments."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("opdiff's Python worker needs Python 3.9 or later")
# The folder of this file may be read-only, and a user's environment must stay as it is.
sys.dont_write_bytecode = True

from opdiff_worker.server import main

if __name__ == "__main__":
    main()
