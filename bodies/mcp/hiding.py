"""Which of the values given to a server are secret, so that they can be kept out of its words."""

import re
from collections.abc import Iterable

from vagus.sdk import BARE_MASK, hide_known

_SECRET_NAME = re.compile(
    r"(?i)(key|token|secret|passw(or)?d|credentials?|authorization|cookie|(^|[_-])(pat|pass|auth))"
    r"($|[_-](?!file|path|dir|url))"
)
_IN_ADDRESS = re.compile(r"://[^/:@\s]*:([^@\s]+)@")
_ASSIGNED = re.compile(r"(?<![\w-])([\w-]+)(?:=|: *)((?:Bearer |Basic )?[^&\s]+)")
# Shorter ones are placeholders such as "none", and would match honest text.
_SHORTEST = 6


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def secrets_among(named: Iterable[tuple[str, str]]) -> set[str]:
    """From names and their values: variables, headers, and options with what follows them."""
    found = set()
    for name, value in named:
        found |= set(_IN_ADDRESS.findall(value))
        for inner, text in [(name, value), *_ASSIGNED.findall(value.replace("?", " "))]:
            if is_secret_name(inner):
                found |= {re.sub(r"^(Bearer|Basic) ", "", line) for line in text.splitlines()}
    return {secret.strip() for secret in found if len(secret.strip()) >= _SHORTEST}


def hide(secrets: Iterable[str], text: str) -> str:
    if not (longest_first := sorted(secrets, key=len, reverse=True)):
        return text
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    return hide_known(pattern, text, lambda _: BARE_MASK)
