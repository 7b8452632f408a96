"""The kinds of call that a standing rule can name. A rule is its wording, compared for equality."""

import json
import re

from vagus.core.base import JsonObject
from vagus.core.tools import ToolSpec

SHOWN_CHARACTERS = 200
LONGEST_START = 6

# Refused inside quotes too, since cmd.exe quotes in another way than sh does.
_SPECIAL = re.compile(r"[;&|<>$`\\%^!#\x00-\x08\x0a-\x1f]")
_WORD = r"""(?:[^ \t'"()]|'[^']*'|"[^"]*")+"""
_LEAVES_THE_FOLDER = re.compile(
    r"""(^(-\w)?|[='"{,])([~/]|[A-Za-z]:/(?!/))|(?<![\w.])\.\.(?![\w.])"""
)
_SIMPLE_COMMAND = re.compile(rf"[ \t]*{_WORD}(?:[ \t]+{_WORD})*[ \t]*")


def exactly(spec: ToolSpec, arguments: JsonObject, digest: str, folder: str | None) -> str:
    shown = _shown(arguments)
    if len(shown) >= SHOWN_CHARACTERS:
        shown = f"{shown[:SHOWN_CHARACTERS]}… ({digest})"
    return f"exactly {shown}{_where(spec, folder)}"


def starts(spec: ToolSpec, arguments: JsonObject, folder: str | None) -> dict[str, str]:
    """By each start of its command, the rule that names that. Empty for a command that could run
    a second program, or redirect its output."""
    command = arguments.get(spec.command or "")
    if not isinstance(command, str):
        return {}
    command = command.strip().removesuffix(" 2>&1")
    if _SPECIAL.search(command) or not _SIMPLE_COMMAND.fullmatch(command):
        return {}
    words = re.findall(_WORD, command)
    # After a variable's assignment, the program is yet to come.
    first = next((at for at, word in enumerate(words) if "=" not in word), len(words))
    for at, word in enumerate(words):
        # The rule names its folder, so it must itself show any path beyond that.
        if _LEAVES_THE_FOLDER.search(word.replace(f"{folder}/", "./") if folder else word):
            first = max(first, at)
    others = {name: value for name, value in arguments.items() if name != spec.command}
    rest = (f" with {_shown(others)}" if others else "") + _where(spec, folder)
    openings = (
        " ".join(words[: last + 1]) for last in range(first, min(len(words), LONGEST_START))
    )
    return {start: f"commands that start with `{start}`{rest}" for start in openings}


def _shown(arguments: JsonObject) -> str:
    return json.dumps(arguments, ensure_ascii=False, sort_keys=True)


def _where(spec: ToolSpec, folder: str | None) -> str:
    if folder:
        return f" in {folder}"
    return " in the workspace" if spec.command else ""
