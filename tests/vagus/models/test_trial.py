import json

from tests.harness.json_server import ollama_model
from vagus.web_app.types import ModelSetting
from workers.model_trial import try_model


async def test_a_small_ollama_model_is_tried_with_the_help_that_tasks_give_it(ollama, server):
    ollama["tiny"] = ollama_model(3e9)
    text = json.dumps({"name": "step_done", "arguments": {"result": "ready"}})
    server.routes["/api/chat"] = {"message": {"role": "assistant", "content": text}, "done": True}

    await try_model(ModelSetting(model="ollama_chat/tiny"))

    sent = json.loads(next(asked.body for asked in server.asked if asked.path == "/api/chat"))
    assert "step_done" in json.dumps(sent["format"]) and sent["options"]["num_ctx"] == 16_384
