"""The owner's leave to act on one web site, which a body asks for with the grant `acting on SITE`.

Such leave belongs to the site and not to a tool: it covers all of the body's tools there, and none
of them elsewhere.
"""

import re
from urllib.parse import unquote

SITE_GRANT = "acting on "

_ADDRESS = re.compile(r"(?:https?://)?(?:www\.)?([^/?#]+)(.*)", re.DOTALL)
# A dotted name counts as a host in a query or before a slash, but not as the file's name.
_INNER_ADDRESS = re.compile(r"[/\\]{2}|%[0-9a-f]{2}|\w\.[a-z]+[/:]|[?#].*\w\.[a-z]", re.I | re.S)


def grant_covering(link: str) -> str | None:
    """None if the link holds another address, to which the site might redirect."""
    found = _ADDRESS.fullmatch(link)
    if not found or _INNER_ADDRESS.search(unquote(found[2])):
        return None
    return SITE_GRANT + found[1]
