"""Asking a layer's model: within budget, with each error's remedy, and written to the log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from pydantic import ValidationError

from activities.model.choosing import candidates, tell_of_retirement
from activities.model.dialects import FEW_PICTURES, dialect_of
from activities.model.errors import Cause, ProviderError
from activities.model.images import with_images
from activities.model.messages import message, model_tool
from activities.model.provider import Json, OnText, Reply
from activities.model.replies import heard_in
from activities.model.small.ollama import completer_for
from activities.model.text_calls import call_anywhere
from activities.model.usage import size_of
from activities.model.waits import Failure, wait_for
from activities.model.watching import watched
from activities.model.windows import windows_in
from vagus import telemetry
from vagus.artifacts.service import Artifacts
from vagus.chat.service import ChatService
from vagus.configuration.live import LiveSettings
from vagus.core.base import explain, one_line
from vagus.core.budget import for_friend, over_budget
from vagus.core.model_tools import ModelTool
from vagus.core.orders import describe_call
from vagus.core.scope import Scope
from vagus.core.transcript import Said, ToolCall
from vagus.core.views import Exchange
from vagus.core.waits import ForFix, ForModel
from vagus.devices.router import Router
from vagus.models.choice import Layer, ModelChoice
from vagus.models.guest_turns import GuestTurns
from vagus.models.learnt import learnt_in, retirement
from vagus.models.profile import ModelProfile, profile_of
from vagus.store.store import Store
from vagus.store.tables import now

AnswerT = TypeVar("AnswerT", bound=ModelTool)

# Of one model, for an error whose remedy is to ask again.
TRIES = 3


class BlockedError(Exception):
    """No answer can be had for now; the workflow is to wait as this says."""

    def __init__(self, wait: ForModel, too_long: bool = False, cause: Cause | None = None) -> None:
        super().__init__(wait.text)
        self.wait = wait
        self.too_long = too_long
        self._cause = cause

    @property
    def is_the_requests_fault(self) -> bool:
        """Another request may be answered, and waiting does nothing for this one."""
        is_refused = self._cause in (Cause.FILTERED, Cause.REFUSED)
        return self.too_long or (is_refused and isinstance(self.wait, ForFix))


class UnusableError(Exception):
    """The model's answer was not the call that was asked for."""


@dataclass(frozen=True)
class _Question:
    scope: Scope
    occasion: str
    messages: Sequence[Json]
    tools: Sequence[Json]
    on_text: OnText | None
    size: int

    @property
    def uncuttable(self) -> int:
        """The tokens that no cut removes."""
        if not any(turn["role"] == "assistant" for turn in self.messages):
            return self.size
        words = [turn for turn in self.messages[-1:] if turn["role"] == "user"]
        return size_of([self.messages[0], *words], self.tools)


@dataclass(frozen=True)
class ModelProfiles:
    store: Store
    live: LiveSettings

    async def of(self, scope: Scope, layer: Layer) -> ModelProfile:
        """Of the model that this work's next request goes to, with what its refusals have shown."""
        agent = (await self.store.minds.get(scope.agent)).profile
        return await self.as_learnt(scope, candidates(self.live, agent, layer)[0])

    async def as_learnt(self, scope: Scope, choice: ModelChoice) -> ModelProfile:
        profile, home = await profile_of(choice), self.live.settings.home
        return profile.but(
            window=windows_in(home).of(scope, choice, profile.window),
            vision=profile.vision and not learnt_in(home).of(choice).blind,
            pictures=FEW_PICTURES.get(dialect_of(choice), profile.pictures),
        )


@dataclass(eq=False)
class Models:
    store: Store
    live: LiveSettings
    router: Router
    artifacts: Artifacts
    chats: ChatService
    profiles: ModelProfiles

    def __post_init__(self) -> None:
        self._learnt = learnt_in(self.live.settings.home)
        self._windows = windows_in(self.live.settings.home)
        self._guests = GuestTurns()

    async def ask(
        self,
        scope: Scope,
        layer: Layer,
        occasion: str,
        messages: Sequence[Json],
        tools: Sequence[Json] = (),
        on_text: OnText | None = None,
    ) -> Said:
        async with self._guests.turn(scope):
            return await self._ask_within_budget(scope, layer, occasion, messages, tools, on_text)

    async def _ask_within_budget(
        self,
        scope: Scope,
        layer: Layer,
        occasion: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: OnText | None,
    ) -> Said:
        agent = (await self.store.minds.get(scope.agent)).profile
        limits = for_friend(self.live.settings, agent.friend(scope.requester).budget)
        if wait := over_budget(scope, limits, await self.store.ledger.spent(scope)):
            raise BlockedError(wait)
        choices = candidates(self.live, agent, layer)
        if choices[0].local and not choices[0].url:
            text = "No model is set. Choose one with `vagus setup`, or set VAGUS_MODEL."
            raise BlockedError(ForFix(text=text))
        messages = [
            sent | {"content": self.live.redact.mask(sent["content"])} if sent["content"] else sent
            for sent in messages
        ]
        size = size_of(messages, tools)
        return await self._ask_each(
            choices, _Question(scope, occasion, messages, tools, on_text, size)
        )

    async def ask_for(
        self, answer: type[AnswerT], scope: Scope, layer: Layer, messages: Sequence[Json]
    ) -> AnswerT:
        """One structured answer, from one model call."""
        said = await self.ask(scope, layer, answer.tool, messages, [model_tool(answer)])
        call = next((call for call in said.calls if call.tool == answer.tool), None)
        call = call or call_anywhere(said.text, model_tool(answer), heard_in(messages))
        if call is None or call.problem:
            raise UnusableError((call and call.problem) or f"Call the tool {answer.tool}.")
        try:
            return answer.model_validate(call.arguments)
        except ValidationError as error:
            raise UnusableError(f"Invalid arguments to {answer.tool}: {explain(error)}.") from None

    async def _ask_each(self, choices: list[ModelChoice], question: _Question) -> Said:
        failures: list[Failure] = []
        for choice in choices:
            if any(failure.rules_out(choice) for failure in failures):
                continue
            try:
                if failures and question.size > await self._window(question, choice):
                    # It is not sent, as some servers would cut it without a word.
                    raise ProviderError("", None, cause=Cause.OVERFLOW)
                said = await self._ask_giving_way(choice, question)
            except ProviderError as error:
                window = await self._window(question, choice)
                shown = error.redacted(self.live.redact)
                failures.append(Failure(choice, shown, window, question.uncuttable, question.size))
                if failures[0].needs_cut and failures[0].error.cause is Cause.OVERFLOW:
                    break
            else:
                if not failures:
                    self._windows.stood_in(question.scope, choices[0], None)
                return said
        if to_cut := [failure.window for failure in failures[1:] if failure.needs_cut]:
            self._windows.stood_in(question.scope, choices[0], max(to_cut))
        elif bad := next((f.error for f in failures if f.error.cause is Cause.BAD_CALL), None):
            # The model hears of it, and the tool loop's limits bound its tries.
            problem = f"The provider could not read the call: {bad}"
            return Said(calls=(ToolCall(tool=_tool_in(bad, question.tools), problem=problem),))
        too_long = bool(to_cut) or failures[0].error.cause.remedy == "shrink"
        raise BlockedError(wait_for(failures), too_long, failures[0].error.cause)

    async def _window(self, question: _Question, choice: ModelChoice) -> int:
        return (await self.profiles.as_learnt(question.scope, choice)).window

    async def _ask_giving_way(self, choice: ModelChoice, question: _Question) -> Said:
        """A default counts as retired only once a successor has answered in its place."""
        unknown: list[ModelChoice] = []
        while True:
            remark = retirement(unknown[0].name, choice.name) if unknown else None
            try:
                said = await self._ask_again(choice, question, remark)
                break
            except ProviderError as error:
                if error.cause.remedy != "give way" or not choice.successors:
                    raise
                unknown.append(choice)
                choice = choice.but(name=choice.successors[0], successors=choice.successors[1:])
        is_news = not all(map(self._learnt.was_retired, unknown))
        for each in unknown:
            self._learnt.note(each, gave_way_to=choice.name)
        if is_news and remark:
            await tell_of_retirement(self.store, self.router, self.chats, question.scope, remark)
        return said

    async def _ask_again(
        self, choice: ModelChoice, question: _Question, remark: str | None
    ) -> Said:
        scope, occasion, size = question.scope, question.occasion, question.size
        tries = 0
        while True:
            tries += 1
            profile = await self.profiles.as_learnt(scope, choice)
            try:
                async with watched(self.store, self.chats, scope, choice, remark):
                    said = await self._ask_one(choice, profile, question)
            except ProviderError as error:
                if error.cause is Cause.NO_IMAGES and profile.vision:
                    self._learnt.note(choice, blind=True)
                elif error.cause not in (Cause.BAD_CALL, Cause.GARBLED) or tries == TRIES:
                    assumed = (await profile_of(choice)).window
                    raise self._windows.refused(
                        scope, occasion, choice, error, size, assumed
                    ) from None
            else:
                self._windows.accepted(scope, occasion, choice, size)
                return said

    async def _ask_one(
        self, choice: ModelChoice, profile: ModelProfile, question: _Question
    ) -> Said:
        settings, redact = self.live.settings, self.live.redact
        scope, tools, on_text = question.scope, question.tools, question.on_text
        logged = [{k: v for k, v in sent.items() if k != "carried"} for sent in question.messages]
        started = time.monotonic()
        entry = Exchange(
            id=0,
            time=now(),
            task=scope.id,
            occasion=question.occasion,
            model=choice.name,
            input_tokens=0,
            output_tokens=0,
            cost=0,
            seconds=0,
            summary="",
        ).but(sent={"messages": [*logged], "tools": [*tools]})
        messages = await with_images(
            self.artifacts, question.messages, profile.vision, profile.pictures
        )
        complete = completer_for(choice, profile)
        try:
            reply = await complete(choice, messages, tools, settings.model_timeout, on_text)
        except ProviderError as error:
            entry = entry.but(seconds=time.monotonic() - started)
            telemetry.model_called(entry, "refused" if error.final else "unavailable")
            if error.final:
                text = redact(str(error) or error.cause.trouble)
                failed = entry.but(summary=one_line(f"Error: {text}"), answered={"error": text})
                await self.store.ledger.record(scope, failed, estimated=False)
            raise
        entry = self._completed(entry, reply).but(seconds=time.monotonic() - started)
        telemetry.model_called(entry, "answered")
        estimated = reply.cost is None or not reply.usage_reported
        await self.store.ledger.record(scope, entry, estimated)
        return reply.said

    def _completed(self, entry: Exchange, reply: Reply) -> Exchange:
        said, tokens = reply.said, reply.input_tokens + reply.output_tokens
        guess = tokens * self.live.settings.unknown_model_price / 1e6
        calls = "; ".join(describe_call(call.tool, call.arguments) for call in said.calls)
        return entry.but(
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=guess if reply.cost is None else reply.cost,
            summary=one_line(calls or said.text),
            answered=said.model_dump(mode="json", include={"text", "calls"}, exclude_none=True),
        )


def _tool_in(error: ProviderError, tools: Sequence[Json]) -> str:
    names = [tool["function"]["name"] for tool in tools]
    return str(max((name for name in names if name in error.body), key=len, default="unnamed"))


def one_shot(system: str, question: str) -> list[Json]:
    return [message("system", system), message("user", question)]
