"""One turn of the model: a few words, then at most one call.

A small model that may make several calls at once makes up the results of the earlier ones.
"""

from typing import Any

from workers.local_model.chat import Call, ChatRequest, Function, Reply
from workers.local_model.engine import Completion, Engine
from workers.local_model.examples import examples_for
from workers.local_model.grammar import arguments_grammar, name_grammar
from workers.local_model.template import CALL_END, CALL_START, call_head, call_opening, render

LONGEST_REPLY = 1_024
LONGEST_THOUGHT = 100


class Turn:
    def __init__(self, engine: Engine, request: ChatRequest) -> None:
        self._engine = engine
        self._request = request
        self._prompt = render(request.messages, request.functions, examples_for(request.functions))
        self._room = request.max_completion_tokens or request.max_tokens or LONGEST_REPLY
        self._parts: list[Completion] = []

    async def take(self) -> Reply:
        functions = self._request.callable_functions
        if self._request.needs_call:
            text = await self._think() if len(functions) > 1 else ""
        else:
            said = await self._generate("", stop=[CALL_START])
            text = said.content.strip()
            if not (functions and said.stopping_word):
                return self._reply(text, None)
        return self._reply(text, await self._call(call_opening(text), functions))

    async def _think(self) -> str:
        room = min(LONGEST_THOUGHT, self._room // 2)
        thought = await self._generate("", stop=[CALL_START, "\n"], n_predict=room)
        return thought.content.strip()

    async def _call(self, opening: str, functions: list[Function]) -> Call | None:
        chosen = functions[0]
        if len(functions) > 1:
            head = await self._generate(opening, grammar=name_grammar(functions))
            named = [each for each in functions if call_head(each.name) == head.content]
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
        self._parts.append(await self._engine.complete(self._prompt + so_far, **usual | options))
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
            cached_tokens=self._parts[0].timings.cache_n,
            reply_tokens=self._used,
        )
