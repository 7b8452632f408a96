"""Cuts a document into passages that are small enough to quote and to embed."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vagus.core.base import digest, one_line
from vagus.memory.importing.reading import Reading, storable
from vagus.memory.types import NewMemory, fingerprint

# In UTF-8, so that a passage says about as much in Chinese as in English.
PASSAGE_BYTES = 900
PLACE_CHARACTERS = 800

_SENTENCE_END = re.compile(r"(?<=[.!?;] )|(?<=[。！？；])")
_DATA_URI = re.compile(
    r"data:[\w.+-]+/[\w.+-]+(?:;[\w=.-]+){0,4},[^\s)\"'>]{40,}(?:\n[A-Za-z0-9+/=]{60,})*"
)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")


@dataclass(frozen=True)
class Passage:
    text: str
    place: str


@dataclass(frozen=True)
class Line:
    number: int
    text: str


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _pieces(line: Line) -> Iterator[Line]:
    if _size(line.text) <= PASSAGE_BYTES:
        yield Line(line.number, line.text + "\n")
        return
    for sentence in _SENTENCE_END.split(line.text + "\n"):
        width = PASSAGE_BYTES * len(sentence) // max(_size(sentence), 1)
        # Wrapping takes quadratic time on a long stretch with no spaces.
        for at in range(0, len(sentence), 50 * PASSAGE_BYTES):
            stretch = sentence[at : at + 50 * PASSAGE_BYTES]
            for piece in textwrap.wrap(stretch, width, drop_whitespace=False):
                yield Line(line.number, piece)


def packed(lines: Iterable[Line]) -> Iterator[tuple[str, int, int]]:
    """Each passage, with its first and last line. It ends at a paragraph's end where it can."""
    held: list[Line] = []
    size = 0
    for piece in (piece for line in lines for piece in _pieces(line)):
        blank = not piece.text.strip()
        if held and size + _size(piece.text) > (PASSAGE_BYTES // 2 if blank else PASSAGE_BYTES):
            yield _joined(held)
            held, size = [], 0
        if held or not blank:
            held.append(piece)
            size += _size(piece.text)
    if held:
        yield _joined(held)


def _joined(held: list[Line]) -> tuple[str, int, int]:
    last = next(line for line in reversed(held) if line.text.strip())
    return "".join(line.text for line in held).strip(), held[0].number, last.number


def _lines(text: str) -> list[Line]:
    """A file that is embedded in the text holds no words. Its line ends stay, for the numbers."""
    text = _DATA_URI.sub(lambda found: "data:…" + "\n" * found[0].count("\n"), text)
    return [Line(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1)]


def _span(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first}-{last}"


def plain_passages(text: str, place: str | None = None) -> list[Passage]:
    return [Passage(words, place or _span(*ends)) for words, *ends in packed(_lines(text))]


def markdown_passages(text: str, *, numbered: bool) -> list[Passage]:
    """`numbered`: the lines are the file's own, so a reader can find them."""
    passages: list[Passage] = []
    for headings, lines in _sections(_lines(text)):
        for words, first, last in packed(lines):
            where = _span(first, last) if numbered else f"part {len(passages) + 1}"
            passages.append(Passage(words, ", ".join(filter(None, [headings, where]))))
    return passages


def _sections(lines: list[Line]) -> Iterator[tuple[str, list[Line]]]:
    """A heading with nothing under it stays with the section that follows."""
    titles: dict[int, str] = {}
    section: list[Line] = []
    fenced = has_body = False
    front_matter_end = _front_matter_end(lines)
    for line, following in zip(lines, [*lines[1:], Line(0, "")], strict=True):
        fenced ^= line.text.lstrip().startswith(("```", "~~~"))
        literal = fenced or line.number <= front_matter_end
        if heading := None if literal else _heading(line.text, following.text):
            if has_body:
                yield " > ".join(titles.values()), section
                section, has_body = [], False
            level, title = heading
            titles = {n: kept for n, kept in titles.items() if n < level} | {level: title}
        else:
            has_body = has_body or bool(line.text.strip(" =-"))
        section.append(line)
    yield " > ".join(titles.values()), section


def _front_matter_end(lines: list[Line]) -> int:
    rules = [line.number for line in lines if line.text == "---"]
    return rules[1] if len(rules) > 1 and rules[0] == 1 else 0


def _heading(line: str, following: str) -> tuple[int, str] | None:
    if marked := _HEADING.fullmatch(line):
        return len(marked[1]), one_line(marked[2], 80)
    if line[:1].isalnum() and (rule := _UNDERLINE.fullmatch(following)):
        return 1 if "=" in rule[1] else 2, one_line(line, 80)
    return None


def as_reading(path: Path, passages: Iterable[Passage], caveats: tuple[str, ...] = ()) -> Reading:
    """A passage's id comes from its words, so one that has only moved is not embedded again."""
    entries: dict[str, NewMemory] = {}
    for passage in passages:
        text = storable(passage.text)
        id = f"doc-{digest(str(path), fingerprint(text))[:12]}"
        source = storable(f"{path}, {passage.place[-PLACE_CHARACTERS:]}")
        entries.setdefault(id, NewMemory(id=id, text=text, kind="document", source=source))
    return Reading(list(entries.values()), caveats=caveats, whole=True)
