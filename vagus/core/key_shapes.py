"""Secrets that are known by where they stand, or by a prefix, and by no one vendor's format.

Places are offsets into UTF-8 bytes, as the scanner's are."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_NAME_END = re.compile(rb"key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth|bearer")
_NAME_START = re.compile(rb"[\w.-]*\Z")
_ASSIGNED = re.compile(
    rb"""\\?["']?\]?[ \t]*(?::=|=>|=|:)[ \t]*(?:\\?(["'`])([^\s"'`\\]{4,4096}+)\\?\1"""
    rb"""|([^\s"'`,;&<>(){}\[\]\\]{4,300}+)(?=[ \t]*(?:$|[\r\n#]|\\n)|[ "'`,;&}]))"""
)
_AFTER_BEARER = re.compile(rb" ([\w.~+/=-]{20,4096})")
_PASSWORD = re.compile(rb"(?i)(passw(or)?d|passphrase|[_.-](pass|pwd))\Z")
_STRONG_NAME = re.compile(rb"(?i)(api|access|auth|private|secret|license|bot)[_.-]?(key|token)\Z")
_HANDLE = re.compile(
    rb"(?i)page|next|cursor|continu|sync|resum|idempot|pub|cache|object|partition|row|sort|site"
)
_KEY = re.compile(rb"[\w+/.~-]{16,}={0,2}")
_NO_VALUE = re.compile(rb"(?i)^[$%{<\[(*~/]|^\.+/|://|passw|^(true|false|null|none|undefined)$")
_PREFIXED = re.compile(
    rb"(?:AKIA|ASIA)[A-Z0-9]{16}\b|sk-[\w-]{24,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{30,}"
)
_IN_ADDRESS = re.compile(rb"://[^\s/:@\"']{0,200}:([^\s/@\"'$<{\[*][^\s/@\"']{0,200})@")
_PRIVATE_KEY = re.compile(
    rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+"
    rb"([\w+/=]{16,}(?:(?:\s|\\[rn])+[\w+/=]{16,})*(?:(?:\s|\\[rn])+[\w+/=]+(?=[\s\\rn]*-----))?)"
)
_BEFORE_A_PASSWORD = re.compile(
    r"""(?i)((pass(word|wd|phrase)?|pwd|secret|token|key|auth)\w*\\?["']?\]?"""
    r"""([ \t]*(:=|=>|=|:|\bis\b)[ \t]*|\s+value:\s*)\\?["'`]?"""
    r"""|(--password|\bbearer) +["']?|(password|identified by) +["']"""
    r"""|://[^\s/:@]*:|(-u|--user) \S+:|\s-p)\Z"""
)


def shaped_like_keys(data: bytes) -> Iterator[Span]:
    for found in _PREFIXED.finditer(data):
        begins_a_word = not data[found.start() - 1 : found.start()].isalnum()
        if begins_a_word and (not found[0].startswith(b"sk-") or _is_random(found[0])):
            yield found.span()
    for pattern in (_IN_ADDRESS, _PRIVATE_KEY):
        yield from (found.span(1) for found in pattern.finditer(data))
    for end in _NAME_END.finditer(data.lower()):
        if end[0] == b"bearer":
            if (token := _AFTER_BEARER.match(data, end.end())) and _is_random(token[1]):
                yield token.span(1)
        elif value := _ASSIGNED.match(data, end.end()):
            name = _NAME_START.search(data, max(end.start() - 60, 0), end.end())
            assert name
            group = 2 if value[2] else 3
            in_link = data[name.start() - 1 : name.start()] in (b"?", b"&")
            if _is_secret(name[0], value[group], group == 2, in_link):
                yield value.span(group)


def is_a_word(secret: str) -> bool:
    """Such as `postgres`, which honest text holds too."""
    is_plain = re.fullmatch(r"[A-Za-z][a-z]{1,15}|[A-Z]{2,16}|\d{1,10}", secret)
    return bool(is_plain) and not re.search(r"(?i)[^aeiouy\d]{5}", secret)


def stands_as_a_password(text: str, start: int, end: int) -> bool:
    is_whole = not text[end : end + 1].isalnum()
    return is_whole and bool(_BEFORE_A_PASSWORD.search(text, max(start - 100, 0), start))


def _is_secret(name: bytes, value: bytes, is_quoted: bool, in_link: bool) -> bool:
    if _NO_VALUE.search(value):
        return False
    if _PASSWORD.search(name):
        # Without quotes it may be code, such as a type or another variable.
        is_code = re.fullmatch(rb"[A-Za-z_.|]+[?!:]?|\w+\.[\w.]+", value)
        return is_quoted or not is_code or (name.isupper() and value.isalpha())
    if not _KEY.fullmatch(value):
        return False
    if _STRONG_NAME.search(name) or name.lower().endswith(b"secret"):
        return _is_random(value) and not _HANDLE.search(name)
    # A model must be able to follow a link, and to hand back a page's token or a record's id.
    if in_link or _HANDLE.search(name):
        return False
    is_id = name.lower().endswith(b"key") and not name.isupper()
    return _is_random(value) and not (is_id and re.search(rb"^[\da-fA-F-]+$|[/.]", value))


def _is_random(value: bytes) -> bool:
    """Words and names seldom change between letters and digits, or between cases."""
    if re.search(rb"[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]", value):
        return True
    longest = max(re.split(rb"[_.-]", value), key=len)
    runs = re.findall(rb"[A-Z]?[a-z]+|[A-Z]+|\d+", longest)
    return len(longest) >= 16 and len(runs) * 3.5 > len(longest)
