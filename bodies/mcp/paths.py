"""A server may read files, so a call that names a known place of credentials asks first."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vagus import NeedsApproval
from vagus.sdk import Credentials, one_line

LONGEST_PATH = 4_096

_HOLDS_A_PATH = re.compile(r"path|file|dir|folder|source|src|dest|target", re.IGNORECASE)
_IS_A_PATH = re.compile(r"[/~.]|file:|[A-Za-z]:[/\\]")


def reaching_credentials(arguments: dict[str, Any], start: Path) -> NeedsApproval | None:
    credentials = Credentials()
    for text in _paths_in(arguments, is_path=False):
        written = re.sub(r"^//[^/]*", "", unquote(text[5:])) if text.startswith("file:") else text
        path = start / os.path.expanduser(written)  # noqa: PTH111 - Path's raises on "~$draft"
        if credentials.holds(path) or credentials.holds(Path(os.path.realpath(path))):
            reason = f"It reaches {one_line(text)}, where passwords or keys are kept."
            return NeedsApproval(reason, secret=True)
    return None


def _paths_in(value: Any, is_path: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _paths_in(inner, bool(_HOLDS_A_PATH.search(name)))
    elif isinstance(value, list):
        for inner in value:
            yield from _paths_in(inner, is_path)
    elif _may_be_a_path(value) and (is_path or _IS_A_PATH.match(value)):
        yield value


def _may_be_a_path(value: object) -> bool:
    return isinstance(value, str) and len(value) <= LONGEST_PATH and value.isprintable()
