"""A message's words, files and quotation, as the brain takes them."""

import asyncio
from dataclasses import dataclass, field

import filetype

from vagus.core.artifacts import plain_name
from vagus.core.orders import MAX_TEXT
from vagus.errors import VagusError
from vagus.sdk.channel.artifacts import Artifacts, BrainAwayError
from vagus.sdk.channel.commands import command_in
from vagus.sdk.channel.errors import LaterError
from vagus.sdk.channel.records import Line, Records
from vagus.sdk.channel.sending import SHORT_WAIT_SECONDS
from vagus.sdk.channel.transport import Incoming, IncomingFile, Quote

LISTEN = "/listen"
MAX_FILES = 20
FETCH_TRIES = 3
RETRY_SECONDS = 1.0


@dataclass
class Taken:
    text: str = ""
    """Empty if nothing is left to pass on."""
    artifacts: list[str] = field(default_factory=list)
    quoted: str = ""
    line: Line = field(default_factory=Line)
    problems: list[str] = field(default_factory=list)
    """One file that fails does not cost the words, or the other files."""


@dataclass
class Intake:
    records: Records
    artifacts: Artifacts

    async def take(self, message: Incoming) -> Taken:
        words, files, taken = message.text, list(message.files), Taken()
        if not (words or files or message.quote):
            raise VagusError("I can take text, pictures, videos, files and recordings.")
        if len(words) > MAX_TEXT:
            raise VagusError(f"A message holds at most {MAX_TEXT} characters. Send it as a file.")
        # With other words a recording stays a file: it may be someone else's.
        if not words and (voice := next((f for f in files if f.kind == "recording"), None)):
            files.remove(voice)
            if not (words := voice.transcript.strip()):
                taken.artifacts.append(await self._store(voice))
        opening = LISTEN if taken.artifacts else words
        stored = await self._store_each(files, taken)
        taken.line = Line(words, next(iter(stored), None))
        if message.quote and not command_in(words)[0]:
            await self._add_quote(message.chat, message.quote, taken)
        if opening or stored:
            taken.text = opening or f"[{', '.join(file.kind for file in files)}]"
        elif taken.quoted or taken.artifacts:
            taken.text = "[forwarded message]"
        return taken

    async def _add_quote(self, chat: str, quote: Quote, taken: Taken) -> None:
        known = self.records.line(chat, quote.id) or Line()
        if known.artifact and len(taken.artifacts) < MAX_FILES:
            taken.artifacts.append(known.artifact)
        else:
            await self._store_each(list(quote.files), taken)
        taken.quoted = known.text or quote.text
        if not (taken.quoted or known.artifact or quote.files):
            taken.quoted = "(an earlier message, no longer known)"
        if len(taken.quoted) > MAX_TEXT:
            taken.problems.append(
                f"I read only the first {MAX_TEXT:,} characters of what you passed on. "
                "Send the rest apart, or as a file."
            )

    async def _store_each(self, files: list[IncomingFile], taken: Taken) -> list[str]:
        room, stored = MAX_FILES - len(taken.artifacts), []
        if files[room:]:
            taken.problems.append(f"I take {MAX_FILES} files at once. Send the rest again.")
        for file in files[:room]:
            try:
                stored.append(await self._store(file))
            except BrainAwayError:
                raise
            except VagusError as error:
                taken.problems.append(str(error))
        taken.artifacts += stored
        return stored

    async def _store(self, file: IncomingFile) -> str:
        try:
            data = await _fetch(file)
        except VagusError as error:
            raise VagusError(f"That {file.kind} did not arrive. {error}") from None
        name = file.name or f"{file.kind}.{filetype.guess_extension(data) or 'bin'}"
        return await self.artifacts.upload(data, plain_name(name))


async def _fetch(file: IncomingFile) -> bytes:
    for _ in range(FETCH_TRIES - 1):
        try:
            return await file.fetch()
        except LaterError as error:
            if (seconds := error.seconds or RETRY_SECONDS) > SHORT_WAIT_SECONDS:
                raise
            await asyncio.sleep(seconds)
    return await file.fetch()
