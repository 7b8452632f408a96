"""load_artifact."""

import codecs
import re
from collections.abc import AsyncIterator
from typing import Annotated

from cachetools import LRUCache
from pydantic import Field

from activities.model import images
from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from activities.tools.results import LONG_RESULT
from vagus.core.artifacts import UNKNOWN_TYPE, Artifact
from vagus.core.base import one_line
from vagus.core.weight import start_within, weight
from vagus.errors import VagusError
from vagus.sdk.context import NeedsApproval

FOOTNOTE_WEIGHT = 200
SNIFFED_CHARACTERS = 4_000
AROUND_A_MATCH = 120

# Only a text's first page needs all of it read, to count its characters.
_lengths: LRUCache[str, int] = LRUCache(1_000)


class NotTextError(VagusError):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(
            f"{artifact.name} ({artifact.media_type}) is neither UTF-8 text nor an image. "
            "You can still give its artifact_id to a tool that takes a file."
        )


async def _unless_its_own(artifact_id: str, context: BrainContext) -> NeedsApproval | None:
    scope = context.scope
    if not scope.confined or await context.services.artifacts.is_attached(scope, artifact_id):
        return None
    return NeedsApproval("Nothing proves that the order is yours, and this file is not its own.")


async def _note_origin(artifact: Artifact, context: BrainContext) -> None:
    """A long result counts as its start did."""
    if artifact.name != LONG_RESULT:
        return
    if spec := (await context.services.toolboxes.of(context.scope)).tools.get(artifact.source):
        context.outside, context.from_web = spec.outside, spec.link is not None
        context.private = not context.from_web


@built_in(effect="read", outside=True, confines=True, check=_unless_its_own)
async def load_artifact(
    artifact_id: str,
    context: BrainContext,
    offset: Annotated[int, Field(ge=0)] = 0,
    find: Annotated[str, Field(max_length=200)] = "",
) -> str:
    """Look at an image, or read a page of a text from the character at `offset`. With `find`,
    list the places that have those words instead."""
    artifacts = context.services.artifacts
    artifact = await artifacts.use(context.scope, artifact_id)
    await _note_origin(artifact, context)
    if artifact.kind == "image":
        return await _show(artifact, context)
    pieces, room = _text(artifact, artifacts.stream(artifact)), context.room - FOOTNOTE_WEIGHT
    try:
        if find.strip():
            return await _search(pieces, find.strip(), offset, room)
        return await _page(artifact, pieces, offset, room)
    except NotTextError as not_text:
        if artifact.media_type != UNKNOWN_TYPE:
            raise
        # A tool that returns bare bytes does not say what they are.
        try:
            return await _show(artifact, context)
        except VagusError:
            raise not_text from None


async def _show(artifact: Artifact, context: BrainContext) -> str:
    await images.prepare(context.services.artifacts, artifact)
    context.pictures.append((artifact.id, artifact.name))
    return f"{artifact.name} is an image. It follows."


async def _text(artifact: Artifact, chunks: AsyncIterator[bytes]) -> AsyncIterator[str]:
    errors = "replace" if artifact.kind == "text" else "strict"
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors)
    is_first = True
    try:
        async for chunk in chunks:
            piece = decoder.decode(chunk)
            if is_first and "\0" in piece[:SNIFFED_CHARACTERS]:
                raise NotTextError(artifact)
            is_first = False
            yield piece
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise NotTextError(artifact) from None


async def _page(artifact: Artifact, pieces: AsyncIterator[str], offset: int, room: int) -> str:
    page, total, known = "", 0, _lengths.get(artifact.id)
    async for piece in pieces:
        page += piece[max(offset - total, 0) :][: room - len(page)]
        total += len(piece)
        if known and len(page) == room:
            break
    page = start_within(page, room)
    total = _lengths[artifact.id] = known or total
    if not total:
        return f"{artifact.name} is empty."
    if not page:
        raise VagusError(f"{artifact.id} has only {total} characters.")
    end = offset + len(page)
    rest = f"Go on at offset {end}." if end < total else "That is the end."
    return f"{page}\n[Characters {offset} to {end} of {total}. {rest}]"


async def _search(pieces: AsyncIterator[str], words: str, offset: int, room: int) -> str:
    lines: list[str] = []
    async for place, passage in _matches(pieces, words, offset):
        line = f"At {place}: {one_line(passage, len(passage))}"
        room -= weight(line) + 1
        if room < 0:
            return "\n".join([*lines, f"[There are more. Search on at offset {place}.]"])
        lines.append(line)
    if not lines:
        return "It does not have those words, in any letter case. Try one short word."
    return "\n".join([*lines, "[That is all. Give a place as `offset` to read on from it.]"])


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
