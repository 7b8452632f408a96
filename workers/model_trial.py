"""Tries one model with one small call: a ModelSetting on standard input, a Trial on output."""

import asyncio
import sys
import time

from pydantic import SecretStr

from activities.model.messages import message, model_tool
from activities.model.provider import ProviderError, load_litellm
from activities.model.small.ollama import completer_for
from vagus.core.model_tools import StepDone
from vagus.models.choice import named_model
from vagus.models.ollama import is_ollama
from vagus.models.profile import profile_of
from vagus.models.providers import NO_KEY
from vagus.web_app.types import ModelSetting, Trial

TIMEOUT_SECONDS = 45
# It first loads the model, perhaps from a slow disk.
OLLAMA_TIMEOUT_SECONDS = 120


async def try_model(chosen: ModelSetting) -> Trial:
    key = SecretStr(chosen.key) if chosen.key else None
    choice = named_model(chosen.model, "on trial", chosen.url or None, key)
    timeout = OLLAMA_TIMEOUT_SECONDS if is_ollama(choice.name) else TIMEOUT_SECONDS
    asked = message("user", f"This is a test. Call {StepDone.tool} with the result: ready")
    complete = completer_for(choice, await profile_of(choice))
    await load_litellm()
    started = time.monotonic()
    try:
        reply = await complete(choice, [asked], [model_tool(StepDone)], timeout)
    except ProviderError as error:
        # The rest of it advises `vagus setup`, or settings that a trial does not use.
        trouble = error.cause.trouble.partition(". ")[0].partition(" (VAGUS")[0]
        said = str(error)
        if chosen.key not in ("", NO_KEY):
            said = said.replace(chosen.key, "[secret]")
        return Trial(problem=f"The model {trouble}." + (f" It said: {said}" if said else ""))
    return Trial(seconds=time.monotonic() - started, calls_tools=bool(reply.said.calls))


if __name__ == "__main__":
    trial = asyncio.run(try_model(ModelSetting.model_validate_json(sys.stdin.buffer.read())))
    sys.stdout.buffer.write(b"\n" + trial.model_dump_json().encode())
