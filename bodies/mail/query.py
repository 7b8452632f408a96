"""Search words as IMAP's criteria. People and models write them as they would in Gmail."""

import re
import unicodedata
from collections import deque
from datetime import date

from bodies.mail.mailbox import search_text
from vagus import VagusError

Criteria = list[str | bytes | date]

_FIELDS = {"from": "FROM", "to": "TO", "cc": "CC", "bcc": "BCC", "subject": "SUBJECT"}
_DAYS = {"after": "SINCE", "since": "SINCE", "before": "BEFORE"}
_STATES = {"unread": "UNSEEN", "read": "SEEN", "starred": "FLAGGED", "flagged": "FLAGGED"}
_LACKING = "has filename in label category newer_than older_than newer older larger smaller"
_OPERATOR = "|".join([*_FIELDS, *_DAYS, "is", *_LACKING.split()])
_TOKEN = re.compile(
    rf"""-(?=[^\W\d]|["(])|(?i:{_OPERATOR}):(?=\S)|"[^"]+"|'[^']+'(?!\w)|[()]|[^\s()]+"""
)


def matching(text: str, key: str) -> Criteria:
    """`key` is where a word is looked for, unless it says so itself, as in `from:ann`."""
    text = re.sub("[“”„]", '"', unicodedata.normalize("NFC", text))
    # A dash between spaces is a subject's punctuation, and excludes nothing.
    text = re.sub(r'("[^"]+")|(?<!\S)-(?!\S)', lambda found: found[1] or "", text)
    if key in ("FROM", "TO"):
        # Only the address of `Name <address>` counts, and a list of addresses means any of them.
        text = re.sub(r'(?:"[^"]*"|(?:(?!\bOR\b)[^<>,;@"])*)\s*<([^<>]+)>', r" \1", text)
        text = re.sub(r"(@[^\s,;]+)\s*[,;]", r"\1 OR ", text).strip().removesuffix(" OR")
    tokens = deque(_TOKEN.findall(text))
    terms: list[Criteria] = []
    while tokens:
        terms += _group(tokens, key)
    return [part for term in terms for part in term]


def _group(tokens: deque[str], key: str) -> list[Criteria]:
    """Up to the closing parenthesis. All must hold, and OR binds tighter than that."""
    terms: list[Criteria] = []
    last: list[Criteria] = []
    while tokens and (token := tokens.popleft()) != ")":
        if token == "OR" and last and tokens:
            other = _term(tokens.popleft(), tokens, key)
            last = [["OR", *_one(last), *_one(other)]] if other else last
        elif token != "AND":
            terms, last = terms + last, _term(token, tokens, key)
    return terms + last


def _term(token: str, tokens: deque[str], key: str) -> list[Criteria]:
    if token == "(":
        return _group(tokens, key)
    # Subjects shout: DO NOT REPLY.
    if tokens and (token == "-" or (token == "NOT" and key != "SUBJECT")):
        unwanted = _term(tokens.popleft(), tokens, key)
        return [["NOT", *_one(unwanted)]] if unwanted else []
    if re.fullmatch(f"(?i:{_OPERATOR}):", token) and tokens:
        if (name := token[:-1].lower()) in _FIELDS:
            return _term(tokens.popleft(), tokens, _FIELDS[name])
        return [_condition(name, tokens.popleft())]
    is_phrase = len(token) > 2 and token[0] == token[-1] and token[0] in "\"'"
    # The server finds parts of words without a wildcard, or not at all.
    word = token[1:-1] if is_phrase else token.strip("*,;").removeprefix("+")
    return [[key, search_text(word)]] if word else []


def _condition(name: str, value: str) -> Criteria:
    if name == "is" and value.lower() in _STATES:
        return [_STATES[value.lower()]]
    if name in _DAYS:
        try:
            year, month, day = map(int, re.split("[-/]", value))
            return [_DAYS[name], date(year, month, day)]
        except (ValueError, OverflowError):
            pass
    raise VagusError(
        f"This search has no {name}:{value}. Use the other arguments, or put it in quotes to find "
        "that text. The results name attachments."
    )


def _one(terms: list[Criteria]) -> Criteria:
    """All of them, without parentheses: imapclient puts those into a word that is not ASCII."""
    first, *rest = terms
    return ["NOT", "OR", "NOT", *first, "NOT", *_one(rest)] if rest else first
