"""Messages for bodies, kept until each is acknowledged."""

from sqlalchemy import exists, func, select, update

from vagus.sdk.protocol import Message
from vagus.store.database import Database
from vagus.store.tables import bodies, outbox

SENT_AT_ONCE = 200


class Outbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, body: str, message: Message) -> None:
        """A message id that was added before is ignored."""
        values = {"body": body, "id": message.id, "frame": message.model_dump_json()}
        await self._db.write(self._db.insert(outbox).values(values).on_conflict_do_nothing())

    async def unacknowledged(self, body: str) -> list[Message]:
        """Those that are held come last, so that no pile of them keeps a new one back."""
        query = select(outbox.c.frame).where(outbox.c.body == body, ~outbox.c.acknowledged)
        query = query.order_by(outbox.c.undelivered.isnot(None), outbox.c.created)
        found = await self._db.rows(query.limit(SENT_AT_ONCE))
        return [Message.model_validate_json(row.frame) for row in found]

    async def addressees(self) -> set[str]:
        """The bodies that have a message to acknowledge."""
        owed = exists().where(outbox.c.body == bodies.c.name, ~outbox.c.acknowledged)
        return {row.name for row in await self._db.rows(select(bodies.c.name).where(owed))}

    async def acknowledge(self, body: str, message: str) -> None:
        sent = update(outbox).where(outbox.c.body == body, outbox.c.id == message)
        await self._db.write(sent.values(acknowledged=True))

    async def unmarked(self, body: str, message: str) -> Message | None:
        """The message, unless it is known to be delivered or undelivered."""
        query = select(outbox.c.frame).where(outbox.c.body == body, outbox.c.id == message)
        row = await self._db.row(
            query.where(~outbox.c.acknowledged, outbox.c.undelivered.is_(None))
        )
        return Message.model_validate_json(row.frame) if row else None

    async def mark_undelivered(self, body: str, message: str, reason: str) -> None:
        held = update(outbox).where(outbox.c.body == body, outbox.c.id == message)
        await self._db.write(held.values(undelivered=reason))

    async def held(self, body: str) -> list[Message]:
        """Undelivered so far, oldest first."""
        query = select(outbox.c.frame).where(outbox.c.body == body, ~outbox.c.acknowledged)
        query = query.where(outbox.c.undelivered.isnot(None)).order_by(outbox.c.created)
        return [Message.model_validate_json(row.frame) for row in await self._db.rows(query)]

    async def undelivered(self) -> dict[str, int]:
        """How many messages each body has failed to deliver so far."""
        query = select(outbox.c.body, func.count().label("held")).group_by(outbox.c.body)
        query = query.where(~outbox.c.acknowledged, outbox.c.undelivered.isnot(None))
        return {row.body: row.held for row in await self._db.rows(query)}
