"""What receipts show of an effect, the turn of a chat that it belongs to, and undos as effects."""

import json
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

INDEXED = ("message", "batch")


def upgrade() -> None:
    for name in (*INDEXED, "undo_data", "undone_by", "origin"):
        op.add_column("effects", sa.Column(name, sa.Text(), nullable=True))
    for name, default in {"tool": "", "kind": "write", "bulk": "[]"}.items():
        op.add_column("effects", sa.Column(name, sa.Text(), nullable=False, server_default=default))
    op.add_column(
        "effects", sa.Column("untouched", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for name in INDEXED:
        op.create_index(f"ix_effects_{name}", "effects", [name])
    _give_chats_effects_their_turns()


def _give_chats_effects_their_turns() -> None:
    """A chat answers in order, so an effect was for the message whose answer came next."""
    connection = op.get_bind()
    effects = sa.table(
        "effects", sa.column("task"), sa.column("message"), sa.column("created", sa.DateTime())
    )
    messages = sa.table(
        "chat_messages", *map(sa.column, ("serial", "conversation", "kind", "content"))
    )
    chats = sa.select(effects.c.task).where(effects.c.task.like("chat-%")).distinct()
    for chat in connection.scalars(chats).all():
        query = sa.select(messages.c.content).where(
            messages.c.conversation == chat.removeprefix("chat-")
        )
        said = [json.loads(each) for each in connection.scalars(query.order_by(messages.c.serial))]
        answers = {each.get("answers"): each for each in said}
        for words in (each for each in said if each["kind"] == "words"):
            turn = sa.update(effects).where(effects.c.task == chat, effects.c.message.is_(None))
            if answer := answers.get(words["id"]):
                if answer["kind"] == "notice":
                    continue
                ended = datetime.fromisoformat(answer["time"]).astimezone(UTC)
                turn = turn.where(effects.c.created <= ended.replace(tzinfo=None))
            connection.execute(turn.values(message=words["id"]))
