"""What an artifact says, a page at a time. A document is read once, and its text is then kept."""

import asyncio
import codecs
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

from cachetools import LRUCache

from vagus.artifacts.service import Artifacts
from vagus.core.artifacts import DETAILED_TYPE, RESULT_TYPE, Artifact
from vagus.core.base import one_line
from vagus.core.scope import Scope
from vagus.core.weight import start_within, weight
from vagus.documents import (
    MAX_DOCUMENT_BYTES,
    TEXT_KINDS,
    Document,
    Kind,
    NotTextError,
    decode,
    kind_of,
    read_document_async,
)
from vagus.errors import VagusError

# A longer text is streamed, in the encoding of its start.
WHOLE_TEXT_BYTES = 8 * 2**20
KEPT_CHARACTERS = 32 * 2**20
FOOTNOTE_WEIGHT = 250
NOTES_CHARACTERS = 400
AROUND_A_MATCH = 120
LABEL_CHARACTERS = 300
CANNOT_SEE = "You cannot see images, so its scans and pictures are not shown. Do not guess; say so."

_MARKER = re.compile(r"\[(?:page|slide|picture)[^\]\n]*\]")


@dataclass(frozen=True)
class _Content:
    kind: Kind
    text: str = ""
    streamed_as: str | None = None
    """The encoding of a text that is not held."""
    skipped: int = 0
    """The bytes of its byte order mark."""
    scans: tuple[tuple[int, int], ...] = ()
    """Each scanned page's number, and where it starts in the text."""
    has_pictures: bool = False
    """Some of it has to be seen: scanned pages, pasted pictures, or those attached to mail."""
    notes: str = ""
    problems: str = ""
    """Those of the notes that say what was left out."""


@dataclass(frozen=True)
class Page:
    text: str
    pictures: tuple[tuple[str, str], ...] = ()
    """Each one's artifact id and label."""


_contents: LRUCache[tuple[str, bool], _Content] = LRUCache(
    KEPT_CHARACTERS, getsizeof=lambda content: min(len(content.text) + 1_000, KEPT_CHARACTERS)
)
# Only a streamed text's first page needs all of it read, to count its characters.
_lengths: LRUCache[str, int] = LRUCache(1_000)


@dataclass(frozen=True)
class Reader:
    artifacts: Artifacts
    artifact: Artifact
    _content: _Content

    @classmethod
    async def open(cls, artifacts: Artifacts, artifact: Artifact, source: bool = False) -> "Reader":
        """Raises NotTextError for what is neither text, a document nor a picture."""
        if (content := _contents.get((artifact.id, source))) is None:
            content = _contents[artifact.id, source] = await _read(artifacts, artifact, source)
        return cls(artifacts, artifact, content)

    @property
    def is_picture(self) -> bool:
        return self._content.kind == "picture" and not self._content.has_pictures

    async def page(self, scope: Scope, offset: int, room: int, pictures: int | None) -> Page:
        """`pictures` is the room for those, or None for a model that cannot see. The text ends
        before the first scanned page that does not fit, so that going on misses none."""
        content = self._content
        text, total = await self._text_at(offset, room - FOOTNOTE_WEIGHT - weight(content.notes))
        if offset and not text:
            raise VagusError(f"{self.artifact.id} has only {total} characters.")
        scans = [scan for scan in content.scans if offset <= scan[1] < offset + len(text)]
        has_unplaced = content.has_pictures and not content.scans and not offset
        seen = Page("")
        if pictures is None:
            seen = Page(CANNOT_SEE if scans or has_unplaced else "")
        elif has_unplaced:
            seen = await self._pictures(scope, 1, pictures, every_page=False)
        elif scans:
            if pictures < len(scans):
                text = text[: scans[pictures][1] - offset]
            seen = await self._pictures(scope, scans[0][0], min(pictures, len(scans)), False)
            seen = Page("", seen.pictures)
        end = offset + len(text)
        rest = f"Go on at offset {end}." if end < total else "That is the end."
        span = f"Characters {offset} to {end} of {total}. {rest}" if total else "It has no text."
        footnote = " ".join(filter(None, [span, content.notes, seen.text]))
        return Page(f"{text}\n[{footnote}]" if text else f"[{footnote}]", seen.pictures)

    async def whole(self, most: int) -> str:
        """For a script. What a document's text lacks is said in a last line."""
        content, name, pieces, size = self._content, self.artifact.name, [], 0
        async for piece in self._pieces():
            pieces.append(piece)
            if (size := size + len(piece)) > most:
                raise VagusError(f"{name} has over {most:,} characters. Save it, and read parts.")
        text, to_see = "".join(pieces), "ask_model(prompt, files=[...]) can look at"
        if not (content.kind == "picture" or content.has_pictures):
            return f"{text}\n[{content.problems}]" if content.problems else text
        if not _MARKER.sub("", text).strip():
            raise VagusError(f"{name} has pictures and no text. {to_see} it.")
        return f"{text}\n[This text lacks what its scans or pictures show. {to_see} those.]"

    async def look(self, scope: Scope, first: int, pictures: int | None) -> Page:
        """A PDF's pages from the `first` on, or the pictures within another document."""
        name = self.artifact.name
        if pictures is None:
            return Page(CANNOT_SEE)
        seen = Page("")
        if self._content.kind != "text":
            seen = await self._pictures(scope, first, pictures, every_page=True)
        if not (seen.pictures or seen.text):
            raise VagusError(f"{name} has nothing to look at from page {first}. Read its text.")
        return Page(
            f"Pictures from {name} follow. {seen.text or 'They are the last.'}", seen.pictures
        )

    async def search(self, words: str, offset: int, room: int) -> str:
        lines: list[str] = []
        notes = f" {self._content.notes}".rstrip()
        room -= FOOTNOTE_WEIGHT + weight(notes)
        if self._content.has_pictures:
            notes += " Its scans and pictures cannot be searched."
        async for place, passage in _matches(self._pieces(), words, offset):
            line = f"At {place}: {one_line(passage, len(passage))}"
            room -= weight(line) + 1
            if room < 0:
                return "\n".join([*lines, f"[There are more. Search on at offset {place}.{notes}]"])
            lines.append(line)
        if not lines:
            return f"It does not have those words, in any letter case. Try one short word.{notes}"
        end = f"[That is all. Give a place as `offset` to read on from it.{notes}]"
        return "\n".join([*lines, end])

    async def _text_at(self, offset: int, room: int) -> tuple[str, int]:
        """With the length of the whole."""
        room = max(room, 1)
        page, total, known = "", 0, _lengths.get(self.artifact.id)
        if not self._content.streamed_as:
            text = self._content.text
            return start_within(text[offset : offset + room], room), len(text)
        async for piece in self._pieces():
            page += piece[max(offset - total, 0) :][: room - len(page)]
            total += len(piece)
            if known and len(page) == room:
                break
        total = _lengths[self.artifact.id] = known or total
        return start_within(page, room), total

    async def _pieces(self) -> AsyncIterator[str]:
        content = self._content
        if not content.streamed_as:
            yield content.text
            return
        decoder = codecs.getincrementaldecoder(content.streamed_as)("replace")
        after_mark = range(content.skipped, self.artifact.size)
        async for chunk in self.artifacts.stream(self.artifact, after_mark):
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)

    async def _pictures(self, scope: Scope, first: int, most: int, every_page: bool) -> Page:
        """Its text says how to see those that did not fit."""
        artifact, next_page, shown = self.artifact, first or None, []
        if most:
            async with self.artifacts.file(artifact) as path:
                document = await read_document_async(
                    path,
                    artifact.name,
                    artifact.media_type,
                    pictures=most,
                    from_page=first,
                    every_page=every_page,
                )
            next_page = document.next_page
            for picture in document.pictures:
                label = one_line(f"{artifact.name}, {picture.place}", LABEL_CHARACTERS)
                kept = await self.artifacts.save(
                    picture.jpeg,
                    name=f"{label}.jpg",
                    source=artifact.source,
                    media_type=DETAILED_TYPE,
                    scope=scope,
                )
                shown.append((kept.id, label))
        return Page(f"See more pictures with page={next_page}." if next_page else "", tuple(shown))


async def _read(artifacts: Artifacts, artifact: Artifact, as_source: bool) -> _Content:
    name, media_type = artifact.name, artifact.media_type
    if media_type == RESULT_TYPE:
        return _Content("text", streamed_as="utf-8")
    try:
        if artifact.size > MAX_DOCUMENT_BYTES:
            return await _read_text(artifacts, artifact)
        async with artifacts.file(artifact) as path:
            kind = await asyncio.to_thread(kind_of, path, name, media_type)
            # A scanner's TIFF has pages.
            if kind == "picture" and media_type != "image/tiff":
                return _Content(kind)
            if kind in ("text", "csv") or (as_source and kind in TEXT_KINDS):
                return await _read_text(artifacts, artifact)
            return _content_of(await read_document_async(path, name, media_type, pictures=0))
    except NotTextError:
        is_huge = artifact.size > MAX_DOCUMENT_BYTES
        small = f" of up to {MAX_DOCUMENT_BYTES // 10**6} MB" if is_huge else ""
        raise NotTextError(
            f"{name} ({media_type}) is not text, nor a document or picture{small} that can be "
            "read. You can still give its artifact_id to a tool that takes a file."
        ) from None


async def _read_text(artifacts: Artifacts, artifact: Artifact) -> _Content:
    is_long = artifact.size > WHOLE_TEXT_BYTES
    part = range(min(artifact.size, WHOLE_TEXT_BYTES))
    data = b"".join([chunk async for chunk in artifacts.stream(artifact, part)])
    decoded = await asyncio.to_thread(decode, data, artifact.name, partial=is_long)
    if is_long:
        notes = f"It is read as {decoded.encoding}, going by its start. \ufffd marks what is not."
        return _Content("text", "", decoded.encoding, len(decoded.mark), notes=notes)
    return _Content("text", decoded.text, notes=" ".join(decoded.caveats))


def _content_of(document: Document) -> _Content:
    numbers = {f"page {number}": number for number in document.scans}
    scans, at = [], 0
    for part in document.parts:
        at = document.text.find(f"[{part.place}]", at) if part.place else at
        if part.place in numbers:
            scans.append((numbers[part.place], at))
        at += len(part.text.rstrip("\n"))
    return _Content(
        document.kind,
        document.text,
        scans=tuple(scans),
        has_pictures=document.next_page is not None,
        notes=one_line(" ".join(document.notes), NOTES_CHARACTERS),
        problems=one_line(" ".join(document.problems), NOTES_CHARACTERS),
    )


async def _matches(
    pieces: AsyncIterator[str], words: str, offset: int
) -> AsyncIterator[tuple[int, str]]:
    """Each place from `offset` on, with the text around it."""
    wanted, reach = re.compile(re.escape(words), re.IGNORECASE), len(words) + AROUND_A_MATCH
    held, start, has_ended = "", 0, False
    while not has_ended:
        piece = await anext(pieces, None)
        held, has_ended = held + (piece or ""), piece is None
        # A match near the end waits for the next piece, which may hold the rest of it.
        settled = len(held) if has_ended else len(held) - reach
        for found in wanted.finditer(held, max(offset - start, 0)):
            if (at := found.start()) >= settled:
                break
            yield start + at, held[max(at - AROUND_A_MATCH, 0) : at + reach]
        offset = max(offset, start + settled)
        dropped = max(settled - AROUND_A_MATCH, 0)
        held, start = held[dropped:], start + dropped
