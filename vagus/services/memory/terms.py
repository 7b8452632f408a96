"""Text as the terms that keyword search matches, each a 32-bit hash."""

import re
import unicodedata
import zlib
from functools import lru_cache

import numpy as np
import snowballstemmer

from vagus.domain.memory import Memory

TERM = np.dtype("<u4")

# Thai, kana, Chinese characters and Hangul: scripts in which spaces do not mark words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_STEMMED = 40
_MONTHS = "january february march april may june july august september october november december"
_FILLERS = frozenset(
    """a about after again all also am an and any are as at be been before being both but by can
    could d did do does doing for from had has have having he her here hers him his how i if in
    into is it its just ll m me more most my no not of on or other our ours please re s she should
    so some such t than that the their theirs them then there these they this those to too us ve
    very was we were what when where which while who whom whose why will with would you your
    yours 什么 怎么 哪里 哪个 哪些 多少 时候 我们 你们 他们 一个 一下 这个 那个 可以""".split()  # noqa: SIM905
) | frozenset("我你他她它的了是在吗呢吧啊么什哪谁有和就都也这那个们请")


@lru_cache(maxsize=100_000)
def _term(word: str) -> int:
    if word.isascii() and len(word) <= _LONGEST_STEMMED:
        # A stemmer holds state, so threads cannot share one.
        word = snowballstemmer.stemmer("english").stemWord(word)
    return zlib.crc32(word.encode())


def _words(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    words: list[str] = []
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFC", plain).casefold()):
        if word:
            words.append(word)
        else:
            words += [*unspaced, *(unspaced[at : at + 2] for at in range(len(unspaced) - 1))]
    return words


def terms_of(text: str) -> list[int]:
    return [_term(word) for word in _words(text)]


def packed_terms(memory: Memory) -> bytes:
    return np.array(terms_of(memory.text), TERM).tobytes()


def query_terms(query: str) -> list[int]:
    """Without the words that any sentence has."""
    return list({_term(word): None for word in _words(query) if word not in _FILLERS})
