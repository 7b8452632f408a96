"""Takes in what was read from a file. Importing again changes only what has changed."""

from collections import Counter
from typing import Any

from sqlalchemy import Row

from vagus.core.base import digest
from vagus.memory.keeper import CORRECTION, Keeper
from vagus.memory.store import Memories, Record
from vagus.memory.types import Batch, Kept, Memory, Tally, fingerprint
from vagus.store.tables import now


class Imports:
    def __init__(self, store: Memories, keeper: Keeper) -> None:
        self._store = store
        self._keeper = keeper

    async def take(self, agent: str, batch: Batch) -> Tally:
        untimed = now()
        read = [
            Memory(**entry.model_dump(exclude={"time"}), agent=agent, time=entry.time or untimed)
            for entry in batch.entries
        ]
        records = [
            record.but(file=batch.file, position=position)
            for position, record in enumerate(await self._keeper.records(read), batch.start)
        ]
        counts: Counter[str] = Counter()
        fresh: dict[str, Record] = {}
        moved = []
        async with self._store.change(agent) as change:
            known = await change.known({i for r in records for i in (r.memory.id, _longer_id(r))})
            withdrawn = await change.withdrawn_passages()
            for entry, record in zip(batch.entries, records, strict=True):
                row = known.get(entry.id)
                renamed = entry.id in fresh or bool(row and not _is_same_line(row, record))
                if renamed or _longer_id(record) in known:
                    record = record.but(memory=record.memory.but(id=_longer_id(record)))
                    row = known.get(record.memory.id)
                if row and entry.time is None and row.fingerprint == fingerprint(entry.text):
                    record = record.but(memory=record.memory.but(time=row.time))
                outcome = "unchanged" if record.memory.id in fresh else _outcome(row, record)
                if entry.kind == "document" and fingerprint(record.memory.text) in withdrawn:
                    outcome = "forgotten"
                counts[outcome] += 1
                if outcome in ("added", "changed"):
                    counts["renamed"] += renamed and row is None
                    fresh[record.memory.id] = record
                elif outcome == "unchanged" and row and _has_moved(row, record):
                    moved.append(record)
            await self._keeper.drop(change, fresh.keys() & known.keys())
            await change.insert(list(fresh.values()))
            await change.move(moved)
        return Tally(**counts)

    async def keep_only(self, agent: str, kept: Kept) -> Tally:
        async with self._store.change(agent) as change:
            gone = (await change.passages(kept.file)).difference(kept.ids)
            unmatched: set[str] = set()
            if kept.ids:
                unmatched = (await change.passages(kept.file, "forgotten")).difference(kept.ids)
                # The owner's corrections last as long as the document does.
                gone = {id for id in gone if not id.startswith(CORRECTION)}
            await self._keeper.retire(change, gone, "removed")
        return Tally(removed=len(gone), unmatched=len(unmatched))


def _longer_id(record: Record) -> str:
    """For a line whose id another memory has: logs often number their lines from 1."""
    return f"{record.memory.id}@{digest(record.file, record.memory.conversation)[:6]}"


def _is_same_line(row: Row[Any], record: Record) -> bool:
    memory = record.memory
    same_words = row.fingerprint == fingerprint(memory.text)
    same_moment = (row.speaker, row.time) == (memory.speaker, memory.time)
    return row.conversation == memory.conversation and (
        row.file == record.file or same_words or same_moment
    )


def _outcome(row: Row[Any] | None, record: Record) -> str:
    if row is None or row.state == "removed":
        return "added"
    if row.state != "live":
        return "forgotten"
    memory = record.memory
    same = (row.text, row.speaker, row.time) == (memory.text, memory.speaker, memory.time)
    return "unchanged" if same else "changed"


def _has_moved(row: Row[Any], record: Record) -> bool:
    source = record.memory.source or ""
    # A passage that came by way of an export goes back to its own file.
    belongs = row.file == record.file or source.startswith(f"{record.file}, ")
    place = (record.file, record.memory.source, record.position)
    return belongs and (row.file, row.source, row.position) != place
