"""Other people's names for servers and tools, made to fit ours."""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import urlsplit

from vagus.sdk import GLANCE, digest

BODY_LETTERS = 24
TOOL_LETTERS = 38
# Windows has no files of these names.
_DEVICE = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")


def body_name(title: str, taken: Iterable[str]) -> str:
    """Names are also those of files, so two that differ only in letter case collide."""
    plain = re.sub(r"[^A-Za-z0-9]{2,}|[^\w-]", "-", _unaccented(title), flags=re.ASCII).strip("-_")
    if len(plain) > BODY_LETTERS and "/" in title.strip("/"):
        return body_name(title.strip("/").rpartition("/")[2], taken)
    plain = plain or f"mcp-{digest(title)[:6]}"
    used = {name.lower() for name in taken}
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (plain[: BODY_LETTERS - len(end)].rstrip("-_") + end for end in endings)
    return next(name for name in names if name.lower() not in used and not _DEVICE.fullmatch(name))


def title_for(url: str) -> str:
    """`linear` for https://mcp.linear.app/mcp."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        host = ""
    if not re.search(r"\.[a-z][\w-]*$", host):
        return "server"
    labels = host.split(".")[:-1]
    return next(
        (each for each in labels if each not in ("mcp", "api", "www", "server")), labels[-1]
    )


def tool_names(originals: Iterable[str]) -> dict[str, str]:
    """Each original, by our name for it. One that fits is kept, whatever the list's order."""
    plain = {
        original: re.sub(r"[^\w-]+", "_", _unaccented(original), flags=re.ASCII).lstrip("-_")
        for original in originals
    }
    names: dict[str, str] = {}
    for original in sorted(plain, key=lambda each: (plain[each] != each, each)):
        name, attempts = plain[original], itertools.count()
        while not name or len(name) > TOOL_LETTERS or name in names or name == GLANCE:
            start = plain[original][: TOOL_LETTERS - 7] or "tool"
            name = f"{start}_{digest(original, next(attempts))[:6]}"
        names[name] = original
    return names


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
