"""ChatGPT's export: the .zip as it is downloaded, or the conversations.json files in it."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from vagus.core.base import digest, explain, one_line
from vagus.documents import decode
from vagus.errors import VagusError
from vagus.memory.importing.passages import plain_passages
from vagus.memory.importing.reading import START_BYTES, Reading, start_of, storable
from vagus.memory.types import NewMemory

MAX_EXPORT_BYTES = 2_000_000_000
MAX_CONVERSATION_CHARACTERS = 200_000_000
# No more of one memory is embedded.
WHOLE_MESSAGE_CHARACTERS = 2_000
# A turn with no speaker is the owner's.
SPEAKERS = {"user": None, "assistant": "ChatGPT"}
MACHINERY = ("system", "developer", "tool")
AGAIN = "Download the export again."

_MEMBER = re.compile(r"(.*/)?conversations(-\d+)?\.json")
_MAPPING = re.compile(r'"mapping"\s*:\s*\{')
_BETWEEN = re.compile(r"[\s,\[\]]*")
# What ChatGPT's own pages show as a link to a source.
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】]*】")


class _Author(BaseModel):
    role: str


class _Message(BaseModel):
    author: _Author
    content: dict[str, Any] | None = None
    create_time: datetime | None = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class _Node(BaseModel):
    parent: str | None = None
    message: _Message | None = None


class _Conversation(BaseModel):
    mapping: dict[str, _Node]
    current_node: str | None = None
    conversation_id: str | None = None
    id: str | None = None
    title: str | None = None
    create_time: datetime | None = None


def is_export(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (".zip", ".json") or not path.is_file():
        return False
    if suffix == ".json":
        start = start_of(path, "[{")
        return bool(_MAPPING.search(start)) and '"parent"' in start
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return any(map(_MEMBER.fullmatch, archive.namelist()))
    return False


def is_viewer(path: Path) -> bool:
    """An unpacked export has all its conversations again, in a page's script."""
    return path.name == "chat.html" and any(map(is_export, path.parent.glob("conversations*.json")))


def read_export(path: Path) -> Reading:
    entries: dict[str, NewMemory] = {}
    problems = []
    for name, file in _files(path):
        number = 0
        try:
            for number, data in enumerate(_objects(file), 1):
                place = f"{name}conversation {number}"
                try:
                    chat = _Conversation.model_validate(data)
                    entries |= {turn.id: turn for turn in _turns(chat, path.name)}
                except ValidationError as error:
                    problems.append(f"{place}: {explain(error)}.")
                    continue
                for role in _unknown_roles(chat):
                    problems.append(f"{place}: Messages of the unknown role {role!r} are left out.")
        except (ValueError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error):
            damage = f"It is cut short or damaged from here on. {AGAIN}"
            problems.append(f"{name}conversation {number + 1}: {damage}")
    return Reading(list(entries.values()), problems)


def _files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Each with what to put before a place in it."""
    if path.suffix.lower() == ".json":
        _require_size(path.stat().st_size)
        with path.open("rb") as file:
            yield "", file
        return
    with zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if _MEMBER.fullmatch(each.filename)]
        _require_size(sum(member.file_size for member in members))
        for member in sorted(members, key=lambda each: each.filename):
            try:
                packed = archive.open(member)
            except (RuntimeError, zipfile.BadZipFile):
                raise VagusError("It is locked or damaged. Unpack it, and import that.") from None
            with packed:
                yield f"{member.filename}, ", packed


def _require_size(size: int) -> None:
    if size > MAX_EXPORT_BYTES:
        raise VagusError(f"Its conversations are over {MAX_EXPORT_BYTES // 10**9} GB. Split them.")


def _objects(file: IO[bytes]) -> Iterator[object]:
    """One conversation at a time: parsed whole, an export takes many times its size in memory."""
    start = decode(file.read(START_BYTES), partial=True)
    file.seek(len(start.mark))
    text, decoder = (
        io.TextIOWrapper(file, start.encoding, "replace"),
        json.JSONDecoder(strict=False),
    )
    held, at = "", 0
    while True:
        at = gap.end() if (gap := _BETWEEN.match(held, at)) else at
        try:
            data, at = decoder.raw_decode(held, at)
        except ValueError:
            more = text.read(max(len(held) - at, START_BYTES))
            held, at = held[at:] + more, 0
            if not held:
                return
            if not more or len(held) > MAX_CONVERSATION_CHARACTERS:
                raise
        else:
            yield data


def _turns(chat: _Conversation, file: str) -> Iterator[NewMemory]:
    label = chat.conversation_id or chat.id or digest(chat.title, str(chat.create_time))
    source = storable(f"{file}, {one_line(chat.title or 'untitled', 200)}")
    for node, message in _shown_branch(chat):
        is_hidden = (message.metadata or {}).get("is_visually_hidden_from_conversation")
        is_for_a_tool = message.recipient not in (None, "all")
        if message.author.role not in SPEAKERS or is_hidden or is_for_a_tool:
            continue
        for number, text in enumerate(_pieces(_words(message))):
            yield NewMemory(
                id=f"chatgpt-{digest(label, node, number)[:16]}",
                text=text,
                kind="turn",
                speaker=SPEAKERS[message.author.role],
                conversation=label,
                source=source,
                time=message.create_time or chat.create_time,
            )


def _unknown_roles(chat: _Conversation) -> list[str]:
    roles = {message.author.role for _, message in _shown_branch(chat) if _words(message)}
    return sorted(one_line(role, 40) for role in roles.difference(SPEAKERS, MACHINERY))


def _shown_branch(chat: _Conversation) -> list[tuple[str, _Message]]:
    """An edit or a new try starts a branch, and takes the place of what was said there before."""
    nodes, at = dict(chat.mapping), chat.current_node
    if at not in nodes:
        parents = {node.parent for node in nodes.values()}
        leaves = [id for id in reversed(nodes) if id not in parents]
        at = max(leaves, key=lambda id: _seconds(nodes[id].message), default=None)
    branch = []
    while at is not None and (node := nodes.pop(at, None)):
        if node.message:
            branch.append((at, node.message))
        at = node.parent
    return branch[::-1]


def _seconds(message: _Message | None) -> float:
    return message.create_time.timestamp() if message and message.create_time else 0


def _words(message: _Message) -> str:
    """Pictures and sound have no `text`, and reasoning and tools' output have no `parts`."""
    parts = (message.content or {}).get("parts")
    texts = [
        part.get("text") if isinstance(part, dict) else part
        for part in (parts if isinstance(parts, list) else [parts])
    ]
    words = "\n".join(text for text in texts if isinstance(text, str))
    return storable(_CITATION.sub("", words)).strip()


def _pieces(words: str) -> list[str]:
    if len(words) <= WHOLE_MESSAGE_CHARACTERS:
        return [words] if words else []
    return [passage.text for passage in plain_passages(words)]
