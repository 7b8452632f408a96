"""The desktop body as `vagus up` starts it."""

from bodies.desktop import build
from vagus import VagusError
from vagus.settings import load_settings
from vagus.supervised import exit_with_supervisor

try:
    body = build(load_settings())
except VagusError as error:
    raise SystemExit(str(error)) from None
# Only now: this clears the variable that tells the body not to remember its token.
exit_with_supervisor()
body.run()
