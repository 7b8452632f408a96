"""How calls and undos have ended: journalled first, then sent, and found again for a repeat."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from dataclasses import replace

from vagus.core.tools import GLANCE, ToolSpec
from vagus.disk import size_of
from vagus.sdk.context import CallContext
from vagus.sdk.journal import Journal, JournalEntry
from vagus.sdk.protocol import MAX_FRAME_BYTES, Result
from vagus.sdk.results import undo_data_of, whole_characters, with_changes

MAX_RECENT = 256

log = logging.getLogger(__name__)


class Outcomes:
    def __init__(self, journal: Journal, send: Callable[[Result], None]) -> None:
        self._journal, self._send = journal, send
        # A read may repeat, so its result stays in memory only, and only for a while.
        self._recent: dict[str, JournalEntry] = {}

    def find(self, id: str) -> JournalEntry | None:
        return self._recent.get(id) or self._journal.find(id)

    async def conclude(
        self, entry: JournalEntry, spec: ToolSpec, context: CallContext, result: Result
    ) -> None:
        """As `finish`, with all that the tool has set on its context."""
        undo_data, folder = undo_data_of(spec, context.undo_data), context.undo_folder
        kept_bytes = await asyncio.to_thread(size_of, folder) if folder and folder.exists() else 0
        left = undo_data_of(spec, context.undo_left) if result.status == "failed" else None
        # From an undo, `untouched` would say that its call never ran.
        untouched = result.untouched and not entry.undoes
        result = with_changes(result, context.changes, context.bulk)
        result = result.but(undoable=undo_data is not None, untouched=untouched)
        result = result.but(summary=whole_characters(context.summary))
        self.finish(
            replace(entry, undo_data=undo_data), result, spec.effect != "read", kept_bytes, left
        )
        if undo_data:
            await self._journal.trim()

    def finish(
        self,
        entry: JournalEntry,
        result: Result,
        durable: bool = True,
        kept_bytes: int = 0,
        left: str | None = None,
    ) -> None:
        entry = replace(entry, result=result)
        if durable:
            try:
                self._journal.write(entry, kept_bytes, left)
            except sqlite3.Error as error:
                log.error("The result of %s could not be journalled: %s", entry.id, error)
                result = result.but(undoable=False)
                self._remember(replace(entry, result=result))
        elif entry.tool != GLANCE:
            self._remember(entry)
        self._send(result)

    def _remember(self, entry: JournalEntry) -> None:
        self._recent[entry.id] = entry
        while (
            len(self._recent) > MAX_RECENT
            or sum(map(_size, self._recent.values())) > 2 * MAX_FRAME_BYTES
        ):
            del self._recent[next(iter(self._recent))]


def _size(entry: JournalEntry) -> int:
    result = entry.result
    return len(result.text) + len(result.file.base64 if result.file else "") if result else 0
