"""The table of revoked bodies."""

from sqlalchemy import JSON, Column, Table

from vagus.store.tables import Moment, Words, metadata

# A row moves here from `bodies`, and back if the owner undoes that.
revoked_bodies = Table(
    "revoked_bodies",
    metadata,
    Column("name", Words, primary_key=True),
    Column("display_name", Words, nullable=False),
    Column("role", Words, nullable=False),
    Column("token_hash", Words, nullable=False),
    Column("tools", Words),
    Column("tools_digest", Words),
    Column("traits", JSON),
    Column("revoked", Moment, nullable=False),
)
