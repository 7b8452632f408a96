"""The template language: `$NAME` or `${NAME}`, and `$$` for a dollar sign."""

import re
from collections.abc import Callable, Collection

from vagus.errors import VagusError

_VARIABLE = re.compile(r"\$\$|\$\{([A-Za-z]\w*)\}|\$([A-Za-z]\w*)", re.ASCII)


def _name(found: re.Match[str]) -> str:
    return (found[1] or found[2] or "").upper()


def verify(text: str, path: str, known: Collection[str]) -> None:
    if not text.strip():
        raise VagusError(f"{path}:1: the prompt is empty. Write in it, or delete the file.")
    for number, line in enumerate(text.split("\n"), 1):
        for found in _VARIABLE.finditer(line):
            if _name(found) and _name(found) not in known:
                raise VagusError(
                    f"{path}:{number}: unknown variable {found[0]}. "
                    "`vagus prompts` lists the variables; write $$ for a dollar sign."
                )


def paragraphs(text: str) -> list[str]:
    return re.split(r"\n\s*\n", text.strip())


def names_in(text: str) -> set[str]:
    return {_name(found) for found in _VARIABLE.finditer(text)} - {""}


def fill(text: str, value_of: Callable[[str], str]) -> str:
    """A paragraph whose variables are all empty is left out. Values are never read as templates."""
    kept = []
    for paragraph in paragraphs(text):
        values = {name: value_of(name) for name in names_in(paragraph)}
        if not values or any(values.values()):
            kept.append(_substitute(paragraph, values))
    return "\n\n".join(kept)


def _substitute(paragraph: str, values: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda found: values.get(_name(found), "$"), paragraph)
