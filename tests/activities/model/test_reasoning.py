"""Reasoning fields, cache marks and prices, against each provider's strict stand-in."""

import json

import pytest
from pydantic import SecretStr

from activities.model.errors import ProviderError
from activities.model.messages import declaration, message, messages_of
from activities.model.provider import complete
from tests.harness.scripted_model import call, completion, error
from tests.stand_ins import STAND_INS, Anthropic, Gemini, Model, OpenAIResponses, OpenRouter
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, Row, Said, Told, ToolCall, call_id
from vagus.models.choice import ModelChoice

SCHEMA = {"type": "object", "properties": {"what": {"type": "string"}}}
ACT = declaration("lab__act", ToolSpec(name="act", description="Act.", parameters=SCHEMA))

on_each = pytest.mark.parametrize("kind", STAND_INS.values(), ids=list(STAND_INS))
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


def script(request):
    if request.messages[-1]["role"] != "tool" and "act" in str(request.messages[-1]["content"]):
        return [call("lab__act", what="a"), call("lab__act", what="b")]
    return "All is well."


def choice_of(server, name=None):
    return ModelChoice(name=name or server.model, why="", url=server.url, key=SecretStr(server.key))


class Transcript:
    def __init__(self, choice, streamed=False):
        self.choice, self.streamed = choice, streamed
        self.system, self.tools, self.rows = "Be brief.", [ACT], []

    def add(self, content):
        # As the store gives it back.
        row = Row(id=f"r{len(self.rows)}", content=content)
        self.rows.append(Row.model_validate_json(row.model_dump_json()))
        for position, _ in enumerate(getattr(content, "calls", ())):
            self.add(Answered(call=call_id(row.id, position), status="done", text="Done."))

    async def ask(self):
        async def on_text(_):
            pass

        messages = [message("system", self.system), *messages_of(self.rows)]
        reply = await complete(
            self.choice, messages, self.tools, 30, on_text if self.streamed else None
        )
        self.add(reply.said)
        return reply

    async def say(self, words):
        self.add(Told(text=words))
        while (reply := await self.ask()).said.calls:
            pass
        return reply

    async def literal_step(self):
        self.add(Told(text="Next."))
        self.add(Said(calls=(ToolCall(tool="lab__act", arguments={"what": "c"}),), literal=True))
        await self.ask()


def still_sent(server):
    """For each earlier reply that had reasoning, whether the last request holds it."""
    last = json.dumps(server.exchanges[-1].sent.body)
    return [each.reasoning in last for each in server.exchanges[:-1] if each.reasoning]


@on_each
@both_ways
async def test_all_reasoning_comes_back_and_each_request_begins_with_the_last(kind, streamed):
    with kind(script) as server:
        chat = Transcript(choice_of(server), streamed)
        await chat.say("Hello")
        await chat.say("Please act")
        await chat.literal_step()
        assert (await chat.say("Thanks")).said.text == "All is well."

    assert server.refusals == [] and len(server.exchanges) == 5
    assert all(still_sent(server))
    for before, after in zip(server.exchanges, server.exchanges[1:], strict=False):
        assert after.prompt[: len(before.prompt)] == before.prompt


@on_each
@pytest.mark.parametrize("change", ["system", "tools", "cut"])
async def test_whatever_breaks_the_start_begins_an_epoch_without_earlier_reasoning(kind, change):
    with kind(script) as server:
        chat = Transcript(choice_of(server))
        await chat.say("Hello")
        await chat.say("Please act")
        if change == "system":
            chat.system = "Be kind."
        elif change == "tools":
            chat.tools = [ACT, ACT | {"function": ACT["function"] | {"name": "lab__other"}}]
        else:
            del chat.rows[:2]
        await chat.say("Please act again")

    assert server.refusals == []
    *earlier, latest = still_sent(server) or [False, True]
    assert latest and not any(earlier)


@on_each
async def test_an_epoch_can_begin_between_a_call_and_the_next_request(kind):
    with kind(lambda request: call("lab__act", what="a")) as server:
        chat = Transcript(choice_of(server))
        chat.add(Told(text="Please act"))
        await chat.ask()
        chat.system = "Be kind."
        for _ in range(3):
            await chat.ask()

    assert server.refusals == [] and still_sent(server) in ([False, True, True], [])
    for before, after in zip(server.exchanges[1:], server.exchanges[2:], strict=False):
        assert after.prompt[: len(before.prompt)] == before.prompt


async def test_one_transcript_goes_from_each_provider_to_the_next_and_back():
    servers = [kind(script) for kind in STAND_INS.values()]
    chat = Transcript(None)
    try:
        for server in [*servers, servers[0]]:
            chat.choice = choice_of(server)
            await chat.say("Please act")
    finally:
        for server in servers:
            server.close()

    assert [refusal for server in servers for refusal in server.refusals] == []
    assert still_sent(servers[0]) == [True, True, True]


@on_each
async def test_rows_of_the_released_version_are_accepted(kind):
    carried = {
        "reasoning_content": "Old thought.",
        "thinking_blocks": [{"type": "thinking", "thinking": "Old thought.", "signature": "b2xk"}],
    }
    ids = ["call_0", "call_0", "call_1__thought__" + "Zm9v+/" * 90, "functions.act:0", "x" * 70]
    with kind(script) as server:
        chat = Transcript(choice_of(server))
        for _ in range(2):
            chat.add(Told(text="Go"))
            calls = tuple(ToolCall(tool="lab__act", provider_id=each) for each in ids)
            chat.add(Said(calls=calls, carried=carried))
        await chat.ask()

    assert server.refusals == [] and len(server.exchanges) == 1
    assert "Old thought" not in json.dumps(server.exchanges[0].sent.body)


async def test_refused_reasoning_is_left_out_once_and_for_good():
    with Anthropic(script) as server:
        chat = Transcript(choice_of(server))
        await chat.say("Hello")
        server.fail(error(400, "messages.1.content.0: Invalid `signature` in `thinking` block"))
        await chat.say("Again")
        await chat.say("And again")

    assert server.refusals == [] and len(server.exchanges) == 4
    assert still_sent(server) == [False, True]


@pytest.mark.parametrize("demands", [True, False])
async def test_an_unknown_server_teaches_whether_it_takes_reasoning_content(model, demands):
    def strict(request):
        turns = [turn for turn in request.messages if turn["role"] == "assistant"]
        if demands and not all("reasoning_content" in turn for turn in turns):
            return error(400, "The `reasoning_content` in the thinking mode must be passed back")
        if not demands and any("reasoning_content" in turn for turn in turns):
            return error(400, "property 'reasoning_content' is unsupported")
        reply = completion("Hello.")
        reply.body["choices"][0]["message"]["reasoning_content"] = "Hm."
        return reply

    model.script = strict
    chat = Transcript(ModelChoice(name=f"openai/m-{demands}", why="", url=model.url))
    await chat.say("Hello")
    await chat.literal_step()
    await chat.say("Again")
    await chat.say("And again")

    assert len(model.requests) == 5


@both_ways
async def test_redacted_thinking_comes_back_in_its_place(streamed, monkeypatch):
    hidden = {"type": "redacted_thinking", "data": "c2VhbGVk"}
    with Anthropic(script) as server:
        api = server.api_at("/v1/messages")
        reply, events = api.reply, api.events

        def with_hidden(sent, turn):
            whole = reply(sent, turn)
            return whole if streamed else whole | {"content": [hidden, *whole["content"]]}

        def streaming_hidden(sent, whole):
            first, *rest = events(sent, whole)
            start = {"type": "content_block_start", "index": 9, "content_block": hidden}
            return [first, start, {"type": "content_block_stop", "index": 9}, *rest]

        monkeypatch.setattr(api, "reply", with_hidden)
        monkeypatch.setattr(api, "events", streaming_hidden)
        monkeypatch.setattr(api, "check", lambda sent: None)
        await Transcript(choice_of(server), streamed).say("Please act")

    blocks = server.exchanges[1].sent.body["messages"][1]["content"]
    assert blocks[0] == hidden and blocks[1]["type"] == "thinking"


async def test_openai_is_asked_to_keep_nothing():
    with OpenAIResponses(script) as server:
        await Transcript(choice_of(server)).say("Hello")

    assert server.exchanges[0].sent.body["store"] is False


@both_ways
@pytest.mark.parametrize(
    ("kind", "name"),
    [(Anthropic, None), (Anthropic, "claude-sonnet-9"), (OpenRouter, None)],
    ids=["listed", "unlisted", "routed"],
)
async def test_claude_is_cached_and_priced_wherever_it_is(kind, name, streamed):
    with kind(script) as server:
        if name:
            server.models[name] = Model(window=200_000, output_limit=64_000)
        chat = Transcript(choice_of(server, name and f"anthropic/{name}"), streamed)
        chat.system = "Be brief. " * 2_000
        first, second = await chat.say("Hello"), await chat.say("Again")

    assert server.refusals == []
    assert 0 < second.cost < first.cost / 3
    assert server.exchanges[0].sent.body.get("max_tokens", 32_000) == 32_000


@both_ways
async def test_another_providers_cache_discount_is_counted(streamed):
    with Gemini(script) as server:
        chat = Transcript(choice_of(server), streamed)
        chat.system = "Be brief. " * 2_000
        first, second = await chat.say("Hello"), await chat.say("Again")

    assert 0 < second.cost < first.cost / 2


@both_ways
async def test_gemini_behind_openrouter_gets_its_signatures_around_a_literal_step(streamed):
    with OpenRouter(script) as server:
        server.models["google/gemini-9-pro"] = Model(window=200_000)
        chat = Transcript(choice_of(server, "openrouter/google/gemini-9-pro"), streamed)
        await chat.say("Please act")
        await chat.literal_step()

    assert server.refusals == [] and all(still_sent(server))


ODD_SCHEMAS = [
    {"type": "object", "properties": {"tags": {"type": "array"}, "any": {}, "yes": True}},
    {
        "type": "object",
        "properties": {"grid": {"type": ["array", "null"], "items": {"type": "array"}}},
    },
    {"oneOf": [{"properties": {"id": {"type": "integer"}}, "required": ["id"]}, SCHEMA]},
    {"$ref": "#/$defs/node", "$defs": {"node": {"properties": {"next": {"$ref": "#/$defs/node"}}}}},
    {"allOf": [SCHEMA, {"required": ["what", "missing"]}], "$schema": "https://example.com/s"},
    {"properties": {"a": {"$ref": "#/nowhere"}, "b": {"enum": [1, 2]}, "c": {"const": ""}}},
    {"properties": {"$filter[x]": {"type": "str", "required": True, "pattern": r"(?<!a)\p{L}"}}},
    {"properties": {"pair": {"type": "array", "items": [{"type": "int"}, {"type": "string"}]}}},
    {"properties": {"x": {"anyOf": [{"type": "array"}, {"type": "null"}]}}, "required": "x"},
    {},
]


@on_each
async def test_no_odd_schema_gets_a_request_refused(kind):
    with kind(script) as server:
        chat = Transcript(choice_of(server))
        chat.tools = [
            {
                "type": "function",
                "function": {"name": f"t{at}", "description": "T", "parameters": s},
            }
            for at, s in enumerate(ODD_SCHEMAS)
        ]
        try:
            await chat.say("Hello")
        except ProviderError:
            pytest.fail(server.refusals[0])

    assert server.requests[0].tools == [f"t{at}" for at in range(len(ODD_SCHEMAS))]


@on_each
async def test_a_body_whose_name_starts_with_a_digit_is_offered_and_called(kind):
    def answer(request):
        return "Done." if request.messages[-1]["role"] == "tool" else call(request.tools[0])

    with kind(answer) as server:
        chat = Transcript(choice_of(server))
        chat.tools = [declaration("3d__act", ToolSpec(name="act", description="Act."))]
        await chat.say("Hello")

    assert server.refusals == [] and chat.rows[1].content.calls[0].tool == "3d__act"
