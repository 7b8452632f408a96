"""Checks that several bodies' tools share."""

import os
from pathlib import Path
from urllib.parse import unquote

from vagus.core.base import strings_in
from vagus.sdk.context import CallContext, NeedsApproval
from vagus.sdk.credentials import Credentials, is_private_key, start_of
from vagus.settings import usual_home

MAX_PATH_CHARACTERS = 4_096

_GRANT = "screen"
_LOGINS_IN_OUR_HOME = ("token", "bodies", "connections", "mcp")


def to_touch_credentials(arguments: object) -> NeedsApproval | None:
    """For a tool whose paths may be in any argument. A relative one is judged by its name, as only
    the tool knows where it starts."""
    credentials = Credentials()
    found = sorted(
        {text for text in strings_in(arguments) if _names_credentials(text, credentials)}
    )
    if not found:
        return None
    names = " and ".join(found)
    reason = f"It names {names}, where passwords or keys are kept."
    return NeedsApproval(reason, like=f"the credentials in {names}", secret=True)


def _names_credentials(text: str, credentials: Credentials) -> bool:
    if text.startswith("file://"):
        text = unquote(text.removeprefix("file://"))
    if not 0 < len(text) < MAX_PATH_CHARACTERS or not text.isprintable() or "://" in text:
        return False
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path's raises on an unknown user
    written = Path(os.path.normpath(path))
    if not path.is_absolute():
        return " " not in path.name and credentials.holds(written)
    end = Path(os.path.realpath(path))
    home = Path(os.path.realpath(usual_home()))
    if any(end.is_relative_to(home / name) for name in _LOGINS_IN_OUR_HOME):
        return True
    return credentials.holds(written) or credentials.holds(end) or is_private_key(start_of(end))


def to_see_the_screen(call: CallContext) -> NeedsApproval | None:
    if _GRANT in call.granted:
        return None
    return NeedsApproval(
        "It shows the model whatever is on the screen, and allowing it lets the model look again "
        "for the rest of this job.",
        like="looking at the screen",
        grants=(_GRANT,),
    )
