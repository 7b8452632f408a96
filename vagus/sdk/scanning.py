"""Finding key-shaped values in a text, by Kingfisher's rules and by where they stand."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vagus.core.key_shapes import Span, shaped_like_keys
from vagus.core.masks import MASK, bytes_of, joined, masked, text_of

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_loading = threading.Lock()
_scanner: "Scanner | None" = None


def with_keys_masked(text: str, key: str, cache: Path) -> str:
    data = bytes_of(text)
    return masked(data, _spans(data, cache), key)


def keys_in(text: str, cache: Path) -> set[str]:
    data = bytes_of(text)
    spans = list(_spans(data, cache))
    return {text_of(data[start:end]) for start, end in (*spans, *joined(spans))}


def _spans(data: bytes, cache: Path) -> Iterator[Span]:
    yield from shaped_like_keys(data)
    # With a NUL near its start, the scanner would take it for UTF-16 and give other offsets.
    for finding in _loaded(cache).scan(data.replace(b"\0", b" ")):
        if finding.visible and not MASK.search(finding.secret):
            place, secret = finding.to_dict()["location"], bytes_of(finding.secret)
            start = data.find(secret, place["start_offset"], place["end_offset"])
            if secret and start >= 0:
                yield start, start + len(secret)


def _loaded(cache: Path) -> "Scanner":
    """Compiling the rules takes seconds, so they are kept on disk."""
    global _scanner
    with _loading:
        if _scanner is None:
            from kingfisher_sdk import Rules, Scanner

            _scanner = Scanner(Rules(cache_dir=cache / "secret-rules"), base64=False)
        return _scanner
