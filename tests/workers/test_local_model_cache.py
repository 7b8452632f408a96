"""What the local model need not read again, on real llama.cpp. The tiny model's token is a byte."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager

import pytest

from tests.workers.hub import tiny_model
from workers.local_model import saved_starts
from workers.local_model.chat import ChatRequest
from workers.local_model.convert import convert
from workers.local_model.engine import Engine
from workers.local_model.model import LocalModel

pytestmark = pytest.mark.slow

SOURCE, FILES = tiny_model()
WORK, CHECK = "Work hard. " * 60, "Check it. " * 60


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / SOURCE.converted_name
    convert(SOURCE, lambda file, start, end: FILES[file.name][start:end], path, lambda _: None)
    return path


@asynccontextmanager
async def started(weights, starts):
    model = LocalModel(SOURCE, weights.parent, starts, 4_096)

    async def ask(system, *turns):
        messages = [{"role": "system", "content": system}] + [
            {"role": ("user", "assistant")[at % 2], "content": text}
            for at, text in enumerate(turns)
        ]
        return await model.reply(ChatRequest(messages=messages, max_tokens=8))

    try:
        yield ask
    finally:
        await model.close()


def read(reply):
    return reply.prompt_tokens - reply.cached_tokens


async def test_a_fixed_start_is_read_once_and_its_files_hold_no_chat(weights, tmp_path):
    async with started(weights, tmp_path / "one") as ask:
        cold = await ask(WORK, "My PIN is 4417")
    async with started(weights, tmp_path / "one") as ask:
        warm = await ask(WORK, "My PIN is 4417")
        longer = await ask(WORK + "And use this tool.", "Hello")
    async with started(weights, tmp_path / "two") as ask:
        await ask(WORK, "Something else")

    assert cold.cached_tokens == 0 and read(warm) < 60 and read(longer) < 90
    assert warm.text == cold.text
    for path in (tmp_path / "two").iterdir():
        assert path.read_bytes() == (tmp_path / "one" / path.name).read_bytes()
        assert os.name != "posix" or not (path.stat().st_mode | path.parent.stat().st_mode) & 0o77
    assert sorted(path.suffix for path in (tmp_path / "two").iterdir()) == [".json", ".state"]


async def test_chats_that_take_turns_are_not_read_again(weights, tmp_path):
    chats = [(WORK, "a" * 300), (CHECK, "b" * 300), (WORK, "c" * 300), (WORK, "d" * 2_500)]
    async with started(weights, tmp_path) as ask:
        first = [await ask(*chat) for chat in chats]
        again = [await ask(*chat, "Yes", "Go on") for chat in chats]
        fresh = await ask(WORK, "Hello")

    assert first[2].cached_tokens > len(WORK)
    assert max(map(read, [*again, fresh])) < 80


@pytest.mark.parametrize("damage", ["flipped", "cut", "gone", "record", "weights"])
async def test_a_state_that_cannot_be_trusted_is_read_and_saved_anew(weights, tmp_path, damage):
    weights, starts = shutil.copy(weights, tmp_path / weights.name), tmp_path / "starts"
    async with started(weights, starts) as ask:
        await ask(WORK, "Hello")
    (state,) = starts.glob("*.state")
    whole = state.read_bytes()
    match damage:
        case "flipped":
            state.write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
        case "cut":
            state.write_bytes(whole[:1_000])
        case "gone":
            state.unlink()
        case "record":
            state.with_suffix(".json").write_text('{"maker": ')
        case "weights":
            os.utime(weights, (1, 1))

    async with started(weights, starts) as ask:
        assert (await ask(WORK, "Hello")).cached_tokens == 0
        assert read(await ask(WORK, "Goodbye")) < 60


async def test_the_longest_unused_start_makes_room(weights, tmp_path, monkeypatch):
    async with started(weights, tmp_path) as ask:
        await ask(WORK, "Hello")
        (state,) = tmp_path.glob("*.state")
        monkeypatch.setattr(saved_starts, "MOST_BYTES", state.stat().st_size * 2.2)
        shutil.copy(state, tmp_path / "killed.draft")
        await ask(CHECK, "Hello")
        await ask(WORK, "Goodbye")
        await ask("Plan it. " * 60, "Hello")

    kept = "".join(path.read_text() for path in tmp_path.glob("*.json"))
    assert "Work" in kept and "Plan" in kept and len(list(tmp_path.iterdir())) == 4


async def test_an_interrupted_start_is_finished_and_saved(weights, tmp_path, monkeypatch):
    async def interrupted(*_):
        raise asyncio.CancelledError

    async with started(weights, tmp_path) as ask:
        with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
            patch.setattr(Engine, "save", interrupted)
            await ask(WORK, "Hello")

        assert read(await ask(WORK, "Hello")) < 60
    assert len(list(tmp_path.glob("*.state"))) == 1


async def test_it_works_with_nowhere_to_save(weights, tmp_path):
    (tmp_path / "file").touch()
    async with started(weights, tmp_path / "file" / "starts") as ask:
        await ask(WORK, "Hello")

        assert read(await ask(WORK, "Goodbye")) < 60
