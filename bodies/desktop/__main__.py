"""The desktop body as `vagus up` starts it."""

import sys

from bodies.desktop import build
from vagus import VagusError
from vagus.host import LASTING_ERROR, exit_with_supervisor
from vagus.sdk import load_settings

try:
    body = build(load_settings())
except VagusError as error:
    print(error, file=sys.stderr)
    raise SystemExit(LASTING_ERROR) from None
# Only now: this clears the variable that tells the body not to remember its token.
exit_with_supervisor()
body.run()
