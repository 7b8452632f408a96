"""One connection, as `vagus up` runs it."""

import sys

from vagus.supervised import exit_with_supervisor

exit_with_supervisor()

from vagus.connections.supervised import run_supervised  # noqa: E402 - slow to load

sys.exit(run_supervised(sys.argv[1]))
