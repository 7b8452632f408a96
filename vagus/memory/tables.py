"""The tables of long-term memory."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table

from vagus.store.tables import Moment, Serial, Words, metadata

# A row's text never changes, but to be erased: new text gets a new number, and so a new vector.
memories = Table(
    "memories",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("agent", Words, nullable=False),
    Column("id", Words, nullable=False),
    Column("kind", Words, nullable=False),
    # A domain `State`, or `removed` for a passage that has left its file and may come back.
    Column("state", Words, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("origin", Words),
    Column("accepted", Boolean, nullable=False),
    Column("speaker", Words),
    Column("conversation", Words),
    Column("source", Words),
    Column("file", Words),
    Column("position", Integer, nullable=False),
    Column("time", Moment, nullable=False),
    Column("evidence", JSON, nullable=False),
    Column("sources", JSON, nullable=False, server_default="[]"),
    Column("replaced_by", Words),
    Column("fingerprint", Words, nullable=False),
    # The embedding model that it has a vector of. Null while it awaits one, empty if it needs none.
    Column("space", Words),
    Column("terms", LargeBinary, nullable=False),
    Column("text", Words, nullable=False),
    Index("ix_memories_id", "agent", "id", unique=True),
    Index("ix_memories_kind", "agent", "state", "kind", "time"),
    Index("ix_memories_revision", "agent", "revision"),
    Index("ix_memories_file", "agent", "file"),
    Index("ix_memories_space", "space", "number"),
    sqlite_autoincrement=True,
)

memory_vectors = Table(
    "memory_vectors",
    metadata,
    Column("number", Serial, primary_key=True, autoincrement=False),
    Column("agent", Words, nullable=False),
    Column("space", Words, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Index("ix_memory_vectors_revision", "agent", "revision"),
)

# One row, which each writer advances first. Its lock makes revisions commit in order.
memory_clock = Table(
    "memory_clock",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
)
