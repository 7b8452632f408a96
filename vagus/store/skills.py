"""The user's skills, and those that each body last sent."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

from cachetools import LRUCache
from sqlalchemy import Column, Executable, LargeBinary, Select, Table, delete, select

from vagus.core.base import digest
from vagus.core.skills import Skill, body_source, key_of
from vagus.store.database import Database
from vagus.store.tables import Words, metadata

skills = Table(
    "skills",
    metadata,
    Column("source", Words, primary_key=True),
    Column("key", Words, primary_key=True),
    Column("digest", Words, nullable=False),
    Column("content", Words, nullable=False),
)

skill_files = Table(
    "skill_files",
    metadata,
    Column("source", Words, primary_key=True),
    Column("key", Words, primary_key=True),
    Column("path", Words, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

Files = Mapping[str, bytes]


class Skills:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._read: LRUCache[str, Skill] = LRUCache(4_096)

    async def of(self, sources: Collection[str]) -> list[Skill]:
        """One small query, unless a skill has changed."""
        wanted = skills.c.source.in_(sources)
        query = select(skills.c.digest).where(wanted).order_by(skills.c.source)
        digests = [row.digest for row in await self._db.rows(query)]
        if all(each in self._read for each in digests):
            return [self._read[each] for each in digests]
        rows = await self._db.rows(query.add_columns(skills.c.content))
        found = {row.digest: Skill.model_validate_json(row.content) for row in rows}
        self._read.update(found)
        return list(found.values())

    async def bodies(self) -> list[str]:
        """Those that have sent a skill."""
        prefix, sources = body_source(""), await self._db.rows(select(skills.c.source).distinct())
        return [source.removeprefix(prefix) for (source,) in sources if source.startswith(prefix)]

    async def file(self, skill: Skill, path: str) -> bytes | None:
        row = await self._db.row(_files_of(skill).where(skill_files.c.path == path))
        return row.data if row else None

    async def files(self, skill: Skill) -> dict[str, bytes]:
        return {row.path: row.data for row in await self._db.rows(_files_of(skill))}

    async def put(self, skill: Skill, files: Files) -> None:
        await self._db.write(*_removal(skill.source, skill.key), *self._insertion(skill, files))

    async def remove(self, skill: Skill) -> None:
        await self._db.write(*_removal(skill.source, skill.key))

    async def replace_all(self, source: str, given: Sequence[tuple[Skill, Files]]) -> None:
        stored = await self._db.rows(select(skills.c.digest).where(skills.c.source == source))
        if {row.digest for row in stored} != {digest_of(*each) for each in given}:
            inserts = [statement for each in given for statement in self._insertion(*each)]
            await self._db.write(*_removal(source), *inserts)

    def _insertion(self, skill: Skill, files: Files) -> list[Executable]:
        place = {"source": skill.source, "key": skill.key}
        row = place | {"digest": digest_of(skill, files), "content": skill.model_dump_json()}
        rows = [place | {"path": path, "data": data} for path, data in files.items()]
        # Two who add the same skill at once both succeed.
        return [
            self._db.insert(table).values(values).on_conflict_do_nothing()
            for table, values in ((skills, [row]), (skill_files, rows))
            if values
        ]


def _files_of(skill: Skill) -> Select[tuple[str, bytes]]:
    # A body's skill is shown as BODY:NAME while another has its name.
    own = key_of(skill.name.removeprefix(f"{skill.source.partition(':')[2]}:"))
    return select(skill_files.c.path, skill_files.c.data).where(
        skill_files.c.source == skill.source, skill_files.c.key.in_({skill.key, own})
    )


def _removal(source: str, key: str | None = None) -> list[Executable]:
    return [
        delete(table).where(table.c.source == source, *([table.c.key == key] if key else []))
        for table in (skill_files, skills)
    ]


def digest_of(skill: Skill, files: Files) -> str:
    contents = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    return digest(skill.model_dump_json(), contents)
