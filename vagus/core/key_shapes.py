"""Secrets that are known by where they stand, or by a prefix, and by no one vendor's format.

Places are offsets into UTF-8 bytes, as the scanner's are."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_NAME_END = re.compile(
    rb"key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth|bearer|: basic"
)
_NAME_START = re.compile(rb"(?<![\w.-])[\w.-]*\Z")
_ASSIGNED = re.compile(
    rb"""\\?["']?\]?(?P<sign>[ \t]*(?::=|:-|=>|=|:)[ \t]*)"""
    rb"""(?:\\?(["'`])(?P<quoted>[^\s"'`\\]{4,4096}+)\\?\2"""
    rb"""|(?P<bare>[^\s"'`,;&<>(){}\[\]\\]{4,300}+(?:[,;&][\w!#$%*+@^-]{1,99}+(?![=:(.])){0,9}+)"""
    rb"""(?=[ \t]*(?:$|[\r\n#]|\\n)|[ "'`,;&}]))"""
)
# A variable's value may hold any sign.
_EXPORTED = re.compile(rb"""=(?![a-z_.]{3,}[(\[])([^\s"'`\\]{4,300}+)(?<![,)}])(?!\S)""")
_AFTER_A_SCHEME = re.compile(rb" ([\w.~+/=-]{16,4096})")
_LINE_END = re.compile(rb"\r?\n|\Z")
_PASSWORD = re.compile(rb"(?i)(passw(or)?d|passphrase|[_.-](pass|pwd))\Z")
_NO_PASSWORD = re.compile(
    rb"(?i)(^|[_.-])(first|second|next|last|render|test|num|min|max|is|has|show|forgot)[_.-]?pass"
)
_STRONG_NAME = re.compile(rb"(?i)(api|access|auth|private|secret|license|bot)[_.-]?(key|token)\Z")
_HANDLE = re.compile(
    rb"(?i)page|next|cursor|continu|sync|resum|idempot|pub|cache|object|partition|row|sort|site"
)
_KEY = re.compile(rb"[\w+/.~-]{16,}={0,2}")
_PLACEHOLDER = re.compile(
    rb"(?i)[a-z_.-]*passw[a-z_.-]*\d?|pass(phrase)?|pwd?|test(ing)?|x+|secret|change_?me|example"
    rb"|your[a-z_-]*|true|false|null|none|undefined|required(\|.*)?|optional|string|bytes|text"
    rb"|bool(ean)?|unknown|value"
)
_NO_VALUE = re.compile(rb"^[$%{<\[(*~/?]|^\.+/|://")
_IN_PROSE = re.compile(rb"(?i)[a-z] password\Z")
_PREFIXED = re.compile(
    rb"(?:AKIA|ASIA)[A-Z0-9]{16}\b|sk-[\w-]{24,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{30,}"
    rb"|whsec_[\w+/]{24,}"
)
_IN_ADDRESS = re.compile(rb"""://[^\s/:@"']{0,200}:(?!\d+[?#,])([^\s/"']{1,200})@""")
_IN_XML = re.compile(rb"assword>([^\s<]{4,200})</")
_IN_PHP = re.compile(rb"""define\( *['"]\w*(?:PASSWORD|SECRET|_KEY|SALT)['"], *'([^'\n]{4,200})""")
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
    yield from (found.span(1) for found in _PRIVATE_KEY.finditer(data))
    for pattern in (_IN_ADDRESS, _IN_XML, _IN_PHP):
        yield from (each.span(1) for each in pattern.finditer(data) if _is_a_value(each[1]))
    for end in _NAME_END.finditer(data.lower()):
        if end[0] in (b"bearer", b": basic"):
            if (token := _AFTER_A_SCHEME.match(data, end.end())) and _is_random(token[1]):
                yield token.span(1)
        elif span := _assigned(data, *end.span()):
            yield span


def is_a_placeholder(value: bytes) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def is_a_word(secret: str) -> bool:
    """Such as `postgres`, which honest text holds too."""
    is_plain = re.fullmatch(r"[A-Za-z][a-z]{1,15}|[A-Z]{2,16}|\d{1,10}", secret)
    return bool(is_plain) and not re.search(r"(?i)[^aeiouy\d]{5}", secret)


def stands_as_a_password(text: str, start: int, end: int) -> bool:
    is_whole = not text[end : end + 1].isalnum()
    return is_whole and bool(_BEFORE_A_PASSWORD.search(text, max(start - 100, 0), start))


def _assigned(data: bytes, start: int, end: int) -> Span | None:
    """The secret that follows a name's last word."""
    found, exported = _ASSIGNED.match(data, end), _EXPORTED.match(data, end)
    if not (found or exported):
        return None
    before = data[max(start - 60, 0) : end]
    name = next(iter(_NAME_START.findall(before)))
    is_password = bool(_PASSWORD.search(name)) and not _NO_PASSWORD.search(name)
    in_link = before.removesuffix(name).endswith((b"?", b"&"))
    if exported and is_password and name.isupper() and not in_link:
        return exported.span(1) if _is_a_value(exported[1]) else None
    if not found:
        return None
    value = found[group := "quoted" if found["quoted"] else "bare"]
    is_of_aws = len(value) == 40 and name.lower().endswith(b"secret_access_key")
    # Whoever notes "Wifi password: plum-otter" will ask for it.
    is_a_note = _IN_PROSE.search(before) and found["sign"] == b": " and not _is_random(value)
    if is_a_note or not (_is_a_value(value) or is_of_aws):
        return None
    is_secret = _is_a_password(name, found) if is_password else _is_a_key(name, value, in_link)
    return found.span(group) if is_secret else None


def _is_a_value(value: bytes) -> bool:
    return not (_NO_VALUE.search(value) or is_a_placeholder(value))


def _is_a_password(name: bytes, found: re.Match[bytes]) -> bool:
    """Without quotes it may be code, such as a type or another variable."""
    if not (bare := found["bare"]) or not re.fullmatch(rb"!?[A-Za-z_.|]+[?!:]?|\w+\.[\w.]+", bare):
        return True
    is_a_setting = found["sign"] != b" = " and _LINE_END.match(found.string, found.end())
    return bare.isalpha() and (name.isupper() or bool(is_a_setting and bare.islower()))


def _is_a_key(name: bytes, value: bytes, in_link: bool) -> bool:
    if len(value) < 16 or value.endswith((b"Key", b"_key", b"Token", b"_token")):
        return False
    # A model must be able to follow a link, and to hand back a page's token or a record's id.
    if _HANDLE.search(name):
        return False
    if _STRONG_NAME.search(name) or name.lower().endswith(b"secret"):
        return b"{" not in value and _is_random(value)
    if in_link or not _KEY.fullmatch(value):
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
