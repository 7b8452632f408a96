"""The links, mail addresses and personal numbers that stand in a text."""

import re
from dataclasses import dataclass
from functools import cached_property

# Chinese punctuation ends a link, as no space follows it.
_IN_A_LINK = r"[^\s<>\"`\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]"
_LINK = re.compile(rf"(?i:https?)://(?:(?!\)\[|\]\(){_IN_A_LINK})+")
# Without a scheme or a path, only a common ending tells a site from a file's name.
_BARE_LINK = re.compile(
    rf"(?<![\w@./-])(?:www\.{_IN_A_LINK}+|(?:[a-z0-9-]{{1,63}}\.){{1,8}}"
    rf"(?:(?!js/)[a-z]{{2,24}}(?::\d+)?[/?]{_IN_A_LINK}*"
    r"|(?:com|org|net|io|co|ai|app|dev|info|xyz|cn|de|ru|uk)\b))",
    re.ASCII | re.IGNORECASE,
)
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}[A-Z0-9]{11,30}\b")
# Of a payment card, a Chinese identity card, a passport, or the US Social Security.
_PERSONAL_NUMBER = re.compile(
    r"\b(?:[2-6]\d{3}[ -]?\d{4,6}[ -]?\d{4,5}(?:[ -]?\d{1,7})?"
    r"|\d{17}[\dX]|[A-Z]{1,3}\d{6,9}|\d{3}-\d\d-\d{4})\b",
    re.ASCII,
)
_OPENERS = {")": "(", "]": "["}
# Not all of \w: Chinese has no spaces around a name.
_LATIN = "a-z0-9À-ɏ"
_CHINESE = re.compile(r"[\u3040-\u9fff]")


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


@dataclass(frozen=True)
class OwnersWords:
    text: str

    def has_link(self, link: str) -> bool:
        """In this very spelling, as another could be a message."""
        return plain(link) in self._links

    def has(self, name: str) -> bool:
        """Whether a name or an address is there whole, and not as a part of another."""
        if "/" in name:
            return self.has_link(name)
        if not (name := name.strip().lstrip("#@")):
            return False
        start = rf"(?<![{_LATIN}_.+-])(?<![{_LATIN}]['’])(?<!\w@)"
        whole = rf"{start}{re.escape(name)}(?![{_LATIN}_@+]|[./-][{_LATIN}])"
        return bool(re.search(whole, self.text, re.IGNORECASE))

    @cached_property
    def _links(self) -> set[str]:
        found = addresses_in(self.text)
        # In Chinese, the sentence may go on straight after the link.
        return {plain(each) for link in found for each in (link, _CHINESE.split(link)[0])}


def plain(link: str) -> str:
    return re.sub(r"^https?://", "", link).removesuffix("/")


def _trimmed(link: str) -> str:
    """Without what the sentence or the Markdown around it has added."""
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
