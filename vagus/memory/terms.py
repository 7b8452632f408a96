"""Text as the terms that keyword search matches, each a 32-bit hash.

They are stored with each memory, so a change here needs a migration that writes them again.
"""

import re
import unicodedata
import zlib
from functools import lru_cache

import numpy as np
import snowballstemmer

TERM = np.dtype("<u4")
# Terms that are no word, but mark a kind of text.
ASKS, TELLS_WHEN = 1, 2

# Thai, kana, Chinese characters and Hangul: scripts in which spaces do not mark words.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_RUN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_STEMMED = 40
_TIME_WORD = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|last|ago|next|recently|weekend|(week|month|year)s?"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day)\b"
    r"|[昨今明前后][天晚年]|[上下这本]个?(周|月|星期)|去年|周末|最近|[天周月年]前|(周|星期)[一二三四五六日]"
)
# A stemmer cannot tell that "bought" answers "did you buy".
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in """
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
    catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk
    drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found
    fly/flew/flown foot/feet forget/forgot/forgotten get/got/gotten give/gave/given go/went/gone
    grow/grew/grown hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lead/led
    learn/learnt lend/lent lose/lost make/made man/men mean/meant meet/met mouse/mice pay/paid
    ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent shoot/shot sing/sang/sung
    sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam
    take/took/taken teach/taught tell/told think/thought throw/threw/thrown tooth/teeth wake/woke
    wear/wore/worn win/won woman/women write/wrote/written
    """.split()  # noqa: SIM905
    for form in forms.split("/")[1:]
}


def folded(text: str) -> str:
    """Without case, accents and differences of width."""
    if text.isascii():
        return text.lower()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).casefold()


@lru_cache(maxsize=100_000)
def term_of(word: str) -> int:
    if word.isascii() and word.isalpha() and len(word) <= _LONGEST_STEMMED:
        # A stemmer holds state, so threads cannot share one.
        word = snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(word, word))
    return zlib.crc32(word.encode())


def words_and_pairs(text: str) -> tuple[list[str], list[str]]:
    """In a script without spaces each character is a word, and each pair of them may be one."""
    words: list[str] = []
    pairs: list[str] = []
    for unspaced, word in _RUN.findall(folded(text)):
        words += unspaced or [word]
        pairs += (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
    return words, pairs


def packed_terms(text: str, title: str = "") -> bytes:
    words, pairs = words_and_pairs(f"{title}\n{text}")
    marks = [ASKS] * ("?" in text or "？" in text)
    marks += [TELLS_WHEN] * bool(_TIME_WORD.search(text.lower()))
    return np.array([*map(term_of, words + pairs), *marks], TERM).tobytes()
