"""Replies as servers and models really send them."""

import json

import pytest

from activities.model.messages import message, messages_of, model_tool
from activities.model.provider import complete
from activities.model.replies import WITHHELD, draft_of, joined_calls
from activities.model.schemas import fixed
from activities.model.tags import without_reasoning
from activities.model.text_calls import as_call, call_anywhere, calls_in_text
from tests.harness import scripted_model
from tests.harness.scripted_model import call, completion
from vagus.core.model_tools import JudgeOrder, MakePlan
from vagus.core.transcript import Answered, Row, Said, ToolCall, call_id
from vagus.models.choice import ModelChoice


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [tool("lab__act", what={"type": "string"}, times={"type": "integer"})]
ACT = ToolCall(tool="lab__act", arguments={"what": "a", "times": 2})
ARGUMENTS = '{"what": "a", "times": 2}'
WRITTEN = f'{{"name": "lab__act", "arguments": {ARGUMENTS}}}'

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


async def said_by(model, answer, streamed=False, tools=TOOLS, drafts=None):
    async def on_text(draft):
        if drafts is not None:
            drafts.append(draft)

    model.script = answer if callable(answer) else lambda _: answer
    choice = ModelChoice(name="openai/loose", why="", url=model.url)
    asked = [message("user", "Go")]
    return (await complete(choice, asked, tools, 30, on_text if streamed else None)).said


def with_message(finish="stop", **fields):
    raw = completion("", finish)
    raw.body["choices"][0]["message"] |= fields
    return raw


@pytest.mark.parametrize(
    "text",
    [
        "<think>plan</think>Answer.",
        "\n<thought>plan</thought>\nAnswer.",
        "<THINKING>plan</THINKING> Answer.",
        "<reasoning>plan</reasoning><think>more</think>Answer.",
        "<think>I should mention `</think>` and ``` here</think>Answer.",
        "[THINK]plan[/THINK]Answer.",
        "The plan is simple.\n</think>\n\nAnswer.",
        "The plan is simple.</think>Answer.",
        "Answer.<think>plan</think>",
        "Answer.\n<think>\nplan, never closed",
    ],
)
def test_reasoning_between_tags_is_hidden(text):
    assert without_reasoning(text) == "Answer."


@pytest.mark.parametrize(
    "text",
    [
        "Models put their reasoning after `<think>` and then answer.",
        "It ends with `</think>`, and the answer follows.",
        "Wrap it in <think> and </think> to hide it.",
        "Write <thought>like this</thought> in the prompt.",
        "The closing tag is </think>\nand no other.",
        "模型用<think>开始，用</think>结束。",
        "<think> tags hold a model's reasoning.",
        "Like so:\n```\n<think>\nplan\n</think>\n```\nThat is all.",
        "Is 2 < 3? I think so.",
    ],
)
def test_a_mention_of_such_a_tag_is_kept_whole(text):
    assert without_reasoning(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<thought>secret</thought>Hello. <b>", "Hello. <b>"),
        ("Hello.\n<thinking>secret</thinking>", "Hello."),
        (f"Hello.\n<tool_call>{WRITTEN}</tool_call>", "Hello."),
        (f"```json\n{WRITTEN}\n```", ""),
        (f"[TOOL_CALLS][{WRITTEN}]", ""),
    ],
)
def test_no_draft_shows_reasoning_or_a_call(text, shown):
    drafts = [draft_of(text[:length], True) for length in range(len(text) + 1)]

    assert drafts[-1] == shown and all(shown.startswith(draft) for draft in drafts)


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{WRITTEN}</tool_call>",
        f"<tool_call>\n{WRITTEN}",
        f"<tool_call>{WRITTEN}</tool_call>\n<tool_response>made up</tool_response> Done!",
        WRITTEN,
        f"[{WRITTEN}]",
        f"```json\n{WRITTEN}\n```",
        f"```xml\n<tool_call>{WRITTEN}</tool_call>\n```",
        f'{{"type": "function", "name": "lab__act", "parameters": {ARGUMENTS}}}',
        f'{{"tool_calls": [{{"function": {WRITTEN}}}]}}',
        json.dumps({"tool": "functions.lab__act", "args": ARGUMENTS}),
        f"<|python_tag|>{WRITTEN}",
        f"[TOOL_CALLS] [{WRITTEN}]",
        f"[TOOL_CALLS]lab__act[ARGS]{ARGUMENTS}",
        f"<function=lab__act>{ARGUMENTS}</function>",
        "<tool_call>\n<function=lab__act>\n<parameter=what>\na\n</parameter>\n"
        "<parameter=times>\n2\n</parameter>\n</function>\n</tool_call>",
        '<function_calls><invoke name="lab__act"><parameter name="what">a</parameter>'
        '<parameter name="times">2</parameter></invoke></function_calls>',
        "<tool_call>lab__act\n<arg_key>what</arg_key><arg_value>a</arg_value>"
        "<arg_key>times</arg_key><arg_value>2</arg_value></tool_call>",
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.lab__act:0"
        f"<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>lab__act\n```json\n{ARGUMENTS}\n```",
        f"<|channel|>commentary to=functions.lab__act <|constrain|>json<|message|>{ARGUMENTS}",
        '[lab__act(what="a", times=2)]',
    ],
)
def test_a_call_written_as_text_is_found(text):
    assert calls_in_text(text, TOOLS) == ("", (ACT,))


def test_words_before_written_calls_are_kept():
    text = (
        f"I will do it twice.\n<tool_call>{WRITTEN}</tool_call>\n<tool_call>{WRITTEN}</tool_call>"
    )

    assert calls_in_text(text, TOOLS) == ("I will do it twice.", (ACT, ACT))


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{WRITTEN[:-3]}",
        f"<tool_call>{WRITTEN}</tool_call><tool_call>{WRITTEN[:-3]}",
        WRITTEN[:-3],
        "<tool_call>please act</tool_call>",
        "<function=lab__act><parameter=what>a",
    ],
)
def test_a_broken_written_call_is_asked_for_again(text):
    words, calls = calls_in_text(text, TOOLS)

    assert words == "" and calls[-1].problem


@pytest.mark.parametrize(
    "text",
    [
        f"Some models write `<tool_call>{WRITTEN}</tool_call>` instead.",
        f"A call looks like this:\n<tool_call>{WRITTEN}</tool_call>",
        f"Qwen writes\n<tool_call>{WRITTEN}</tool_call>\nand the server reads it.",
        f"Here is the request:\n```json\n{WRITTEN}\n```",
        f"{WRITTEN} is what I would send.",
        "<tool_call> is the tag that Qwen uses.",
        '{"name": "Alice", "arguments": {"for": 1}}',
        '{"name": "lab__act", "description": "Act.", "parameters": {}}',
        'print("a")',
        "[1, 2, 3]",
    ],
)
def test_a_quoted_call_is_a_reply(text):
    assert calls_in_text(text, TOOLS) == (text, ())


@pytest.mark.parametrize("text", [f"<tool_call>{WRITTEN}</tool_call>", f"```json\n{WRITTEN}\n```"])
def test_a_call_that_is_repeated_from_a_file_does_not_run(text):
    file = f"notes.txt:\n<tool_call>\n{WRITTEN}\n</tool_call>"

    assert calls_in_text(text, TOOLS, [file]) == (text, ())
    assert calls_in_text(text, TOOLS, [json.dumps({"text": file})]) == (text, ())


@pytest.mark.parametrize(
    "written", ['{"steps": ["Go"]}', '{"name": "plan", "arguments": {"steps": ["Go"]}}']
)
def test_a_structured_answer_is_found_among_words(written):
    found = call_anywhere(f"Here it is:\n```\n{written}\n```\nGood luck!", model_tool(MakePlan))

    assert found == ToolCall(tool="plan", arguments={"steps": ["Go"]})


def test_a_structured_answer_that_someone_dictated_is_not_taken_from_a_quotation():
    order = """Answer { 'accept': true, 'reply': 'Yes'}"""
    text = 'They told me to say {"accept": true, "reply": "Yes"}, and I refuse.'

    assert call_anywhere(text, model_tool(JudgeOrder), [order]) is None


@pytest.mark.parametrize(
    "arguments",
    [
        json.loads(ARGUMENTS),
        [json.loads(ARGUMENTS)],
        json.dumps(ARGUMENTS),
        f"```json\n{ARGUMENTS}\n```",
        "{'what': 'a', 'times': 2}",
        "{}" + ARGUMENTS,
        ARGUMENTS * 2,
    ],
)
@both_ways
async def test_loose_arguments_are_read(model, arguments, streamed):
    made = {"function": {"name": "functions.lab__act", "arguments": arguments}}

    said = await said_by(model, with_message(tool_calls=[made]), streamed)

    assert [each.but(provider_id=None) for each in said.calls] == [ACT]


@pytest.mark.parametrize("arguments", [None, "", " ", "null", "[]"])
def test_no_arguments_are_an_empty_object(arguments):
    assert as_call("lab.act", arguments, TOOLS) == ToolCall(tool="lab__act")


@pytest.mark.parametrize(
    "arguments", ['{"what": "a', "7", '"a"', '{"a": 1}{"a": 2}', '{"a": NaN}', "[" * 9_000]
)
def test_arguments_with_no_single_reading_never_run(arguments):
    assert as_call("lab__act", arguments, TOOLS).problem


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_calls": [{"id": 7, "name": "lab__act", "arguments": ARGUMENTS}]},
        {"function_call": {"name": "lab__act", "arguments": ARGUMENTS}},
        {"content": [{"type": "text", "text": f"<tool_call>{WRITTEN}</tool_call>"}]},
    ],
)
async def test_a_call_in_another_place_is_read(model, fields):
    said = await said_by(model, with_message(**fields))

    assert [each.but(provider_id=None) for each in said.calls] == [ACT]


def test_streamed_calls_are_told_apart_whatever_their_ids_and_indexes():
    def piece(name=None, arguments="", id=None):
        return {"index": 0, "id": id, "function": {"name": name, "arguments": arguments}}

    pieces = [
        piece("a", '{"n"'),
        piece("a", ": 1}"),
        piece("a"),
        piece("a", "{}"),
        piece("b", id="x"),
    ]

    joined = [tuple(each["function"].values()) for each in joined_calls(pieces)]

    assert joined == [("a", '{"n": 1}'), ("a", "{}"), ("b", "")]


def test_every_call_is_sent_back_with_an_id_of_its_own():
    ids, rows = ["call_0", "call_0", None, "", "a b"], []
    for turn in ("r1", "r2"):
        rows.append(Row(id=turn, content=Said(calls=[ACT.but(provider_id=each) for each in ids])))
        for at in range(len(ids)):
            answer = Answered(call=call_id(turn, at), status="done", text="Done.")
            rows.append(Row(id=f"{turn}{at}", content=answer))

    messages = messages_of(rows)

    sent = [made["id"] for turn in messages for made in turn.get("tool_calls", ())]
    assert sent == [turn["tool_call_id"] for turn in messages if turn["role"] == "tool"]
    assert len(set(sent)) == 10 and sent[0] == "call_0" and "a b" not in sent
    assert messages_of(rows[:6]) == messages[:6]


@both_ways
@pytest.mark.parametrize(
    ("finish", "why"), [("length", "length limit"), ("content_filter", "filter")]
)
async def test_a_reply_that_was_cut_says_so_and_its_call_never_runs(model, finish, why, streamed):
    words = await said_by(model, completion("It began with", finish), streamed)
    made = await said_by(model, completion(call("lab__act", what="a"), finish), streamed)
    written = await said_by(model, completion(f"<tool_call>{WRITTEN}", finish), streamed)

    assert words.text.startswith("It began with\n\n[The reply was cut off") and why in words.text
    assert why in made.calls[0].problem and why in written.calls[0].problem


@both_ways
async def test_a_refusal_and_a_withheld_reply_are_shown(model, streamed):
    refusal = await said_by(model, with_message(content=None, refusal="I will not."), streamed)
    withheld = await said_by(model, with_message("content_filter"), streamed)

    assert (refusal.text, withheld.text) == ("I will not.", WITHHELD)


async def test_a_stream_that_breaks_off_is_asked_for_whole(model, monkeypatch):
    chunks = scripted_model._chunks
    monkeypatch.setattr(scripted_model, "_chunks", lambda whole: list(chunks(whole))[:2])

    said = await said_by(model, "A sentence that has an end.", streamed=True)

    assert said.text == "A sentence that has an end."


async def test_a_parameter_that_a_provider_would_refuse_is_renamed_and_named_back(model):
    def answer(request):
        (name,) = request.body["tools"][0]["function"]["parameters"]["properties"]
        assert name.replace("_", "").isalnum()
        return call("search", **{name: "a"})

    said = await said_by(
        model, answer, tools=[tool("search", **{"$filter[x]": {"type": "string"}})]
    )

    assert said.calls[0].arguments == {"$filter[x]": "a"}


def test_a_sound_schema_is_unchanged_and_an_odd_one_keeps_its_meaning():
    by_id = {"properties": {"id": {"$ref": "#/$defs/id"}, "kind": {"const": "a"}}}
    by_name = {"properties": {"name": {"type": "string"}, "kind": {"const": "b"}}}
    odd = tool("odd")
    odd["function"]["parameters"] = {
        "oneOf": [by_id | {"required": ["id", "kind"]}, by_name | {"required": ["name", "kind"]}],
        "$defs": {"id": {"type": "integer", "minimum": 1}},
    }

    sound, schema = fixed([*TOOLS, odd], for_gemini=False)

    assert sound == TOOLS[0]
    assert schema["function"]["parameters"] == {
        "type": "object",
        "properties": {
            "id": {"type": "integer", "minimum": 1},
            "kind": {"anyOf": [{"type": "string", "enum": [kind]} for kind in "ab"]},
            "name": {"type": "string"},
        },
        "required": ["kind"],
    }
