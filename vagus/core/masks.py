"""What a model sees in a secret's place. A mask's tag tells one secret from another, and is keyed,
so that whoever sees it cannot try passwords against it."""

import hmac
import json
import re
from collections.abc import Callable, Iterable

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
    """`pattern` finds the secrets. One that is a word is hidden only where it is a password."""

    def hidden(found: re.Match[str]) -> str:
        is_honest = is_a_word(found[0]) and not stands_as_a_password(text, *found.span())
        return found[0] if is_honest else mask(found[0])

    return pattern.sub(hidden, text)


def masked(data: bytes, spans: Iterable[Span], key: str) -> str:
    parts, at = [], 0
    for start, end in joined(spans):
        parts += [text_of(data[at:start]), mask_of(text_of(data[start:end]), key)]
        at = end
    return "".join([*parts, text_of(data[at:])])


def joined(spans: Iterable[Span]) -> list[Span]:
    whole: list[Span] = []
    for start, end in sorted(spans):
        if whole and start < whole[-1][1]:
            whole[-1] = whole[-1][0], max(end, whole[-1][1])
        else:
            whole.append((start, end))
    return whole


def bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def text_of(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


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
