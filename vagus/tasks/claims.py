"""Reads what an order asks for and what a result claims, in English and Chinese.

It passes over what it is unsure of: a wrong reading would send honest work back.
"""

import re
from collections.abc import Iterator

from vagus.core.base import Value
from vagus.core.expectations import Expected

LONGEST_TEXT = 20_000
LONGEST_SENTENCE = 600


class Claim(Value):
    words: str
    expected: Expected


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _any_of(words: str) -> str:
    return "|".join(words.split())


# Any other ending is more likely a site's, or that of a name in code.
_EXTENSIONS = _any_of(
    "txt md markdown rst csv tsv jsonl? ya?ml toml ini cfg conf env xml html? css log bak tmp out "
    "dat pdf docx? xlsx? pptx? od[tsp] rtf tex epub ics vcf eml jpe?g png gif webp svg heic mp[34] "
    "wav mov zip tar gz 7z py ipynb sh bat ps1 sql db jsx? tsx? java cpp go rs rb php lock"
)
_FILE = (
    r"""[`"'“‘「*\[]{0,3}(?!(?-i:[A-Z][a-z]*\.js\b))(?P<file>(?:[a-z]:)?[\w~$./\\-]{0,200}\w"""
    rf"\.(?:{_EXTENSIONS}))(?![a-z0-9_]|\.\w)"
)
_FILLER = _any_of("the a an my your new old empty text file called named one end of")
_THE = rf"(?:(?:{_FILLER}),?:? ){{0,6}}"
_ANY_FILE = _pattern(rf"(?<![\w~$./\\-]){_FILE}")
_DIRECT = _pattern(rf":? {_THE}{_FILE}")
_NEXT = _pattern(rf"""[`"'”’*\]]*(?:,|,? and) {_THE}{_FILE}""")
# What follows a name that is the whole object, unlike that in "remove a.yaml comments".
_OBJECT_ENDS = _pattern(
    r"""[`"'”’*\]]*(?:\s*$|\s*[,:(]| (?:"""
    + _any_of("and then as with in at for that which to containing listing because file too now")
    + r"|successfully|please)\b)"
)
_TO = _pattern(rf"\b(?:to|into|as):? {_THE}{_FILE}")
_IN = _pattern(rf"\b(?:in|at|under):? {_THE}{_FILE}")
_REFERS = _pattern(r"\b(?:link|reference|reply|response|path|similar|next|according|such) $")
_SENTENCE_END = _pattern(r"[.!?;](?:\s+|$)|[\n。！？；]")

_WRITES = _any_of(
    "write wrote written saved? stored? created? record(?:ed)? edit(?:ed)? updated? overwrite "
    "overwrote overwritten replaced generated modified"
)
# After one of these a file is only read, as in "copy a.txt", unless it is where things go.
_BRINGS = _any_of("copy copied export(?:ed)? put add(?:ed)? append(?:ed)? make made combined?")
_REMOVES = _any_of("deleted? removed? erased?")
_MOVES = _any_of("renamed? moved?")
_VERB = rf"(?P<verb>(?P<writes>{_WRITES})|{_BRINGS}|(?P<removes>{_REMOVES})|(?P<moves>{_MOVES}))\b"
_EDITS = _pattern("edit|update|modif|replac")
_PLACES = _pattern("put|sav|stor|writ|wrote|record")
_PAST = _pattern(r"\w+ed|wrote|written|overwrote|overwritten|made|put")
# No answer in words alone can do these.
_ACTS = _any_of(
    "deleted erased renamed moved copied saved sent emailed uploaded installed appended"
)
_DETERMINER = _any_of(r"the an? it them all both your my this that \d+")
_OBJECT = rf"(?=$| (?:{_DETERMINER})\b| \S+\.\w|(?: \S+){{0,4}} (?:in)?to\b)"
_ACT = (
    rf"(?:{_ACTS}|scheduled|booked){_OBJECT}"
    r"|(?:turned|switched)(?=(?: \S+){0,5} (?:on|off|up|down)\b)"
    r"|added(?= (?!up\b).* to (?:the|your|my) .*\b(?:list|file|calendar|folder)\b)"
)
_CHANGES = _any_of(
    "write save create put add copy move rename delete remove edit change update send turn switch "
    "install upload sort tidy clean"
)

_ORDERED = _pattern(rf"(?:^|[,:] |\b(?:and|then|please|also|you) ){_VERB}")
_ADVERBS = r"(?:(?:have|just|also|now|then|already|successfully) )*"
_SELF = rf"(?:\b(?:I|we)(?:['’]ve)? |^(?:(?:done|ok|okay|finished)\W+)?){_ADVERBS}"
_LEAD = (
    rf"(?:{_SELF}|(?P<joined>, |: |\b(?:and|then) ){_ADVERBS}"
    rf"|(?P<passive>\b(?:has|have) (?:\w+ )?been |\b(?:was|were) (?!\w+ (?:on|by|at) )){_ADVERBS})"
)
_REPORTED = _pattern(rf"{_LEAD}(?=(?P<act>(?:{_ACT})\b)?)(?:{_VERB}|(?P=act))")
_OF_ITSELF = _pattern(rf"{_SELF}(?:[a-z]+ed|wrote|read|found|made|put|sent|ran|took|got|went)\b")
_NEGATION = _pattern(r"\b(?:not|no|never|nothing|none)\b|n['’]t\b|没|未|不|无法")
_FORBIDDING = _pattern(r"\b(?:not|never|without)\b|n['’]t\b|不|别")
_CONDITION = _pattern(
    r"\b(?:if|unless|when|whenever|once|otherwise|else|should|tomorrow|later|remind|ask|in case"
    rf"|or {_VERB}|how (?:do|can|to|would)|every (?:\w*day|week|month|hour|morning|evening|night"
    r"|time|\d+))\b|如果|若|是否|怎么|每天|每周|每次|提醒"
)
_OTHERS_WORDS = _pattern(r"""\b(?:saying|says:|tell (?!me\b)).*|["“][^"”]* [^"”]*["”]""")
_CHINESE = _pattern(
    r"(?:(?P<removes>删除|删掉)|写入|写到|写进|保存到|保存为|存到|存入|存为|追加到|添加到|创建|新建"
    rf"|重命名为|改名为)了?(?:到|文件)?\s*{_FILE}"
)


def ordered_in(order: str) -> Expected:
    """What an order asks for outright. One that depends on anything is left to the planner."""
    found = Expected()
    if _CONDITION.search(order):
        return found
    for sentence in _sentences(_OTHERS_WORDS.sub("that", order)):
        if _FORBIDDING.search(sentence):
            continue
        verbs = [
            verb
            for verb in _ORDERED.finditer(sentence)
            if verb["verb"].lower() == "put" or not _PAST.fullmatch(verb["verb"])
        ]
        for verb, rest in _with_objects(sentence, verbs):
            if found.writes and (verb["removes"] or verb["moves"]) and not _DIRECT.match(rest):
                # As in "and then rename it", after which what was written is gone.
                found = found.but(writes=(), acts=True)
            found |= _files_of(verb, rest)
        found |= _in_chinese(sentence)
    return found.at_the_end()


def asks_for_change(order: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:{_CHANGES})\b", order))


def claims_in(result: str, was_to_change: bool = True) -> Iterator[Claim]:
    """What a result says that its own work changed.

    In the answer to a question, a list or a passive tells of what others did.
    """
    if not was_to_change:
        result = re.sub(r"(?m)^[ \t]*(?:[-*•]|\d+[.)]) (?!I ).*", "", result)
    for sentence in _sentences(result):
        verbs = [
            verb
            for verb in _REPORTED.finditer(sentence)
            if _is_own_deed(sentence, verb) and (was_to_change or not verb["passive"])
        ]
        for verb, rest in _with_objects(sentence, verbs):
            subject = files_in(sentence[: verb.start()])[-1:] if verb["passive"] else []
            said = _files_of(verb, " ".join(["", *subject]) + rest) if verb["verb"] else Expected()
            if said := said or Expected(acts=bool(verb["act"])):
                yield Claim(words=(verb["verb"] or verb["act"]) + rest, expected=said)
        is_deed = re.search("已|了", sentence) and not _NEGATION.search(sentence)
        if is_deed and (said := _in_chinese(sentence)):
            yield Claim(words=sentence, expected=said)


def files_in(text: str) -> list[str]:
    return list(dict.fromkeys(_ANY_FILE.findall(text)))


def _sentences(text: str) -> list[str]:
    """Without code, quoted blocks and a list's marks."""
    prose = re.sub(r"(?s)```.*?```|(?m:^>[^\n]*)", "", text[:LONGEST_TEXT])
    sentences = (each.lstrip(" \t*#•✓✅-") for each in _SENTENCE_END.split(prose))
    return [" ".join(sentence.split())[:LONGEST_SENTENCE] for sentence in sentences]


def _with_objects(sentence: str, verbs: list[re.Match[str]]) -> Iterator[tuple[re.Match[str], str]]:
    """Each verb, with the words up to the next."""
    for verb, following in zip(verbs, [*verbs[1:], None], strict=False):
        yield verb, sentence[verb.end() : following.start() if following else None]


def _is_own_deed(sentence: str, verb: re.Match[str]) -> bool:
    before, after = sentence[: verb.start()], sentence[verb.end() :]
    is_quoted = before.count('"') % 2 or before.count("“") > before.count("”")
    clause = "" if verb["joined"] == ", " else re.split(r",|\b(?:but|so)\b", before)[-1]
    # As in "Deleted nothing", and a letter's "Sent on 3 May".
    is_no_deed = re.match(r"(?i) (?:no|nothing|none|0|by|on|at \d)\b|: (?!\S+\.\w)", after)
    if is_quoted or is_no_deed or _NEGATION.search(clause):
        return False
    if not (verb["act"] or _PAST.fullmatch(verb["verb"] or "")):
        return False
    if verb["joined"]:
        is_written = verb["verb"] in ("written", "wrote", "saved")
        return bool(_OF_ITSELF.search(before)) or (verb["joined"] == ", " and is_written)
    return True


def _files_of(verb: re.Match[str], rest: str) -> Expected:
    direct, after = _listed_at_start(rest)
    is_whole = bool(_OBJECT_ENDS.match(after))
    if verb["removes"]:
        return Expected(removes=direct if is_whole else ())
    if direct and verb["writes"] and (is_whole or _EDITS.match(verb["verb"])):
        # "Save a.txt as b.txt" writes b.txt, but "update a.txt to link to b.txt" does not.
        target = _TO.match(after.lstrip("`\"'”’* "))
        return Expected(writes=(target["file"],) if target else direct)
    place = _TO.search(rest) or (_place_in(rest) if _PLACES.match(verb["verb"]) else None)
    if place and not _REFERS.search(rest[: place.start()]):
        return Expected(writes=(place["file"],))
    # As in "move a.pdf into Documents", which does not say what the file is then called.
    return Expected(acts=bool(direct and re.match(r"\W* (?:in|into|to)\b", after)))


def _listed_at_start(rest: str) -> tuple[tuple[str, ...], str]:
    """The files, and the words after them."""
    files, end, found = [], 0, _DIRECT.match(rest)
    while found:
        files.append(found["file"])
        end = found.end()
        found = _NEXT.match(rest, end)
    return tuple(files), rest[end:]


def _place_in(rest: str) -> re.Match[str] | None:
    """The file is where it goes in "put the total in", but not in "write down what is in"."""
    found = _IN.search(rest)
    thing = rest[: found.start()] if found else ""
    is_source = re.search(r"^ (?:up|down|an?)\b|\b(?:of|about|from|for|what|how|is|are) ", thing)
    goes_elsewhere = found and re.search(r"\b(?:to|into|order)\b", rest[found.end() :])
    return None if is_source or goes_elsewhere or len(thing.split()) > 5 else found


def _in_chinese(sentence: str) -> Expected:
    found = list(_CHINESE.finditer(sentence))
    return Expected(
        writes=tuple(each["file"] for each in found if not each["removes"]),
        removes=tuple(each["file"] for each in found if each["removes"]),
    )
