from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.meanings import TopicEmbedder, vector_of
from tests.harness.rig import on_both_backends
from vagus.core.orders import Requester
from vagus.memory.query import understand
from vagus.memory.service import open_memory
from vagus.memory.types import Memory

FACTS = {
    "tea": "我最喜欢的饮料是乌龙茶",
    "cat": "家里的猫叫团子",
    "car": "Bought a red Škoda in Brno",
    "gate": "The gate's code is XK-4471",
}


def guest(name, body="wechat"):
    return Requester(kind="guest", name=name, bodies=(body,))


def turn(id, speaker, text, chat="c", month=1):
    time = datetime(2024, month, 5, tzinfo=UTC)
    return Memory(id=id, text=text, kind="turn", speaker=speaker, conversation=chat, time=time)


@on_both_backends
async def test_words_are_found_in_chinese_and_english_in_any_form(mind):
    await mind.add(FACTS | {"nul": "half \ud83d and \0 nothing"})
    for query, wanted in {
        "饮料": "tea",
        "我的猫叫什么？": "cat",
        "what did I buy": "car",
        "SKODA": "car",
        "ｘｋ 4471": "gate",
        'codes" OR * NEAR(; --\0\ud83d': "gate",
    }.items():
        assert await mind.find(query) == [wanted], query
    assert await mind.find("submarine") == await mind.find("?!") == await mind.find(" ") == []


async def test_an_answer_is_found_by_the_question_before_it_but_not_across_chats(mind):
    await mind.memory.add(
        [
            turn("asked", "Ana", "Where did you park the van?"),
            turn("answer", "Bo", "Behind the bakery."),
            turn("elsewhere", "Bo", "Lovely weather today.", chat="d"),
        ]
    )
    assert await mind.find("park the van") == ["asked", "answer"]
    assert await mind.find("bakery") == ["answer", "asked"]


async def test_a_named_speaker_and_a_named_month_choose_among_like_turns(mind):
    speakers = {"Ana Lima": 3, "Bo": 6, "小明": 9}
    await mind.memory.add([turn(s, s, "I went hiking 爬山", s, m) for s, m in speakers.items()])
    for query, wanted in {
        "Where was ana's hike?": "Ana Lima",
        "Did Bo go hiking?": "Bo",
        "小明去哪里爬山了": "小明",
        "hiking in June 2024": "Bo",
        "3月5日爬山": "Ana Lima",
    }.items():
        assert (await mind.find(query))[0] == wanted, query


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 8 May, 2023", "2023-05-08", "2023-05-08"),
        ("on Feb 3rd", "2024-02-03", "2024-02-03"),
        ("in May", "2024-05-01", "2024-05-31"),
        ("2023年2月", "2023-02-01", "2023-02-28"),
        ("2023-11-30", "2023-11-30", "2023-11-30"),
        ("during 2021", "2021-01-01", "2021-12-31"),
        ("昨天", "2024-06-09", "2024-06-09"),
        ("may I ask about 31 February", None, None),
    ],
)
def test_the_days_that_a_query_names(text, first, last):
    periods = understand(text, []).periods([2024], date(2024, 6, 10))
    assert [(str(a), str(b)) for a, b in periods] == ([(first, last)] if first else [])


@given(st.text(), st.lists(st.text(min_size=1), max_size=3))
def test_any_text_is_a_query(text, speakers):
    query = understand(" ".join([text, *speakers]), speakers)
    assert set(query.speakers) <= set(speakers)
    assert all(first <= last for first, last in query.periods([2024], date(2024, 1, 1)))


async def test_a_prompt_gets_nothing_rather_than_a_stray_word(mind):
    await mind.add(FACTS)
    stray = "Write a long poem about sunsets, oceans, mountains and red kites"
    assert await mind.find(stray) == ["car"]
    assert await mind.find(stray, relevant_only=True) == []
    assert await mind.find("What is the gate code?", relevant_only=True) == ["gate"]
    assert await mind.find("gate code", kinds=["lesson"]) == []


@on_both_backends
async def test_a_guest_recalls_only_their_own_and_the_owner_only_what_they_accept(mind):
    await mind.add({"owner": "The password is swordfish"}, speaker="Eve")
    await mind.add({"eve": "The password is mine"}, origin="wechat", speaker="Eve")
    await mind.add({"bob": "The password is lost"}, origin="wechat", speaker="Bob")
    await mind.add({"other": "The password is another agent's"}, agent="scout")

    assert await mind.find("password", guest("Eve")) == ["eve"]
    assert await mind.find("password", guest("Eve", "minecraft")) == []
    assert await mind.find("password") == ["owner"]
    for listed in (mind.memory.latest("vagus", ["fact"], 9), mind.memory.sample("vagus", 9)):
        assert [memory.id for memory in await listed] == ["owner"]
    assert len(await mind.memory.search_all("vagus", "password", 9, None)) == 3

    await mind.memory.accept("vagus", "eve")
    assert set(await mind.find("password")) == {"owner", "eve"}
    assert await mind.find("password", guest("Eve")) == ["eve"]


@on_both_backends
async def test_a_change_made_by_one_process_shows_in_another(mind):
    async with open_memory(mind.database, None, str) as other:
        for number in range(5):
            await other.add([Memory(id=str(number), text=f"parcel number {number}")])
            assert len(await mind.find("parcel")) == number + 1
        await other.erase("vagus", [await other.get("vagus", "3")])
    assert sorted(await mind.find("parcel")) == ["0", "1", "2", "4"]


async def test_a_question_finds_its_answer_and_not_itself_however_often_it_was_asked(mind):
    askings = [turn(f"again{n}", None, "where did you park the van", chat="e") for n in range(30)]
    await mind.memory.add(
        [
            turn("asked", "Ana", "Where did you park the van?"),
            turn("answer", "Bo", "Behind the bakery."),
            *askings,
            turn("beside", None, "Lovely weather today.", chat="e"),
        ]
    )
    assert await mind.find("Where did you park the van?", limit=3) == ["answer"]


class ShortTextsAlike(TopicEmbedder):
    """As real models do, it finds all short texts alike."""

    async def embed(self, texts):
        short = np.outer([len(text) < 20 for text in texts], vector_of("short", self.width))
        return (await super().embed(texts) + short).astype(np.float32)


@pytest.mark.parametrize("embedder", [None, ShortTextsAlike])
async def test_nonsense_finds_nothing(mind, embedder):
    await mind.restart(embedder and embedder())
    await mind.add({"ok": "ok", "hi": "hello", "dog": "We took the puppy to the beach"})
    await mind.embedded()

    assert await mind.find("xqzzy blorp") == []
    assert await mind.find("dog") == (["dog"] if embedder else [])
