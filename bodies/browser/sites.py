"""Which addresses are opened, what counts as one site, and the owner's leave to act on one."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from cachetools import LRUCache

from vagus import CallContext, NeedsApproval, VagusError
from vagus.sdk import SITE_GRANT, one_line

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)


def web_address(written: str) -> str:
    url = written.strip()
    url = url if _SCHEME.match(url) else f"https://{url}"
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise VagusError(
            f"Only http and https addresses are opened, and {one_line(written, 200)} is not one."
        )
    # A browser ends the host at a backslash, so the two could read it differently.
    if "@" in parts.netloc or "\\" in parts.netloc:
        raise VagusError("An address with a name or password in it is not opened. Use login.")
    return url


def site_of(url: str) -> str | None:
    """The host and port. None for a document that did not come from the web."""
    parts = urlsplit(url.removeprefix("blob:"))
    if parts.scheme not in ("http", "https"):
        return None
    return parts.netloc.rpartition("@")[2].lower().removeprefix("www.")


def _grant(site: str) -> str:
    """The brain knows leave for a site by these words."""
    return SITE_GRANT + site


class Consent:
    def __init__(self) -> None:
        self._asked: LRUCache[str, Sequence[str]] = LRUCache(1_000)

    def needed(self, call: CallContext, deed: str, *sites: str) -> NeedsApproval | None:
        """An approved call may act only where it asked to: its frame may have moved on since."""
        covered = self._asked.get(call.id, ()) if call.approved else ()
        wanted = [site for site in dict.fromkeys(sites) if _grant(site) not in call.granted]
        if all(site in covered for site in wanted):
            return None
        self._asked[call.id], names = wanted, " and ".join(wanted)
        return NeedsApproval(
            f"It acts on {names} as you, to {deed}. Allowing it lets the model click, type and "
            "upload there, and open its pages, for the rest of this job. That cannot be undone.",
            like=_grant(names),
            grants=tuple(map(_grant, wanted)),
        )
