"""Skills; artifacts that share their bytes, and who holds each."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "skills",
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
    )
    op.create_table(
        "skill_files",
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "artifact_holders",
        sa.Column("artifact", sa.Text(), primary_key=True),
        sa.Column("holder", sa.Text(), primary_key=True),
    )
    op.execute("INSERT INTO artifact_holders SELECT id, 'task:' || family FROM artifacts")
    op.drop_index("ix_artifacts_family", "artifacts")
    op.add_column("artifacts", sa.Column("blob", sa.Text()))
    # An older artifact's file is named by its id.
    op.execute("UPDATE artifacts SET blob = id")
    with op.batch_alter_table("artifacts") as artifacts:
        artifacts.drop_column("family")
        artifacts.alter_column("created", new_column_name="used")
        artifacts.alter_column("blob", nullable=False)
