"""The desktop body as `vagus up` starts it."""

import sys

from bodies.desktop import build
from vagus import VagusError
from vagus.host import LASTING_ERROR, exit_with_supervisor, serve_when_allowed
from vagus.sdk import load_settings, run_until_stopped

try:
    body = build(load_settings())
except VagusError as error:
    print(error, file=sys.stderr)
    raise SystemExit(LASTING_ERROR) from None
# Only now: this clears the variable that tells the body not to remember its token.
exit_with_supervisor()
run_until_stopped(serve_when_allowed(body.serve))
