import asyncio

import pytest
from alembic import command
from sqlalchemy import select, text

from tests.harness.rig import on_both_backends
from vagus.errors import NotFoundError
from vagus.memory.tables import memories
from vagus.memory.types import Batch, Kept, Memory, NewMemory, Tally
from vagus.settings import Settings
from vagus.store.database import Database, alembic_config, database_url


async def take(mind, file, texts, kind="turn", **fields):
    entries = [NewMemory(id=id, text=text, kind=kind, **fields) for id, text in texts.items()]
    tally = await mind.memory.take("vagus", Batch(file=file, entries=entries))
    if kind == "document":
        tally += await mind.memory.keep_only("vagus", Kept(file=file, ids=list(texts)))
    return tally


@on_both_backends
async def test_adding_again_changes_nothing_and_keys_are_not_kept(mind):
    await asyncio.gather(*(mind.add({"a": "My key is sk-the-secret-key"}) for _ in range(4)))
    await mind.add({"a": "Something else", "blank": " "})
    assert [m.text for m in await mind.memory.latest("vagus", None, 9)] == ["My key is [secret]"]


@on_both_backends
async def test_what_is_forgotten_is_erased_with_its_evidence_and_never_returns(mind):
    await take(mind, "log", {"said": "I take lithium", "kept": "I like plums"})
    await mind.add({"fact": "Takes lithium", "twin": "takes  Lithium"}, evidence=("said", "late"))
    await mind.forget("fact")

    await mind.add({"fact": "Takes lithium", "late": "Yes, lithium"})
    await mind.add({"redrawn": "Is on lithium"}, evidence=("said",))
    assert (await take(mind, "copy of log", {"said": "I take lithium"})).forgotten == 1
    assert await mind.find("lithium") == []
    assert "ithium" not in str(await mind.database.rows(select(memories)))
    assert await mind.memory.withdrawn("vagus", ["said", "kept"]) == {"said"}
    with pytest.raises(NotFoundError):
        await mind.forget("unheard of")


@on_both_backends
async def test_a_newer_fact_replaces_the_old_one_and_the_turns_that_stated_it(mind):
    await mind.add({"t1": "I live in Paris", "t2": "I live in Rome now"}, kind="turn")
    await mind.add({"old": "Lives in Paris"}, evidence=("t1", "t2"))
    for _ in range(2):
        new = Memory(id="new", text="Lives in Rome", evidence=("t2",))
        await mind.memory.replace("vagus", "old", new)
    assert set(await mind.find("where do I live")) == {"new", "t2"}
    assert [m.id for m in await mind.memory.listing("vagus", ["fact"], 9, True)] == ["old"]


async def test_a_guest_replaces_nothing_of_anyone_else(mind):
    await mind.add({"owner": "The bank is Alpha"})
    await mind.add({"bob": "The bank is Beta"}, origin="wechat", speaker="Bob")
    for old in ("owner", "bob", "eve-owner"):
        evidence = ("owner", "bob") if old == "owner" else ()
        new = Memory(id=f"eve-{old}", text=old, origin="wechat", speaker="Eve", evidence=evidence)
        await mind.memory.replace("vagus", old, new)
    assert await mind.memory.withdrawn("vagus", ["owner", "bob", "eve-owner"]) == {"eve-owner"}


@on_both_backends
async def test_importing_a_document_again_changes_only_what_changed(mind):
    first = {"a": "apples", "b": "bananas", "c": "cherries", "d": "dates"}
    assert await take(mind, "f", first, "document") == Tally(added=4)
    await mind.forget("c")
    fixed = await mind.memory.correct("vagus", "d", "damsons")

    second = {"e": "elder", "a": "apples", "c": "cherries", "d": "dates"}
    assert await take(mind, "f", second, "document") == Tally(
        added=1, unchanged=1, removed=1, forgotten=2
    )
    assert await take(mind, "moved", {"x": "Cherries"}, "document") == Tally(forgotten=1)
    assert await mind.find("bananas cherries dates") == []
    assert (await mind.find("damsons"))[0] == fixed.id
    assert (await take(mind, "f", first, "document")).added == 1
    await take(mind, "f", {}, "document")
    assert await mind.memory.latest("vagus", None, 9) == []


async def test_two_logs_that_number_their_lines_alike_are_both_kept(mind):
    await take(mind, "one", {"1": "apples"})
    assert await take(mind, "two", {"1": "bananas"}) == Tally(added=1, renamed=1)
    assert await take(mind, "two", {"1": "bananas"}) == Tally(unchanged=1)
    assert await take(mind, "one", {"1": "apricots"}) == Tally(changed=1)
    assert await mind.find("apples") == []
    assert await mind.find("apricots") == ["1"]
    assert (await mind.find("bananas"))[0].startswith("1@")


@on_both_backends
async def test_an_older_database_learns_what_replaced_what(tmp_path, backend):
    database = Database(database_url(Settings(home=tmp_path, **backend)))
    async with database.engine.begin() as connection:
        await connection.run_sync(lambda c: command.upgrade(alembic_config(c), "0012"))
    stored = [("first", "replaced", 2, 1), ("fix-1", "replaced", 3, 1), ("new", "live", 3, 2)]
    for id, state, revision, day in [*stored, ("other", "live", 4, 1)]:
        values = f"'{id}', '{state}', {revision}, '2025-01-0{day}', false, 0, '[]', '', '', 'x'"
        names = "id, state, revision, time, accepted, position, evidence, fingerprint, terms, text"
        adding = f"INSERT INTO memories (agent, kind, {names}) VALUES ('vagus', 'fact', {values})"
        await database.write(text(adding))

    await database.migrate()

    found = await database.rows(select(memories.c.replaced_by).order_by(memories.c.number))
    await database.close()
    assert [row.replaced_by for row in found] == ["fix-1", "new", None, None]
