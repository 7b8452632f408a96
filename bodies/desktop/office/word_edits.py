"""Changing a Word file's words in its XML. Only those that differ are touched, so the rest keep
their formatting, and new ones take that of the words that they replace."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from bodies.desktop.office.package import SPACE, Element, Package, child
from bodies.desktop.office.tables import is_rule, pipe_cells
from bodies.desktop.office.word import parser
from vagus import VagusError

CELL_END = "\x1f"

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_SIGNS = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# A paragraph that holds one of these stays, though its words go.
_NOT_WORDS = (
    "{*}drawing", "{*}pict", "{*}object", "{*}sym", "{*}oMath", "{*}sectPr", "{*}br", "{*}fldChar",
    "{*}footnoteReference", "{*}endnoteReference", "{*}del", "{*}moveFrom",
    "{*}commentRangeStart", "{*}commentRangeEnd", "{*}commentReference",
)  # fmt: skip
_BLOCK_MARK = re.compile(r"^ *(> ?)*(#{1,6} |[-*+] |\d+[.)] )?")
_FORMATTED = re.compile(r"\*\*\S.*\*\*|^#{1,6} |\]\(https?:|^\|.*\|$", re.MULTILINE)
_WORDS = re.compile(r"[A-Za-z0-9À-ɏ]+|.", re.DOTALL)
_ONLY_WORDS = (
    "In a Word file edit_file changes words and paragraphs, but not {}. Append with write_file, "
    "or write a new file."
)


class _Piece(NamedTuple):
    element: Element
    """Some text or a sign in a run, or a paragraph for its end."""
    text: str


class Story:
    """Paragraphs as one text."""

    def __init__(self, paragraphs: list[Element]) -> None:
        self._pieces = [piece for paragraph in paragraphs for piece in _pieces(paragraph)]
        self._blank = set(paragraphs).difference(piece.element for piece in self._pieces)
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces)]
        self.text = "".join(piece.text for piece in self._pieces)

    def replace(self, found: list[re.Match[str]], old: str, new: str) -> None:
        # What is added after a paragraph must not go into the next, which may be a table's.
        if old.endswith("\n") and new.startswith(old) and not new.endswith("\n"):
            new += "\n"
        if old.endswith("\n") and new.endswith("\n"):
            old, new = old[:-1], new[:-1]
        differences, written = list(_differences(old, new)), []
        # From the end, so that the places before stay true.
        for at in (each.start() for each in reversed(found)):
            for start, end, text in reversed(differences):
                written += self._splice(at + start, at + end, text)
        for element in dict.fromkeys(written):
            _break_up(element)

    def _splice(self, start: int, end: int, text: str) -> list[Element]:
        """Gives the element that has taken `text`."""
        if start == len(self.text):
            start, end, text = start - 1, start - 1, f"\n{text}"
        first = bisect_right(self._starts, start) - 1
        covered = range(first, bisect_right(self._starts, end - 1) if end > start else first)
        holder, offset = self._holder(first, start, end) if text else (None, 0)
        for at in covered:
            if (element := self._pieces[at].element).tag == f"{_W}t":
                kept, base = element.text or "", self._starts[at]
                _set(element, kept[: max(start - base, 0)] + kept[end - base :])
            elif element.tag != f"{_W}p":
                element.getparent().remove(element)
        if holder is not None:
            kept = holder.text or ""
            _set(holder, kept[:offset] + text + kept[offset:])
        for element in (self._pieces[at].element for at in reversed(covered)):
            if element.tag == f"{_W}p":
                _join(element, self._blank)
        return [] if holder is None else [holder]

    def _holder(self, at: int, start: int, end: int) -> tuple[Element, int]:
        """Added words go on in the formatting before them."""
        is_text = [self._pieces[max(n, 0)].element.tag == f"{_W}t" for n in (at - 1, at)]
        if at and is_text[0] and start == self._starts[at] and (end == start or not is_text[1]):
            at -= 1
        elif not is_text[1]:
            element = self._pieces[at].element
            if element.tag == f"{_W}p":
                return child(child(element, "r"), "t"), 0
            element.addprevious(made := etree.Element(f"{_W}t"))
            return made, 0
        return self._pieces[at].element, start - self._starts[at]


class WordFile:
    def __init__(self, data: bytes) -> None:
        self._package = package = Package(data)
        kinds = ("header", "footer", "footnotes", "endnotes")
        others = (part for kind in kinds for part in package.related(package.main, kind).values())
        self._parts = list(dict.fromkeys([package.main, *others]))
        if package.read(package.main).tag != f"{_W}document":
            raise ValueError("no Word file")
        self._saved = {part: etree.tostring(package.read(part)) for part in self._parts}

    def story(self, echoes: bool = False) -> Story:
        """A text box is saved twice: its echo is for old programs."""
        paragraphs = (p for part in self._parts for p in self._package.read(part).iter(f"{_W}p"))
        return Story([p for p in paragraphs if _is_inside(p, "{*}Fallback") == echoes])

    def to_bytes(self) -> bytes:
        for part, saved in self._saved.items():
            if etree.tostring(self._package.read(part)) != saved:
                self._package.change(part)
        return self._package.to_bytes()


def as_words(old: str, new: str, text: str) -> tuple[str, str]:
    """A model has read the file as Markdown, whose marks are not in `text`."""
    old, new = (re.sub(r"\n{2,}", "\n", each) for each in (old, new))
    if not adds_marks(old, new) and pattern_for(old).search(text):
        return old, new
    addresses = [set(re.findall(r"\]\(([^)]*)\)", each)) for each in (old, new)]
    words = _unmarked(old), _unmarked(new)
    if addresses[1] - addresses[0] or words[0] == words[1]:
        raise VagusError(_ONLY_WORDS.format("their formatting or where links lead"))
    return words


def adds_marks(old: str, new: str) -> bool:
    return bool(_FORMATTED.search(new) and not _FORMATTED.search(old))


def readable(text: str) -> str:
    return text.replace(CELL_END, " | ")


def pattern_for(old: str) -> re.Pattern[str]:
    return re.compile("[ \xa0\u202f]".join(map(re.escape, re.split("[ \xa0\u202f]", old))))


def _unmarked(markdown: str) -> str:
    inline, text = parser(), ""

    def words(line: str) -> str:
        tokens = inline.parseInline(line)[0].children or []
        return "".join("\n" if token.type == "softbreak" else token.content for token in tokens)

    for line in (line for line in markdown.split("\n") if not is_rule(line)):
        if not line and text.endswith(CELL_END):
            continue
        if re.search(r"^\||(?<!\\) \| ", line):
            text += CELL_END.join(map(words, pipe_cells(line))) + CELL_END
        else:
            text += words(_BLOCK_MARK.sub("", line).rstrip(" \\")) + "\n"
    return text[:-1]


def _differences(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """Spans of `old`, each with what takes its place."""
    if old.count(CELL_END) != new.count(CELL_END):
        raise VagusError(_ONLY_WORDS.format("how many rows or cells a table has"))
    base = 0
    for before, after in zip(old.split(CELL_END), new.split(CELL_END), strict=True):
        olds, news = _WORDS.findall(before), _WORDS.findall(after)
        starts = [base + at for at in (0, *accumulate(map(len, olds)))]
        for kind, a, b, c, d in SequenceMatcher(None, olds, news).get_opcodes():
            if kind != "equal":
                yield starts[a], starts[b], "".join(news[c:d])
        base += len(before) + 1


def _pieces(paragraph: Element) -> Iterator[_Piece]:
    found = [
        _Piece(element, _SIGNS.get(element.tag) or element.text or "")
        for run in paragraph.iter(f"{_W}r")
        if next(run.iterancestors(f"{_W}p", f"{_W}del", f"{_W}moveFrom")) is paragraph
        for element in run.iterchildren(f"{_W}t", *_SIGNS)
        if element.get(f"{_W}type", "textWrapping") == "textWrapping"
    ]
    yield from (found := [piece for piece in found if piece.text])
    if paragraph.getparent().tag == f"{_W}tc" and _next_paragraph(paragraph) is None:
        yield _Piece(paragraph, CELL_END)
    elif found:
        yield _Piece(paragraph, "\n")


def _is_inside(element: Element, tag: str) -> bool:
    return next(element.iterancestors(tag), None) is not None


def _next_paragraph(paragraph: Element) -> Element | None:
    return next(paragraph.itersiblings(f"{_W}p", f"{_W}tbl", f"{_W}sdt"), None)


def _has_words(paragraph: Element) -> bool:
    has_a_tab = paragraph.find(f".//{_W}r/{_W}tab") is not None
    return has_a_tab or any(each.text for each in paragraph.iter(f"{_W}t"))


def _set(element: Element, text: str) -> None:
    element.text = text
    element.set(SPACE, "preserve")


def _join(paragraph: Element, blank: set[Element]) -> None:
    """Its end was deleted. If its words were too, the next keeps its own style."""
    following = _next_paragraph(paragraph)
    if not _has_words(paragraph):
        if following is not None and next(paragraph.iter(*_NOT_WORDS), None) is None:
            paragraph.getparent().remove(paragraph)
        return
    while following in blank:
        following = _next_paragraph(following)
    if following is None:
        return
    if following.tag != paragraph.tag or following.find(f"{_W}pPr/{_W}sectPr") is not None:
        raise VagusError(_ONLY_WORDS.format("across the edge of a table or a section"))
    paragraph.extend([each for each in following if each.tag != f"{_W}pPr"])
    following.getparent().remove(following)


def _break_up(element: Element) -> None:
    """Turns the tabs and the line ends in a text into Word's tabs and paragraphs."""
    first, *rest = re.split(r"([\t\n])", element.text)
    _set(element, first)
    for sign, text in zip(rest[::2], rest[1::2], strict=True):
        element.addnext(following := etree.Element(f"{_W}t"))
        _set(following, text)
        run = element.getparent()
        if sign == "\n" and run.getparent().tag == f"{_W}p":
            _split_before(following)
        else:
            element.addnext(etree.Element(f"{_W}tab" if sign == "\t" else f"{_W}br"))
        element = following


def _split_before(element: Element) -> None:
    run = element.getparent()
    paragraph = run.getparent()
    new_run, new_paragraph = etree.Element(run.tag), etree.Element(paragraph.tag)
    new_run.extend([*map(deepcopy, run.findall(f"{_W}rPr")), element, *element.itersiblings()])
    new_paragraph.extend([*map(deepcopy, paragraph.findall(f"{_W}pPr")), new_run])
    new_paragraph.extend(list(run.itersiblings()))
    paragraph.addnext(new_paragraph)
    # A section ends at its last paragraph.
    for section in paragraph.findall(f"{_W}pPr/{_W}sectPr"):
        section.getparent().remove(section)
