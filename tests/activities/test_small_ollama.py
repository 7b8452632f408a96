"""A small model behind Ollama: scripted for what is sent, and the real Ollama for the form."""

import json

import jsonschema
import pytest

from activities.model import provider
from activities.model.messages import message, model_tool
from activities.model.small.answers import UNFINISHED, said_in, words_so_far
from activities.model.small.ollama import complete, completer_for
from tests.harness.json_server import JsonServer, ollama_model, ollama_routes
from tests.harness.ollama import MODEL, running_ollama
from tests.workers.hub import tiny_model
from vagus.core.model_tools import MakePlan
from vagus.models.choice import ModelChoice
from vagus.models.profile import profile_of
from workers.local_model.convert import convert

LAMP = {
    "type": "object",
    "properties": {"colour": {"$ref": "#/$defs/Colour"}, "on": {"type": ["boolean", "null"]}},
    "required": ["colour"],
    "additionalProperties": False,
    "$defs": {"Colour": {"enum": ['"red"', "绿"]}},
}
NOTHING = {"type": "object", "properties": {}}
TOOLS = [{"function": {"name": name, "parameters": LAMP}} for name in ("left", "right")]
START = [message("system", "Be brief."), message("user", "Light it")]
GREEN = {"colour": "绿"}


def made(tool, result, thought=None, arguments=GREEN):
    call = {"id": "a", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": thought, "tool_calls": [call]},
        {"role": "tool", "content": result, "tool_call_id": "a"},
    ]


class Scripted:
    """Gives its answers in turn, each of which the request's `format` must allow."""

    def __init__(self, server):
        self.choice = ModelChoice(name="ollama_chat/small", why="", url=server.url)
        self.answers, self.asked = [], []
        models = {"small": ollama_model(3e9), "large": ollama_model(30e9)}
        server.routes = ollama_routes(models) | {"/api/chat": self._chat}

    def _chat(self, asked):
        self.asked.append(body := json.loads(asked.body))
        for turn in body["messages"]:
            if not turn.get("images"):
                turn.pop("images", None)
        if body.get("tools"):
            return 400, {"error": "small does not support tools"}
        answer = self.answers.pop(0)
        if "format" in body:
            jsonschema.validate(answer, body["format"])
            answer = json.dumps(answer, ensure_ascii=False)
        counts = {"prompt_eval_count": 10, "eval_count": 2, "done": True, "done_reason": "stop"}
        return {"model": "small", "message": {"role": "assistant", "content": answer}} | counts


@pytest.fixture
def ollama(monkeypatch):
    with JsonServer() as server:
        monkeypatch.setenv("OLLAMA_API_BASE", server.url)
        yield Scripted(server)


async def test_only_a_small_model_of_ollama_is_helped(ollama):
    small, large = ollama.choice, ollama.choice.but(name="ollama_chat/large")
    profile = await profile_of(small)

    assert completer_for(small, profile) is complete
    assert completer_for(large, await profile_of(large)) is provider.complete
    assert completer_for(small.but(name="openai/small"), profile) is provider.complete


@pytest.mark.parametrize("name", ["ollama_chat/small", "ollama/small"])
async def test_the_prompt_grows_by_what_the_model_wrote(ollama, name):
    answer = {"thought": "Left is near.", "name": "left", "arguments": GREEN}
    ollama.answers, choice = [answer, answer], ollama.choice.but(name=name)

    reply = await complete(choice, START, TOOLS, 30)
    await complete(choice, [*START, *made("left", "Lit.", reply.said.text)], TOOLS, 30)

    first, second = ollama.asked
    assert [(call.tool, call.arguments) for call in reply.said.calls] == [("left", GREEN)]
    assert second["messages"] == [
        *first["messages"],
        {"role": "assistant", "content": json.dumps(answer, ensure_ascii=False)},
        {"role": "user", "content": "<tool_response>\nLit.\n</tool_response>"},
    ]
    assert '\nleft(colour: "\\"red\\""|"绿", on?: bool|null)' in first["messages"][0]["content"]
    assert first["think"] is False and first["options"]["temperature"] == 0


async def test_examples_come_first_and_the_owners_parameters_hold(ollama):
    ollama.answers = [{"name": "plan", "arguments": {"steps": ["Light it."]}}]
    choice = ollama.choice.but(params={"temperature": 0.5})

    await complete(choice, START, [model_tool(MakePlan)], 30)

    (asked,) = ollama.asked
    shown = [turn["content"] for turn in asked["messages"] if turn["role"] == "assistant"]
    for example in shown:
        jsonschema.validate(json.loads(example), asked["format"])
    assert shown and asked["messages"][-1] == START[-1]
    assert asked["options"]["temperature"] == pytest.approx(0.5)


async def test_a_call_that_has_just_failed_is_not_made_again(ollama):
    thought = "left failed, so I do what the error says instead: go right."
    ollama.answers = [
        {"thought": "Again.", "name": "left", "arguments": GREEN},
        {"thought": thought, "name": "right", "arguments": GREEN},
    ]

    reply = await complete(ollama.choice, [*START, *made("left", "Error: a wall")], TOOLS, 30)

    assert reply.said.calls[0].tool == "right" and reply.input_tokens == 20
    assert ollama.asked[1]["format"]["properties"]["name"] == {"const": "right"}


@pytest.mark.parametrize(("results", "chosen"), [("aa", "right"), ("ab", "left"), ("a", "left")])
async def test_a_call_that_gets_nowhere_is_not_made_a_third_time(ollama, results, chosen):
    thought = "I already have the result of left, so I go on: right."
    ollama.answers = [
        {"thought": "Again.", "name": "left", "arguments": GREEN},
        {"thought": thought, "name": "right", "arguments": GREEN},
    ]
    turns = [turn for result in results for turn in made("left", result)]

    reply = await complete(ollama.choice, [*START, *turns], TOOLS, 30)

    assert reply.said.calls[0].tool == chosen


async def test_a_chat_gets_plain_words_and_the_model_its_picture(ollama):
    ollama.answers, drafts = [{"reply": 'A "lamp".'}, "Summed up."], []
    picture = {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,AAAA"}}
    shown = {"role": "user", "content": [{"type": "text", "text": "What is it?"}, picture]}

    async def draft(text):
        drafts.append(text)

    reply = await complete(ollama.choice, [shown], TOOLS, 30, draft)
    toolless = await complete(ollama.choice, START, (), 30)

    assert reply.said.text == 'A "lamp".' and not reply.said.calls
    assert drafts and all(reply.said.text.startswith(each) for each in drafts)
    assert ollama.asked[0]["messages"][-1]["images"] == ["AAAA"]
    assert toolless.said.text == "Summed up."


def test_every_start_of_a_reply_shows_only_its_words():
    words = 'Say "绿"\\\n😀 twice'
    answer = json.dumps({"reply": words})

    drafts = [words_so_far(answer[:length]) for length in range(len(answer) + 1)]

    assert drafts[-1] == words and all(words.startswith(each.rstrip("?")) for each in drafts)


@pytest.mark.parametrize(
    ("answer", "text", "problems"),
    [
        ('{"thought": "", "name": "left", "arguments": {"colour": "r', "", [UNFINISHED]),
        ('{"name": "left", "arguments": 3}', "", [UNFINISHED]),
        ('{"reply": "Once upon\n\n[Cut off.]', "Once upon\n\n[Cut off.]", []),
        ('{"reply": "half \\ud83d\\u0000"}', "half ?", []),
        ("Just words.", "Just words.", []),
        ("", "", []),
    ],
)
def test_an_answer_out_of_form_never_runs(answer, text, problems):
    said = said_in(answer)

    assert (said.text, [call.problem for call in said.calls]) == (text, problems)


@pytest.mark.slow
async def test_real_ollama_gets_a_valid_call_from_random_weights(tmp_path, monkeypatch):
    source, files = tiny_model()
    weights = tmp_path / source.converted_name
    convert(source, lambda file, start, end: files[file.name][start:end], weights, lambda _: None)
    # At temperature 0 these weights repeat one token, and Ollama then ends the reply.
    params = {"temperature": 2, "top_k": 300, "top_p": 1, "seed": 1, "num_thread": 1}
    bare = [{"function": {"name": name, "parameters": NOTHING}} for name in ("left", "right")]
    failed = [*START, *made("left", "Error", arguments={}), *made("right", "Error", arguments={})]

    with running_ollama(tmp_path / "ollama", weights) as host:
        monkeypatch.setenv("OLLAMA_API_BASE", f"http://{host}")
        choice = ModelChoice(name=f"ollama/{MODEL}", why="", url=f"http://{host}", params=params)
        (call,) = (await complete(choice, START, TOOLS, 200)).said.calls
        other = (await complete(choice, failed, bare, 200)).said

    assert call.tool in ("left", "right") and not call.problem
    jsonschema.validate(call.arguments, LAMP)
    assert " failed, so I do what the error says instead:" in other.text
    assert other.calls[0].tool != other.text.split()[0] and not other.calls[0].problem
