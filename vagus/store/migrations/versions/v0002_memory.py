"""Long-term memory."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "memories",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("origin", sa.Text()),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("speaker", sa.Text()),
        sa.Column("conversation", sa.Text()),
        sa.Column("source", sa.Text()),
        sa.Column("file", sa.Text()),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("space", sa.Text()),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memories_id", "memories", ["agent", "id"], unique=True)
    op.create_index("ix_memories_kind", "memories", ["agent", "state", "kind", "time"])
    op.create_index("ix_memories_revision", "memories", ["agent", "revision"])
    op.create_index("ix_memories_file", "memories", ["agent", "file"])
    op.create_index("ix_memories_space", "memories", ["space", "number"])
    op.create_table(
        "memory_vectors",
        sa.Column("number", SERIAL, primary_key=True, autoincrement=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.create_index("ix_memory_vectors_revision", "memory_vectors", ["agent", "revision"])
    clock = op.create_table(
        "memory_clock",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    op.bulk_insert(clock, [{"id": 1, "revision": 0}])
