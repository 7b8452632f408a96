"""A script has items judged one by one, with no transcript."""

import json
import threading
import time

from tests.harness.scripted_model import call, error
from tests.harness.scripting import script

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


async def test_calls_under_a_rate_limit_all_finish_without_a_storm(vagus, model):
    allowed = threading.Semaphore(8)

    def answer(request):
        if not allowed.acquire(blocking=False):
            return error(429, "Slow down", retry_after="0.2")
        time.sleep(0.3)
        allowed.release()
        return request.messages[-1]["content"]

    model.script = answer
    code = """
    import asyncio
    [int(each) for each in await asyncio.gather(*[ask_model(str(n)) for n in range(32)])]
    """
    await vagus.order("t", script(code))

    assert json.loads((await vagus.done("t"))["result"]) == list(range(32))
    assert 32 < len(model.requests) < 70
