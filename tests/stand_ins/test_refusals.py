"""Each stand-in takes a well-formed second request, and refuses it with any one thing wrong."""

import copy
import json
from dataclasses import replace

import httpx
import pytest

from tests.harness.scripted_model import call
from tests.stand_ins import STAND_INS, Model
from tests.stand_ins.anthropic import BINDING_BETA

SCHEMA = {"type": "object", "properties": {"at": {"type": "string"}}}
BARE_ARRAY = {"type": "object", "properties": {"at": {"type": "array"}}}
FUNCTION = {"name": "look", "description": "Look.", "parameters": SCHEMA}
MARK = {"cache_control": {"type": "ephemeral"}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
GONE = object()

on_each = pytest.mark.parametrize("name", STAND_INS)


class Talk:
    """A conversation in the provider's own format, by plain HTTP. `body` is the next request."""

    def __init__(self, provider, http):
        self.provider, self.http = provider, http
        self.model = provider.model.partition("/")[2]
        self.key, self.headers = provider.key, {}
        self.body = self.opening()

    def path(self):
        return "/chat/completions"

    def opening(self):
        tools = [{"type": "function", "function": FUNCTION}]
        return {"messages": [{"role": "user", "content": "Hi"}], "tools": tools}

    def follow(self, reply):
        said = reply["choices"][0]["message"]
        result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "Rain"}
        self.body["messages"] += [said, result]

    def send(self):
        keys = {"Authorization": f"Bearer {self.key}", "x-goog-api-key": self.key}
        url, body = self.provider.url + self.path(), self.body | {"model": self.model}
        return self.http.post(url, json=body, headers=keys | self.headers)

    def take_turn(self):
        self.follow(self.send().raise_for_status().json())

    def change(self, path, value):
        """Sets or removes what a dotted path names. A callable is given what was there."""
        *parents, last = (int(part) if part.isdigit() else part for part in path.split("."))
        self.body = within = copy.deepcopy(self.body)
        for part in parents:
            within = within[part]
        if value is GONE:
            del within[last]
        else:
            within[last] = value(within[last]) if callable(value) else value


class AnthropicTalk(Talk):
    def path(self):
        return "/v1/messages"

    def opening(self):
        tools = [{"name": "look", "input_schema": SCHEMA}]
        return super().opening() | {"system": "Be brief.", "tools": tools, "max_tokens": 99}

    def follow(self, reply):
        result = {
            "type": "tool_result",
            "tool_use_id": reply["content"][1]["id"],
            "content": "Rain",
        }
        self.body["messages"] += [
            {"role": "assistant", "content": reply["content"]},
            {"role": "user", "content": [result]},
        ]


class ResponsesTalk(Talk):
    def path(self):
        return "/responses"

    def opening(self):
        return {
            "input": [{"role": "user", "content": "Hi"}],
            "tools": [{"type": "function"} | FUNCTION],
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }

    def follow(self, reply):
        result = {"type": "function_call_output", "call_id": reply["output"][1]["call_id"]}
        self.body["input"] += [*reply["output"], result | {"output": "Rain"}]


class GeminiTalk(Talk):
    def path(self):
        return f"/models/{self.model}:generateContent"

    def opening(self):
        contents = [{"role": "user", "parts": [{"text": "Hi"}]}]
        return {"contents": contents, "tools": [{"functionDeclarations": [FUNCTION]}]}

    def follow(self, reply):
        result = {"functionResponse": {"name": "look", "response": {"content": "Rain"}}}
        said = reply["candidates"][0]["content"]
        self.body["contents"] += [said, {"role": "user", "parts": [result]}]


TALKS = {"anthropic": AnthropicTalk, "openai-responses": ResponsesTalk, "gemini": GeminiTalk}


@pytest.fixture
def talk(name):
    with (
        STAND_INS[name](lambda _: call("look", at="the sky")) as provider,
        httpx.Client(trust_env=False, verify=False) as http,
    ):
        talk = TALKS.get(name, Talk)(provider, http)
        talk.take_turn()
        yield talk


def only(*names):
    return pytest.mark.parametrize("name", names)


def call_ids(new):
    def renamed(messages):
        [old] = {m["tool_call_id"] for m in messages if "tool_call_id" in m} or {
            messages[1]["content"][1]["id"]
        }
        return json.loads(json.dumps(messages).replace(old, new))

    return renamed


def with_a_plain_reply(messages):
    return [*messages, {"role": "assistant", "content": "Wet."}, {"role": "user", "content": "So?"}]


DECLARED = "tools.0.functionDeclarations"
BOUND = "bound to a different conversation"
CHAT_RULES = [
    ("messages.2", GONE, "must be followed by tool messages"),
    ("messages.1", GONE, "must be a response to a preceding message"),
    ("messages", lambda said: said + said[1:], "Duplicate value for 'tool_call_id'"),
    ("tools.0.function.name", "look.up", "does not match pattern"),
]
TOO_MANY = ("tools", lambda tools: tools * 129, "maximum length 128")
RULES = {
    "anthropic": [
        ("system", "Be long.", BOUND),
        ("tools", lambda tools: [*tools, tools[0] | {"name": "listen"}], BOUND),
        ("messages.0.content", "Hello", BOUND),
        ("messages.1.content.0.signature", "AAAA", "Invalid `signature`"),
        ("messages.1.content.0.thinking", "Other thoughts", "Invalid `signature`"),
        ("messages.1.reasoning_content", "Hm", "Extra inputs"),
        ("messages.2.content", "Go on", "without `tool_result` blocks"),
        ("messages.2.content", lambda r: [{"type": "text", "text": "A"}, *r], "immediately after"),
        ("messages.1.content.1", GONE, "unexpected `tool_use_id`"),
        ("messages", call_ids("functions.look:0"), "should match pattern"),
        ("messages", lambda said: said + said[1:], "ids must be unique"),
        ("messages.0.content", " ", "non-whitespace text"),
        ("messages", lambda said: [*said, {"role": "assistant", "content": "So"}], "prefill"),
        ("system", [{"type": "text", "text": "A"} | MARK] * 5, "A maximum of 4 blocks"),
        ("tools", lambda tools: tools * 2, "names must be unique"),
        ("tools.0.input_schema", {"oneOf": [SCHEMA]}, "at the top level"),
        ("tool_choice", {"type": "any"}, "not supported for this model"),
        ("thinking", {"type": "adaptive", "block_binding": {}}, "Extra inputs"),
    ],
    "openai-chat": [
        *CHAT_RULES,
        TOO_MANY,
        ("messages", call_ids("c" * 41), "maximum length 40"),
        ("tools.0.function.parameters", BARE_ARRAY, "array schema missing items"),
        ("tools.0.function.parameters", {"oneOf": [SCHEMA]}, "at the top level"),
    ],
    "openai-responses": [
        ("input.1", GONE, "without its required 'reasoning' item"),
        ("input.1.encrypted_content", "AAAA", "could not be verified"),
        ("input.1.encrypted_content", GONE, "not found"),
        ("input", lambda items: items[:2], "without its required following item"),
        ("input.3", GONE, "No tool output found"),
        ("input.3.call_id", "call_other", "No tool call found"),
        ("input.2.call_id", "c" * 65, "maximum length 64"),
        ("input.2.id", "toolu_1", "begins with 'fc'"),
        ("input.0.thinking_blocks", [], "Unknown parameter"),
        ("input.0.content", [{"type": "input_text", "text": "Hi"} | MARK], "Unknown parameter"),
        ("tools.0.parameters", BARE_ARRAY, "array schema missing items"),
    ],
    "gemini": [
        ("contents.1.parts.0.thoughtSignature", GONE, "missing a thought_signature"),
        ("contents.1.parts.0.thoughtSignature", "AAAA", "Corrupted thought signature"),
        ("contents.2", GONE, "number of function response parts"),
        ("contents.0", GONE, "immediately after a user turn"),
        ("contents.0.parts", [], "must not be empty"),
        ("contents.0.parts.0.cache_control", {}, "Cannot find field"),
        (f"{DECLARED}.0.parameters", BARE_ARRAY, "items: missing field"),
        (f"{DECLARED}.0.parameters.additionalProperties", False, "Cannot find field"),
        (f"{DECLARED}.0.parameters.required", ["where"], "property is not defined"),
        (f"{DECLARED}.0.name", "3d_print", "Invalid function name"),
        (DECLARED, lambda declared: declared * 2, "Duplicate function declaration"),
        (DECLARED, lambda declared: declared * 513, "At most 512"),
    ],
    "deepseek": [
        *CHAT_RULES,
        TOO_MANY,
        ("messages.1.reasoning_content", GONE, "must be passed back"),
        ("messages", with_a_plain_reply, "must be passed back"),
        ("tool_choice", "required", "does not support this tool_choice"),
    ],
    "openrouter": [
        *CHAT_RULES,
        ("messages.1.reasoning_details", GONE, "reasoning details to be preserved"),
        ("messages.1.reasoning_details.0.text", "Other thoughts", "signature is not valid"),
        ("messages.0.content", "Hello", BOUND),
        ("messages.0.content", [{"type": "text", "text": "A"} | MARK] * 5, "A maximum of 4"),
    ],
    "groq": [
        *CHAT_RULES,
        TOO_MANY,
        ("messages.1.reasoning_content", "Hm", "'reasoning_content' is unsupported"),
        ("messages.1.thinking_blocks", [], "'thinking_blocks' is unsupported"),
    ],
}


@on_each
def test_it_refuses_a_request_that_breaks_one_rule(name, talk):
    whole = talk.body
    for path, value, words in RULES[name]:
        talk.change(path, value)
        answer = talk.send()
        assert answer.is_client_error and words in answer.text, (path, words, answer.text)
        talk.body = whole

    assert talk.send().is_success
    assert len(talk.provider.refusals) == len(RULES[name])


@on_each
def test_a_script_reads_every_format_as_a_chat(talk):
    talk.send()

    request = talk.provider.requests[-1]
    *_, asked, said, result = request.messages
    assert request.tools == ["look"]
    assert (asked["content"], result["role"], result["content"]) == ("Hi", "tool", "Rain")
    assert json.loads(said["tool_calls"][0]["function"]["arguments"]) == {"at": "the sky"}


@on_each
def test_it_refuses_a_full_window_a_retired_model_and_a_wrong_key(talk):
    provider = talk.provider
    provider.models[talk.model] = replace(provider.models[talk.model], window=10)
    assert talk.send().status_code == provider.overflow(0, 0).status

    del provider.models[talk.model]
    assert talk.send().status_code == provider.unknown_model("").status

    talk.key = "sk-wrong"
    assert talk.send().json()["error"] == provider.wrong_key().body["error"]
    assert len({refusal.partition(": ")[2] for refusal in provider.refusals}) == 3


@only("openai-chat", "deepseek", "openrouter", "groq")
def test_an_image_is_refused_only_for_a_blind_model(talk):
    talk.change("messages", [{"role": "user", "content": [IMAGE]}])
    for sees in (True, False):
        talk.provider.models[talk.model] = Model(window=10_000, vision=sees)
        assert talk.send().is_success == sees


@on_each
def test_it_fails_when_told_to_and_counts_that_as_no_refusal(talk):
    provider = talk.provider
    provider.fail(provider.rate_limit(seconds=7))
    provider.fail(provider.no_credit())
    limited, unpaid = talk.send(), talk.send()
    assert limited.status_code == 429 and unpaid.is_client_error
    assert limited.headers.get("retry-after") == "7" or '"7s"' in limited.text

    provider.failing = provider.outage()
    assert talk.send().is_server_error and talk.send().is_server_error
    provider.failing = None
    assert talk.send().is_success and not provider.refusals


@on_each
def test_it_lists_current_models_and_no_retired_one(name, talk):
    url = talk.provider.url + ("/v1/models" if name == "anthropic" else "/models")
    keys = {"Authorization": f"Bearer {talk.key}", "x-goog-api-key": talk.key}

    listed = talk.http.get(url, headers=keys).text

    assert f'{talk.model}"' in listed
    assert not any(f'{old}"' in listed for old in ("sonnet-4-5", "gpt-5-mini", "deepseek-chat"))
    assert talk.http.get(url).is_success == (name == "openrouter")


@only("anthropic")
def test_claude_compares_no_cache_marks_and_drops_an_unbound_block_only_if_asked(talk):
    talk.change("messages.0.content", [{"type": "text", "text": "Hi"} | MARK])
    assert talk.send().is_success

    talk.change("system", "Be long.")
    assert talk.send().is_client_error
    binding = {"prefix_mismatch_behavior": "drop_block"}
    talk.change("thinking", {"type": "adaptive", "block_binding": binding})
    talk.headers = {"anthropic-beta": BINDING_BETA}
    assert talk.send().is_success


@only("anthropic")
@pytest.mark.parametrize(("left_out", "is_taken"), [(1, True), (3, False), (5, True)])
def test_claude_lets_a_thinking_block_go_from_either_end_only(talk, left_out, is_taken):
    talk.take_turn()
    talk.take_turn()
    talk.change(f"messages.{left_out}.content.0", GONE)
    assert talk.send().is_success == is_taken


@only("openai-chat")
def test_the_newest_gpt_takes_no_tools_on_the_chat_api_while_it_reasons(talk):
    talk.model = "gpt-5.6"
    assert "use /v1/responses" in talk.send().text
    talk.change("reasoning_effort", "none")
    assert talk.send().is_success


@only("groq")
def test_groq_counts_the_room_for_the_reply_against_its_free_tier(talk):
    talk.provider.tokens_per_minute = 8_000
    assert talk.send().is_success
    talk.change("max_tokens", 8_000)
    assert talk.send().status_code == 413


@only("groq")
def test_groq_reports_a_bad_call_by_status_or_within_a_stream(talk):
    talk.provider.fail(talk.provider.tool_use_failed(), times=2)
    plain = talk.send()
    talk.change("stream", True)
    streamed = talk.send()

    assert (plain.status_code, streamed.status_code) == (400, 200)
    assert "tool_use_failed" in plain.text and "tool_use_failed" in streamed.text
