"""Finding key-shaped values in a text, by Kingfisher's rules and by where they stand."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vagus.core.key_shapes import Span, is_a_placeholder, shaped_like_keys
from vagus.core.masks import MASK, joined

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_loading = threading.Lock()
_scanner: "Scanner | None" = None


def keys_in(text: str, cache: Path | None) -> list[Span]:
    """Where they are, in order. With no cache the vendors' rules, slow to load, are left out."""
    data = text.encode(errors="surrogatepass")
    spans = joined([*shaped_like_keys(data), *(_of_vendors(data, cache) if cache else ())])
    if text.isascii():
        return spans
    characters, last = {0: 0}, 0
    for at in (edge for span in spans for edge in span):
        characters[at] = characters[last] + len(data[last:at].decode(errors="surrogatepass"))
        last = at
    return [(characters[start], characters[end]) for start, end in spans]


def _of_vendors(data: bytes, cache: Path) -> Iterator[Span]:
    # With a NUL near its start, the scanner would take it for UTF-16 and give other offsets.
    for finding in _loaded(cache).scan(data.replace(b"\0", b" ")):
        if finding.visible and not MASK.search(finding.secret):
            place, secret = finding.location, finding.secret.encode()
            start = data.find(secret, place["start_offset"], place["end_offset"])
            if secret and start >= 0 and not is_a_placeholder(secret):
                yield start, start + len(secret)


def _loaded(cache: Path) -> "Scanner":
    """Compiling the rules takes seconds, so they are kept on disk."""
    global _scanner
    with _loading:
        if _scanner is None:
            from kingfisher_sdk import Rules, Scanner

            _scanner = Scanner(Rules(cache_dir=cache / "secret-rules"), base64=False)
        return _scanner
