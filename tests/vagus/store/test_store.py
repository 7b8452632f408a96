import asyncio
import random
from datetime import timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from tests.harness.rig import act, on_both_backends
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.transcript import Cut, Said, Told
from vagus.core.views import Exchange
from vagus.errors import VagusError
from vagus.models.ledger import Ledger
from vagus.settings import Settings
from vagus.store import tables
from vagus.store.database import Database, database_url
from vagus.store.store import Store
from vagus.tasks.transcripts import Transcripts

pytestmark = on_both_backends


@pytest.fixture
async def store(tmp_path, backend):
    url = database_url(Settings(home=tmp_path, **backend))
    first, second = Database(url), Database(url)
    await asyncio.gather(first.migrate(), second.migrate())
    await second.close()
    yield Store(first)
    await first.close()


async def test_the_migrations_build_the_schema_that_the_code_declares(store):
    def differences(connection):
        ours = {
            "include_name": lambda name, kind, _: kind != "table" or name in tables.metadata.tables
        }
        return compare_metadata(MigrationContext.configure(connection, opts=ours), tables.metadata)

    async with store.database.engine.connect() as connection:
        assert await connection.run_sync(differences) == []


async def test_a_days_spending_is_counted_in_the_owners_zone(store):
    # These are 26 hours apart, so they never share a date.
    east, west = (Ledger(store.database, timezone(timedelta(hours=hours))) for hours in (14, -12))
    scope = Scope(id="a", family="a")
    asked = Exchange(
        id=0,
        time=tables.now(),
        task="a",
        occasion="step",
        model="scripted",
        input_tokens=3,
        output_tokens=4,
        cost=0.5,
        seconds=1,
        summary="",
    )
    for _ in range(2):
        await east.record(scope, asked, estimated=False)

    assert await east.spent(scope) == {"day": (14, 1.0), "task": (14, 1.0)}
    assert await west.spent(scope) == {"task": (14, 1.0)}


async def test_a_database_from_a_newer_vagus_is_refused_with_the_mend(store):
    await store.database.write(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(VagusError, match="Upgrade Vagus"):
        await store.database.migrate()


async def test_a_transcript_forks_and_neither_branch_sees_the_other(store):
    (root,) = await store.transcripts.append("t", None, Told(text="root \0 根"))
    (left,) = await store.transcripts.append("t", root.id, Told(text="left"))
    (right,) = await store.transcripts.append("t", root.id, Told(text="right"))

    assert await store.transcripts.since_cut(left.id) == [root, left]
    assert await store.transcripts.whole(right.id) == [root, right]


async def test_a_write_from_a_superseded_run_is_refused(store):
    view = TaskView(scope=Scope(id="t", family="t"), parent=None, status="active", doing="new run")
    await store.tasks.add("Goal", view)

    assert await store.tasks.rewrite(view, stamp=20)
    assert not await store.tasks.rewrite(view.but(doing="old run"), stamp=10)
    assert (await store.tasks.get("t")).view.doing == "new run"


async def test_retention_removes_ended_tasks_whole_and_keeps_open_ones_and_spending(vagus, lab):
    @lab.body.tool(effect="write")
    def dump(what: str) -> str:
        return what * 100_000

    await vagus.has_tool("lab", "dump")
    await vagus.order("old", act("x", tool="dump"), "do a")
    await vagus.done("old")
    await vagus.order("open", act("rock", tool="blast"))
    await vagus.approval()
    database, artifacts = vagus.brain.store.database, vagus.settings.home / "artifacts"

    await vagus.brain.retention.prune(tables.now() + timedelta(days=89))
    assert await vagus.task("old") and any(path.is_file() for path in artifacts.rglob("*"))
    assert await vagus.get("prompts/log") == []
    await vagus.brain.retention.prune(tables.now() + timedelta(days=91))

    assert [task["id"] for task in await vagus.get("tasks")] == ["open"]
    assert not any(path.is_file() for path in artifacts.rglob("*"))
    owners = await database.rows(select(tables.transcript.c.owner).distinct())
    assert [row.owner for row in owners] == ["open"]
    assert (await database.row(select(func.count()).select_from(tables.effects)))[0] == 0
    assert (await vagus.get("usage"))["by_task"][0]["key"] == "old"


async def test_chains_kept_in_memory_read_as_the_database_has_them_after_forks_and_cuts(store):
    dice, heads = random.Random(1), [None]
    workers = [store.transcripts, Transcripts(store.database)]
    for number in range(60):
        kinds = [Told(text=str(number)), Said(text=str(number)), Cut(kept=(), summary=str(number))]
        worker = workers[dice.random() < 0.2]
        head = dice.choice(heads) if dice.random() < 0.2 else heads[-1]
        (await worker.since_cut(head)).clear()
        rows = await worker.append("t", head, *dice.choices(kinds, [5, 3, 1], k=dice.randint(1, 3)))
        heads.append(head := rows[-1].id)

        afresh = Transcripts(store.database)
        assert await worker.since_said(head) == await afresh.since_said(head)
        assert await worker.since_cut(head) == await afresh.since_cut(head)
