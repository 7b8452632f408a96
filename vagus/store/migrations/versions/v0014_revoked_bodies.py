"""Revoked bodies, which stay out until the owner lets them back in."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "revoked_bodies",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("display_name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("tools", sa.Text()),
        sa.Column("tools_digest", sa.Text()),
        sa.Column("traits", sa.JSON()),
        sa.Column("revoked", sa.DateTime(), nullable=False),
    )
