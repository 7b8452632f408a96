"""The help that our own server gives a small model, for one behind Ollama.

Ollama is sent no tools, only plain turns and a schema for the answer, so nothing depends on how
well the model's template shows tools or its calls are parsed.
"""

from collections.abc import Awaitable, Callable, Sequence

from activities.model import provider
from activities.model.provider import Json, OnText, Reply
from activities.model.small import sums
from activities.model.small.answers import Form, said_in, words_so_far
from activities.model.small.chat import Call, Function, Message, Tool, instructions_in
from activities.model.small.examples import EXAMPLES_END, examples_for
from activities.model.small.repeats import another_way
from activities.model.small.signatures import signature
from vagus.models.choice import ModelChoice
from vagus.models.ollama import PREFIX, is_ollama
from vagus.models.profile import ModelProfile

# Without a limit, a model that falls into one phrase goes on for ever.
USUAL = {"temperature": 0, "think": False, "max_tokens": 2_048}
# Calls copy names and text from the prompt, which Ollama's default penalises.
FOR_CALLS = {"repeat_penalty": 1.0}


def completer_for(choice: ModelChoice, profile: ModelProfile) -> Callable[..., Awaitable[Reply]]:
    return complete if profile.small and is_ollama(choice.name) else provider.complete


async def complete(
    choice: ModelChoice,
    messages: Sequence[Json],
    tools: Sequence[Json],
    timeout: float,
    on_text: OnText | None = None,
) -> Reply:
    """As `provider.complete`."""
    # For `ollama/`, litellm would join the turns by a template of its own.
    name = f"{PREFIX}/{choice.name.partition('/')[2]}"
    choice = choice.but(name=name, params=USUAL | choice.params)
    if not tools:
        return await provider.complete(choice, messages, (), timeout, on_text)
    functions = [Tool.model_validate(tool).function for tool in tools]
    chat = [Message.model_validate(each) for each in messages]
    form = Form(in_chat=bool(on_text), thinks=not on_text and len(functions) > 1)
    prompt = _prompt(form, functions, chat, messages)
    params = choice.params if form.in_chat else FOR_CALLS | choice.params

    async def show_words(answer: str) -> None:
        if on_text and (words := words_so_far(answer)):
            await on_text(words)

    async def ask(schema: Json) -> Reply:
        forced = choice.but(params=params | {"format": schema})
        reply = await provider.complete(forced, prompt, (), timeout, on_text and show_words)
        return reply.but(said=said_in(reply.said.text))

    first = await ask(form.schema(functions))
    again = None
    if form.thinks and (fixed := sums.corrected(first.said.text)):
        again = form.schema(functions, f"The total is {fixed[1].replace('.', '[.]')}, so")
    for made in first.said.calls:
        others = [each for each in functions if each.name != made.tool]
        opening = another_way(Call.of(made.tool, made.arguments), chat)
        if opening and (others or form.in_chat):
            again = form.schema(others, opening)
    if again is None:
        return first
    second = await ask(again)
    return second.but(
        input_tokens=first.input_tokens + second.input_tokens,
        output_tokens=first.output_tokens + second.output_tokens,
    )


def _prompt(
    form: Form, functions: Sequence[Function], chat: Sequence[Message], given: Sequence[Json]
) -> list[Json]:
    instructions = instructions_in(chat)
    listed = "\n".join(["Tools:", *map(signature, functions)])
    system = {"role": "system", "content": "\n\n".join([*instructions, listed, form.instruction])}
    shown = [_turn(form, message) for message in examples_for(functions)]
    if shown:
        # Not a system message: many templates move all of those to the top.
        shown.append({"role": "user", "content": EXAMPLES_END})
    turns = [
        # A picture stays in the parts that it came in.
        sent
        if isinstance(message.content, list) and message.role == "user"
        else _turn(form, message)
        for message, sent in zip(chat, given, strict=True)
    ]
    return [system, *shown, *turns[len(instructions) :]]


def _turn(form: Form, message: Message) -> Json:
    if message.role == "assistant":
        return {"role": "assistant", "content": form.spelled(message)}
    return {"role": "user", "content": message.heard}
