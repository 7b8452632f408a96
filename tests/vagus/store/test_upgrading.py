"""What keeps an upgrade safe: a copy of the databases first, and a migration that is atomic."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from tests.harness.rig import on_both_backends
from vagus.errors import VagusError
from vagus.launch.backup import restore
from vagus.settings import Settings
from vagus.store import snapshot
from vagus.store.database import Database, alembic_config, database_url
from vagus.store.snapshot import newest_revision, snapshot_before_upgrade
from vagus.tasks.effects import Effects
from vagus.triggers.store import Triggers, triggers

KILLED_AT_THE_LAST_STATEMENT = """
import asyncio, os, signal, sys
from sqlalchemy import event, make_url
from vagus.store.database import Database
from vagus.store.snapshot import newest_revision

database = Database(make_url(sys.argv[1]))

@event.listens_for(database.engine.sync_engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if f"SET version_num='{newest_revision()}'" in statement:
        os.kill(os.getpid(), signal.SIGKILL)

asyncio.run(database.migrate())
"""


async def on_database(settings, work):
    database = Database(database_url(settings))
    async with database.engine.begin() as connection:
        result = await connection.run_sync(work)
    await database.close()
    return result


async def migrate_to(settings, revision):
    settings.home.mkdir(exist_ok=True)
    await on_database(settings, lambda c: command.upgrade(alembic_config(c), revision))


def value(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchone()[0]


def revision_of(folder):
    return value(folder / "vagus.db", "SELECT version_num FROM alembic_version")


@pytest.fixture
async def old(tmp_path):
    """A home of the last release, with a row of Temporal's that is only in its log."""
    settings = Settings(home=tmp_path / "old", cache=tmp_path / "cache")
    await migrate_to(settings, "0008")
    with closing(sqlite3.connect(tmp_path / "temporal.db")) as live:
        live.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(x); INSERT INTO t VALUES(7);")
        for path in tmp_path.glob("temporal.db*"):
            shutil.copy(path, settings.home)
    return settings


def test_the_newest_revision_is_alembics_head():
    assert newest_revision() == ScriptDirectory.from_config(alembic_config(None)).get_current_head()


async def test_the_databases_are_copied_once_and_can_be_put_back(old):
    home = old.home
    old.token_file.write_text("precious")
    assert "Copied the databases" in snapshot_before_upgrade(old)
    (folder,) = home.glob("before-upgrade-*")
    with closing(sqlite3.connect(home / "temporal.db")) as live, live:
        live.execute("UPDATE t SET x = 8")
    assert snapshot_before_upgrade(old) is None
    await migrate_to(old, "head")
    assert snapshot_before_upgrade(old) is None

    with pytest.raises(VagusError, match="--replace"):
        restore(old, folder, replace=False)
    with pytest.raises(VagusError, match="no backup"):
        restore(old, home, replace=True)
    aside = restore(old, folder, replace=True)
    assert (revision_of(home), value(home / "temporal.db", "SELECT x FROM t")) == ("0008", 7)
    assert (revision_of(aside), old.token_file.read_text()) == (newest_revision(), "precious")
    assert snapshot_before_upgrade(old), "the next upgrade makes its own copy"


async def test_a_copy_that_was_cut_short_is_made_again(old):
    (old.home / "before-upgrade-draft").mkdir()
    (old.home / "before-upgrade-draft/vagus.db").write_text("half")
    snapshot_before_upgrade(old)
    (folder,) = old.home.glob("before-upgrade-*")
    assert revision_of(folder) == "0008"


async def test_an_upgrade_is_refused_without_room_for_the_copy(old, monkeypatch):
    monkeypatch.setattr(snapshot, "LEAST_FREE_BYTES", shutil.disk_usage(old.home).total)
    with pytest.raises(VagusError, match="Free some space"):
        snapshot_before_upgrade(old)
    assert not list(old.home.glob("before-upgrade-*"))


async def test_a_brain_copies_the_databases_before_it_migrates_them(vagus, old):
    assert not list(vagus.settings.home.glob("before-upgrade-*"))
    await vagus.restart(home=old.home)
    (folder,) = old.home.glob("before-upgrade-*")
    assert (revision_of(folder), revision_of(old.home)) == ("0008", newest_revision())


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@on_both_backends
async def test_a_kill_during_the_migration_leaves_the_database_as_it_was(tmp_path, backend):
    def shape(connection):
        look = inspect(connection)
        columns = {t: [c["name"] for c in look.get_columns(t)] for t in look.get_table_names()}
        return connection.scalar(text("SELECT version_num FROM alembic_version")), columns

    settings = Settings(home=tmp_path, **backend)
    await migrate_to(settings, "0008")
    before = await on_database(settings, shape)
    url = database_url(settings).render_as_string(hide_password=False)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_LAST_STATEMENT, url], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert await on_database(settings, shape) == before
    await migrate_to(settings, "head")
    assert (await on_database(settings, shape))[0] == newest_revision()


@on_both_backends
async def test_a_chats_earlier_effects_are_given_their_turns(tmp_path, backend):
    settings = Settings(home=tmp_path / "home", database_url=backend.get("database_url"))
    await migrate_to(settings, "0009")
    said = [("m1", "words", None), ("m2", "words", None), ("a2", "notice", "m2")]
    said += [("m3", "words", None), ("a1", "reply", "m1"), ("a3", "reply", "m3")]

    def fill(connection):
        for minute, (id, kind, answers) in enumerate(said):
            time = f"2026-01-01T00:0{minute}:00Z"
            content = json.dumps({"id": id, "kind": kind, "answers": answers, "time": time})
            columns = "chat_messages (id, conversation, kind, content)"
            entry = text(f"INSERT INTO {columns} VALUES (:id, 'c', :kind, :content)")
            connection.execute(entry, {"id": id, "kind": kind, "content": content})
        for minute in (3, 4):
            columns = "effects (call, task, body, summary, undoable, note, created)"
            values = (
                f"'e{minute}', 'chat-c', 'b', 's', true, '', '2026-01-01 00:0{minute}:30.000000'"
            )
            connection.execute(text(f"INSERT INTO {columns} VALUES ({values})"))

    await on_database(settings, fill)
    database = Database(database_url(settings))
    await database.migrate()
    turns = [[each.call for each in await Effects(database).of_turn(m)] for m in ("m1", "m2", "m3")]
    await database.close()
    assert turns == [["e3"], [], ["e4"]]


@on_both_backends
async def test_an_interval_keeps_the_first_time_that_it_was_given(tmp_path, backend):
    settings = Settings(home=tmp_path / "home", database_url=backend.get("database_url"))
    await migrate_to(settings, "0016")
    for id, start in [("given", "08:00"), ("not", "15:30")]:
        timing = {"zone": "UTC", "start": f"2026-10-24T{start}:00Z", "every": "P1D"}
        content = {"id": id, "wish": {"text": "Tea"}, "timing": timing}
        created = datetime(2026, 10, 23, 15, 30, 1, tzinfo=UTC)
        row = triggers.insert().values(
            id=id, kind="schedule", content=content, paused=False, progress={}, created=created
        )
        await on_database(settings, lambda connection, row=row: connection.execute(row))
    await migrate_to(settings, "head")

    database = Database(database_url(settings))
    found = {each.id: each.timing.is_anchored for each in await Triggers(database).all()}
    await database.close()
    assert found == {"given": True, "not": False}
