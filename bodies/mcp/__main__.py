"""The MCP servers as `vagus up` runs them. Given names, it only tries those, without a brain."""

import sys

from vagus.host import exit_with_supervisor

exit_with_supervisor()

from bodies.mcp.host import run_supervised  # noqa: E402 - slow to load

run_supervised(trying=sys.argv[1:])
