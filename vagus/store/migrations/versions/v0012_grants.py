"""What the owner has opened for one job, and rules for commands that name their folder."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    rules = sa.table("rules", sa.column("like", sa.Text()))
    # They named no folder, so they now hold for the commands that have none.
    for_a_command = rules.c.like.startswith('exactly {"command": ')
    of_a_desktop = sa.column("tool", sa.Text()).endswith("__shell", autoescape=True)
    named = rules.update().values(like=rules.c.like + " in the workspace")
    op.execute(named.where(for_a_command, of_a_desktop))
    op.create_table(
        "grants",
        sa.Column("job", sa.Text(), primary_key=True),
        sa.Column("body", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("created", sa.DateTime(), nullable=False),
    )
