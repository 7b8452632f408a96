"""A script has items judged one by one, with no transcript."""

import io
import itertools
import json

import pytest
from PIL import Image
from pydantic import SecretStr

from tests.harness.scripted_model import call, error
from tests.harness.scripting import script
from tests.stand_ins import STAND_INS
from vagus import Attachment

TAG = {"type": "object", "properties": {"tag": {"enum": ["home", "work"]}}, "required": ["tag"]}


async def test_it_gives_text_or_data_and_an_error_that_can_be_caught(vagus, model):
    def answer(request):
        question = request.messages[-1]["content"]
        if question == "filtered":
            return error(400, "It was flagged by the content policy")
        if question.startswith("mended"):
            return call("answer", tag="work" if "'play' is not one of" in question else "play")
        return {
            "text": "Paris",
            "list": "```json\n[1, 2]\n```",
            "null": call("answer", value=None),
        }.get(question, call("answer", tag="play"))

    model.script = answer
    code = f"""
    found = [
        await ask_model("text"),
        await ask_model("list", {{"type": "array", "items": {{"type": "integer"}}}}),
        await ask_model("null", schema={{"type": ["string", "null"]}}),
        await ask_model("mended", schema={TAG}),
    ]
    for prompt in ["stubborn", "filtered", "long " * 700_000]:
        try:
            await ask_model(prompt, schema={TAG})
        except RuntimeError as error:
            found.append(str(error)[:40])
    print(found)
    """
    await vagus.order("t", script(code))

    assert (await vagus.done("t"))["result"].startswith(
        "['Paris', [1, 2], None, {'tag': 'work'}, 'ask_model: In 3 tries the model gave no ', "
    )
    assert [len(request.messages) for request in model.requests] == [2] * 9
    assert {tuple(request.tools) for request in model.requests} == {(), ("answer",)}


async def test_calls_under_a_rate_limit_all_finish_and_none_is_paid_twice(vagus, model):
    numbers = itertools.count()

    def answer(request):
        if next(numbers) in (0, 1, 2, 9, 20):
            return error(429, "Slow down", retry_after="0.2")
        return request.messages[-1]["content"]

    model.script = answer
    code = """
    import asyncio
    [int(each) for each in await asyncio.gather(*[ask_model(str(n)) for n in range(32)])]
    """
    await vagus.order("t", script(code))

    assert json.loads((await vagus.done("t"))["result"]) == list(range(32))
    assert len(model.requests) == 32 + 5


@pytest.mark.settings(max_task_tokens=200)
async def test_a_wrong_key_and_a_spent_budget_park_the_script(vagus, model):
    model.script = lambda _: error(401, "Incorrect API key")
    await vagus.order("t", script('[await ask_model(word) for word in "abc"]'))
    await vagus.says("t", "refused the key")

    model.script = lambda request: request.messages[-1]["content"].upper()
    await vagus.post("tasks/t/retry")
    await vagus.says("t", "has spent its limit")
    await vagus.post("tasks/t/retry")

    assert (await vagus.done("t"))["result"] == '["A", "B", "C"]'
    assert len(model.requests) == 4


@pytest.mark.settings(model_vision=True)
async def test_it_sees_pictures_and_reads_documents_as_outside_text(vagus, model):
    desk = await vagus.pair("desk")

    @desk.tool(effect="read")
    async def scan(name: str) -> Attachment:
        """Scan."""
        Image.new("RGB", (40, 30)).save(picture := io.BytesIO(), "PNG")
        return Attachment(name, picture.getvalue() if name.endswith("png") else b"Total: 12")

    @desk.tool(effect="write", sends=True)
    async def post(text: str) -> None:
        """Post."""

    await vagus.connect(desk)
    model.script = lambda _: "Post it"
    code = """
    await desk__post(text="before")
    files = [await desk__scan("a.png"), await desk__scan("b.txt")]
    await desk__post(text=await ask_model("What now?", files=files))
    """
    await vagus.order("t", script(code))

    assert (await vagus.approval())["arguments"] == {"text": "Post it"}
    parts = model.requests[0].messages[-1]["content"]
    assert [part["type"] for part in parts] == ["text", "image_url", "text"]
    assert "Total: 12" in parts[-1]["text"]


@pytest.mark.slow
@pytest.mark.parametrize("name", STAND_INS)
async def test_strict_providers_take_each_kind_of_schema(vagus, name):
    cases = [
        (None, "words"),
        (TAG, {"tag": "home"}),
        ({"enum": [1, 2]}, 2),
        ({"type": "array", "items": {"$ref": "#/$defs/t"}, "$defs": {"t": TAG}}, [{"tag": "work"}]),
        ({"type": ["number", "null"]}, 1.5),
        ({"type": "object"}, {"a": 1}),
        ({"type": "array"}, ["a"]),
    ]

    def answer(request):
        schema, value = cases[int(request.text.split()[-1])]
        if schema is None:
            return value
        return call("answer", **value) if schema is TAG else call("answer", value=value)

    schemas = [schema for schema, _ in cases]
    code = f"[await ask_model(f'Case {{n}}', each) for n, each in enumerate({schemas})]"
    with STAND_INS[name](answer) as provider:
        await vagus.restart(**provider.settings | {"model_key": SecretStr(provider.key)})
        await vagus.order("t", script(code))
        ended = await vagus.becomes("t", "done", "failed")

    assert provider.refusals == []
    assert json.loads(ended["result"]) == [value for _, value in cases]
