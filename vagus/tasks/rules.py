"""Standing rules: the kinds of call that the owner always allows."""

from sqlalchemy import delete, select

from vagus.core.base import digest
from vagus.core.views import RuleInfo
from vagus.store.database import Database
from vagus.store.tables import rules


def any_of(tool: str) -> str:
    """In a rule, it stands for every tool of this one's body."""
    return f"{tool.partition('__')[0]}__*"


class Rules:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, tool: str, like: str) -> None:
        values = {"id": digest(tool, like)[:8], "tool": tool, "like": like}
        await self._db.write(self._db.insert(rules).values(values).on_conflict_do_nothing())

    async def remove(self, rule: str) -> bool:
        return bool(await self._db.write(delete(rules).where(rules.c.id == rule)))

    async def remove_for(self, prefix: str) -> None:
        await self._db.write(delete(rules).where(rules.c.tool.startswith(prefix, autoescape=True)))

    async def for_tool(self, tool: str) -> set[str]:
        is_its = rules.c.tool.in_([tool, any_of(tool)])
        found = await self._db.rows(select(rules.c.like).where(is_its))
        return {row.like for row in found}

    async def all(self) -> list[RuleInfo]:
        found = await self._db.rows(select(rules).order_by(rules.c.created))
        return [RuleInfo.model_validate(row._asdict()) for row in found]
