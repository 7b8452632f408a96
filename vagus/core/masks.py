"""What a model sees in a secret's place. A mask's tag tells one secret from another, and is keyed,
so that whoever sees it cannot try passwords against it."""

import hmac
import json
import re
from collections.abc import Callable, Iterable, Iterator

from vagus.core.key_shapes import Span, is_a_word, stands_as_a_password

BARE_MASK = "[secret]"
MASK = re.compile(r"\[secret:[0-9a-f]{8}\]")

# In JSON, whose own colons follow a quote that is not escaped.
_BARE_AS_A_VALUE = re.compile(r"""(?:(?<![^\\]")[=:]\s*|Bearer )[\\"']*\[secret\]""")


def mask_of(secret: str, key: str) -> str:
    # A file is read with other line endings than it has.
    data = secret.replace("\r\n", "\n").encode(errors="surrogatepass")
    return f"[secret:{hmac.digest(key.encode(), data, 'sha256').hex()[:8]}]"


def hide_known(pattern: re.Pattern[str], text: str, mask: Callable[[str], str]) -> str:
    return masked(text, known_in(text, pattern), mask)


def known_in(text: str, pattern: re.Pattern[str]) -> Iterator[Span]:
    """`pattern` finds the secrets. One that is a word counts only where it is a password."""
    for found in pattern.finditer(text):
        if not is_a_word(found[0]) or stands_as_a_password(text, *found.span()):
            yield found.span()


def masked(text: str, spans: Iterable[Span], mask: Callable[[str], str]) -> str:
    parts, at = [], 0
    for start, end in joined(spans):
        parts += [text[at:start], mask(text[start:end])]
        at = end
    return "".join([*parts, text[at:]])


def joined(spans: Iterable[Span]) -> list[Span]:
    whole: list[Span] = []
    for start, end in sorted(spans):
        if whole and start < whole[-1][1]:
            whole[-1] = whole[-1][0], max(end, whole[-1][1])
        else:
            whole.append((start, end))
    return whole


def holds_tag(arguments: object) -> bool:
    return bool(MASK.search(json.dumps(arguments)))


def refusal(arguments: object) -> str | None:
    """For a tool that would save or send a mask as if it were the value."""
    text = json.dumps(arguments)
    if not (found := MASK.search(text) or _BARE_AS_A_VALUE.search(text)):
        return None
    return (
        f"Nothing was done: {found[0][found[0].index('[') :]} stands for a secret that is hidden "
        "from you, and this tool would use the mask in its place. Leave that part as it is, or "
        "change the file with the desktop's edit_file, which keeps the real value."
    )
