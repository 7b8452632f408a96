"""One turn of the model: a few words, then at most one call.

A small model that may make several calls at once makes up the results of the earlier ones.
"""

from typing import Any

from activities.model.small import sums
from activities.model.small.chat import Call, Function, call_head
from activities.model.small.examples import examples_for
from activities.model.small.repeats import another_way
from workers.local_model.chat import ChatRequest, Reply
from workers.local_model.engine import Completion
from workers.local_model.grammar import (
    NAME_END,
    NAME_START,
    THOUGHT,
    arguments_grammar,
    name_grammar,
)
from workers.local_model.prompt_cache import PromptCache
from workers.local_model.template import CALL_END, CALL_START, call_opening, render

LONGEST_REPLY = 1_024
LONGEST_THOUGHT = 100
BARE_CALL = '{"name":'
# Free text can fall into one phrase for ever. This penalises a long repeat of what is just behind.
AGAINST_RAMBLING = {"dry_multiplier": 0.8, "dry_allowed_length": 8, "dry_penalty_last_n": 96}


class Turn:
    def __init__(self, cache: PromptCache, request: ChatRequest) -> None:
        self._engine = cache.engine
        self._cache = cache
        self._request = request
        self._prompt = render(request.messages, request.functions, examples_for(request.functions))
        self._room = request.max_completion_tokens or request.max_tokens or LONGEST_REPLY
        self._parts: list[Completion] = []
        self._read_early = 0

    async def take(self) -> Reply:
        self._read_early = await self._cache.prepare(self._prompt)
        functions = self._request.callable_functions
        if not self._request.needs_call:
            # It sometimes begins a call without the tag, and then makes up the result.
            stops = [CALL_START, BARE_CALL] if functions else [CALL_START]
            said = await self._generate("", stop=stops, **AGAINST_RAMBLING)
            text, calls = said.content.strip(), functions and said.stopping_word
            return self._reply(text, await self._call(text, functions) if calls else None)
        text = await self._think("") if len(functions) > 1 else ""
        if fixed := sums.corrected(text):
            text = f"{fixed[0]}."
        call = await self._call(text, functions)
        others = [each for each in functions if call and each.name != call.name]
        if call and others and (opening := another_way(call, self._request.messages)):
            text = await self._think(opening)
            call = await self._call(text, others)
        return self._reply(text, call)

    async def _think(self, start: str) -> str:
        room = max(1, min(LONGEST_THOUGHT, (self._room - self._used) // 2))
        thought = await self._generate(
            start, grammar=THOUGHT, stop=[CALL_START, "\n"], n_predict=room
        )
        return (start + thought.content).strip()

    async def _call(self, text: str, functions: list[Function]) -> Call | None:
        opening, chosen = call_opening(text), functions[0]
        if len(functions) > 1:
            # Reading is quicker than writing, so the model writes only what it has to choose.
            name = await self._generate(
                opening + NAME_START, grammar=name_grammar(functions), stop=[NAME_END]
            )
            head = NAME_START + name.content + NAME_END
            named = [each for each in functions if call_head(each.name).startswith(head)]
            if not named:
                return None
            chosen = named[0]
        opening += call_head(chosen.name)
        rest = await self._generate(opening, grammar=arguments_grammar(chosen), stop=[CALL_END])
        return Call(name=chosen.name, arguments=rest.content.strip().removesuffix("}"))

    async def _generate(self, so_far: str, **options: Any) -> Completion:
        usual = {
            "n_predict": max(1, self._room - self._used),
            "temperature": self._request.temperature or 0,
        }
        prompt = self._prompt.text + so_far
        self._parts.append(await self._engine.complete(prompt, **usual | options))
        return self._parts[-1]

    @property
    def _used(self) -> int:
        return sum(part.tokens_predicted for part in self._parts)

    def _reply(self, text: str, call: Call | None) -> Reply:
        return Reply(
            text=text,
            call=call,
            cut_off=self._parts[-1].cut_off,
            prompt_tokens=self._parts[0].tokens_evaluated,
            cached_tokens=max(0, self._parts[0].timings.cache_n - self._read_early),
            reply_tokens=self._used,
        )
