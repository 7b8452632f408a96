"""The links, mail addresses and personal numbers that stand in a text."""

import re

_LINK = re.compile(r"https?://[^\s<>\"`]+", re.IGNORECASE)
# Without a scheme or a path, only a common ending tells a site from a file's name.
_BARE_LINK = re.compile(
    r"(?<![\w@./-])(?:www\.[^\s<>\"`]+|(?:[a-z0-9-]{1,63}\.){1,8}"
    r"(?:[a-z]{2,24}(?::\d+)?[/?][^\s<>\"`]*|(?:com|org|net|io|co|ai|app|dev|info|xyz|cn|de|ru|uk)\b))",
    re.IGNORECASE,
)
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}[A-Z0-9]{11,30}\b")
# Of a card or a Chinese identity card; a passport; and the United States' Social Security.
_PERSONAL_NUMBER = re.compile(
    r"\b(?:\d{4}[ -]?\d{4,6}[ -]?\d{4,5}(?:[ -]?\d{1,7})?X?|[A-Z]{1,3}\d{6,9}|\d{3}-\d\d-\d{4})\b",
    re.ASCII,
)
_OPENERS = {")": "(", "]": "["}
_WIDE_PUNCTUATION = re.compile("[\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]")


def links_in(text: str) -> list[str]:
    """Whole, and in their order. A part of a link is another link."""
    return list(dict.fromkeys(_trimmed(found[0]) for found in _LINK.finditer(text)))


def addresses_in(text: str) -> list[str]:
    """Links with or without their scheme, mail addresses and IBANs."""
    rest = _LINK.sub(" ", text)
    bare = [_trimmed(found[0]) for found in _BARE_LINK.finditer(rest)]
    return [*links_in(text), *bare, *_MAIL.findall(rest), *_IBAN.findall(rest)]


def personal_numbers_in(text: str) -> list[str]:
    return _PERSONAL_NUMBER.findall(without_links(text))


def without_links(text: str) -> str:
    return _LINK.sub(" ", text)


def stands_in(name: str, words: str) -> bool:
    """Whether a name or an address is there whole, and not as a part of another."""
    if _LINK.match(name):
        return any(_plain(name) == _plain(each) for each in addresses_in(words))
    if not (name := name.strip().lstrip("#@")):
        return False
    whole = rf"(?<![a-z0-9_.+-])(?<!\w@){re.escape(name)}(?![a-z0-9_@+]|[./-][a-z0-9])"
    return bool(re.search(whole, words, re.IGNORECASE))


def _plain(link: str) -> str:
    return re.sub(r"^https?://", "", link).removesuffix("/")


def _trimmed(link: str) -> str:
    """Without what the sentence or the Markdown around it has added."""
    link = _WIDE_PUNCTUATION.split(link)[0]
    opened = dict.fromkeys(_OPENERS.values(), 0)
    for at, mark in enumerate(link):
        if mark in opened:
            opened[mark] += 1
        elif opener := _OPENERS.get(mark):
            if not opened[opener]:
                link = link[:at]
                break
            opened[opener] -= 1
    return link.rstrip(".,;:!?'*")
