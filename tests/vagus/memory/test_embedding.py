import asyncio

import asyncpg
import pytest
from sqlalchemy import make_url

from activities.model.provider import load_litellm
from tests.harness.meanings import EmbeddingsServer, TopicEmbedder
from tests.harness.rig import on_both_backends, until
from vagus.memory.service import open_memory
from vagus.memory.types import Memory
from vagus.settings import Settings
from vagus.store.database import Database, database_url
from workers.embedder.choice import choose_embedder

FACTS = {"pet": "We adopted a puppy", "ride": "The bicycle is blue", "drink": "oolong at four"}


async def trouble(mind):
    async def probe():
        return (await mind.memory.status("vagus")).trouble

    return await until(probe, "a complaint")


@on_both_backends
async def test_meaning_finds_what_shares_no_word_and_a_new_model_indexes_again(mind):
    await mind.add(FACTS)
    assert await mind.find("dog") == []
    models = [TopicEmbedder(), TopicEmbedder("other"), TopicEmbedder("other", width=300)]
    for embedder in models:
        await mind.restart(embedder)
        assert await mind.find("dog", relevant_only=True) in ([], ["pet"])
        await mind.embedded()
        assert await mind.find("dog") == await mind.find("我的狗", relevant_only=True) == ["pet"]
        assert await mind.find("submarine", relevant_only=True) == []
        assert embedder.seen.count(FACTS["pet"]) == 1

    await mind.restart(same := TopicEmbedder("other", width=300))
    assert await mind.find("bike") == ["ride"]
    assert FACTS["ride"] not in same.seen
    await mind.forget("ride")
    assert await mind.find("bike") == []
    status = await mind.memory.status("vagus")
    assert (status.vectors == "pgvector") != mind.database.is_sqlite


async def test_expected_words_are_embedded_once_and_a_failed_head_start_is_made_up(mind):
    await mind.restart(embedder := TopicEmbedder())
    await mind.add(FACTS)
    await mind.embedded()

    mind.memory.expect(" dog\n")
    await until(lambda: "dog" in embedder.seen)
    assert await mind.find(" dog\n") == ["pet"]
    assert embedder.seen.count("dog") == 1

    embedder.broken = True
    mind.memory.expect("bike")
    await asyncio.sleep(0)
    embedder.broken = False
    assert await mind.find("bike") == ["ride"]


async def test_keywords_answer_while_the_model_starts(mind):
    embedder = TopicEmbedder()
    embedder.awake = embedder.installed = False
    embedder.gate.clear()
    await mind.restart(embedder)
    await mind.add(FACTS)
    assert await mind.find("puppy", relevant_only=True) == await mind.find("puppy") == ["pet"]
    assert (await mind.memory.status("vagus")).unembedded == 3

    await mind.forget("drink")
    embedder.awake = True
    embedder.gate.set()
    await mind.embedded()
    assert await mind.find("dog tea") == ["pet"]


async def test_an_outage_and_a_refused_text_hold_up_nothing_else(mind):
    await mind.restart(embedder := TopicEmbedder())
    embedder.broken = True
    await mind.add(FACTS | {"bad": "poison ivy"})
    assert await trouble(mind) == "The model is down."
    assert await mind.find("puppy") == ["pet"]

    embedder.broken = False
    mind.memory.retry_embedding()
    await mind.embedded()
    assert await mind.find("dog") == ["pet"]
    assert await mind.find("ivy") == ["bad"]


async def test_a_named_model_embeds_and_a_wrong_key_is_explained_but_not_shown(mind):
    await load_litellm()
    await mind.add(FACTS)
    with EmbeddingsServer("sk-right-key") as server:
        named = {"embedding_model": "openai/topics", "embedding_model_url": server.url}

        async def restart(key):
            mind.settings = Settings(home=mind.settings.home, embedding_model_key=key, **named)
            await mind.restart(choose_embedder(mind.settings))

        await restart("sk-wrong-key")
        said = await trouble(mind)
        assert "Incorrect API key" in said and "sk-wrong-key" not in said
        await restart("sk-right-key")
        await mind.embedded()
        assert (await mind.find("自行车"))[0] == "ride"


@pytest.mark.parametrize("backend", ["servers"], indirect=True)
async def test_a_postgresql_that_refuses_pgvector_works_and_says_so(backend, tmp_path, caplog):
    url = make_url(backend["database_url"])
    admin = await asyncpg.connect(backend["database_url"])
    await admin.execute(
        f"CREATE ROLE {url.database} LOGIN; ALTER DATABASE {url.database} OWNER TO {url.database}"
    )
    await admin.close()
    settings = Settings(home=tmp_path, database_url=str(url.set(username=url.database)))
    database = Database(database_url(settings))
    await database.migrate()
    async with open_memory(database, TopicEmbedder(), str) as memory:
        await memory.add([Memory(id="pet", text="We adopted a puppy")])
        [found] = await until(lambda: memory.search_all("vagus", "dog", 5, None))
    await database.close()
    assert found.id == "pet" and "no pgvector" in caplog.text
