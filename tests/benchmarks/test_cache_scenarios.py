"""Whole chats and tasks through a real brain, on each stand-in. A refusal fails a scenario."""

import json
from itertools import pairwise

import pytest

from benchmarks.cache.chat import run_chat
from benchmarks.cache.owner import Owner
from benchmarks.cache.share import TARGET, extends, transcript
from benchmarks.cache.trial import run_trial
from tests.stand_ins import STAND_INS

on_each = pytest.mark.parametrize("name", STAND_INS)


@pytest.fixture
def provider(name):
    with STAND_INS[name]() as provider:
        yield provider


@pytest.fixture
def backend(provider):
    """Settings for the `vagus` fixture."""
    return provider.settings


def lost_thoughts(requests):
    """The requests that go on from a reply without its reasoning, which not all refuse."""
    return [
        number
        for number, (earlier, later) in enumerate(pairwise(requests), 2)
        if earlier.reasoning
        and extends(earlier, later)
        and earlier.reasoning not in json.dumps(later.sent.body)
    ]


@on_each
@pytest.mark.slow
async def test_each_request_of_a_short_chat_goes_on_from_the_last(vagus, provider, tmp_path):
    exchanges = await run_chat(Owner(vagus.http, tmp_path, [provider]), provider, length=5)

    requests = transcript(exchanges, "start_task")
    assert all(extends(*pair) for pair in pairwise(requests))
    assert lost_thoughts(requests) == []


# These sign their reasoning, which a cut or a rewind could break. The benchmark runs them all.
@pytest.mark.slow
@pytest.mark.parametrize("name", ["anthropic", "gemini", "openai-responses"])
async def test_a_long_chat_and_a_troubled_task_are_never_refused_and_mostly_cached(name, tmp_path):
    outcome = await run_trial(name, tmp_path)

    assert min(share.of_transcript for share in outcome.shares.values()) >= TARGET
    assert lost_thoughts(transcript(outcome.chat, "start_task")) == []
    assert [lost_thoughts(transcript(sent, "step_done")) for sent in outcome.task] == [[], []]
    sent = (each.sent for exchanges in (outcome.chat, *outcome.task) for each in exchanges)
    assert not any("block_binding" in each.body.get("thinking", {}) for each in sent)
