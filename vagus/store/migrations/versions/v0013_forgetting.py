"""What each memory was drawn from and replaced by, and the count of erasures."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

# A memory and the one that it replaced were written in one revision. Once that one is replaced in
# turn, only a correction can still be told, as it keeps the time of what it corrects.
_SUCCESSORS = (
    "new.revision = memories.revision AND new.state = 'live'",
    "new.state IN ('live', 'replaced') AND new.id LIKE 'fix-%' AND new.number > memories.number "
    "AND new.time = memories.time AND new.position = memories.position",
)


def upgrade() -> None:
    op.add_column("memories", sa.Column("sources", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("memories", sa.Column("replaced_by", sa.Text(), nullable=True))
    for is_successor in _SUCCESSORS:
        op.execute(
            "UPDATE memories SET replaced_by = (SELECT new.id FROM memories AS new "
            f"WHERE new.agent = memories.agent AND new.kind = memories.kind AND {is_successor} "
            "ORDER BY new.number LIMIT 1) WHERE state = 'replaced' AND replaced_by IS NULL"
        )
    clock = op.create_table(
        "erasure_clock",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("erasures", sa.BigInteger(), nullable=False),
        sa.Column("by_owner", sa.BigInteger(), nullable=False),
        sa.Column("compacted", sa.BigInteger(), nullable=False),
    )
    op.bulk_insert(clock, [{"id": 1, "erasures": 0, "by_owner": 0, "compacted": 0}])
