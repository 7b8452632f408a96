"""One bot: the game, joined to the brain as an avatar with tools, chat and reflexes."""

from collections.abc import Callable, Collection
from typing import Annotated

from pydantic import Field

from bodies.minecraft.coding import TOOL_SECONDS, Code
from bodies.minecraft.game import Game
from bodies.minecraft.reflexes import INSTINCTS, Instinct, Senses
from bodies.minecraft.settings import GameSettings
from bodies.minecraft.talk import Talk
from vagus import Body, CallContext, Sight, VagusError
from vagus.sdk import until_one_fails

RESPONSE_SECONDS = 45
SIGHT_CHARACTERS = 1_900
SUMMARY = """You: {stats}
Time: {time_of_day}
You carry: {inventory}
Blocks near you: {nearby_blocks}
Also near: {nearby_entities}"""


class Looked(Senses):
    text: str
    position: dict[str, float]
    items: dict[str, int]


class Bot:
    def __init__(
        self,
        body: Body,
        game: Game,
        settings: GameSettings,
        code: Code,
        other_bots: Callable[[], Collection[str]],
    ) -> None:
        self._body, self._game, self._code = body, game, code
        self._talk = Talk(body, game, other_bots, settings.ignore)
        self._docs = ""
        body.away()
        game.on("joined", lambda _: self._appear())
        game.on("left", lambda _: body.away())
        game.on("urgent", lambda event: body.startle(Senses.model_validate(event["senses"])))
        body.glance(self._sight)
        body.senses(self._senses)
        body.tool(self.look, effect="read", returns=Looked)
        if settings.commands:
            body.tool(self.command, effect="risky", outside=True, group="commands")
        for rank, (name, instinct) in enumerate(INSTINCTS.items()):
            self._declare(name, instinct, len(INSTINCTS) - rank, settings.has_on(name))

    async def play(self) -> None:
        await until_one_fails(self._game.stay(self._offer_code), self._body.serve())

    def _offer_code(self, docs: str) -> None:
        self._docs = docs
        self._body.tool(
            self._code.run_code,
            effect="write",
            timeout=TOOL_SECONDS,
            resumable=True,
            exclusive="avatar",
            keep=True,
            manual=docs,
        )
        self._appear()

    def _appear(self) -> None:
        """A task that came back to find its tool missing would count the call as lost."""
        if self._docs and self._game.joined.is_set():
            self._body.back()

    def _declare(self, name: str, instinct: Instinct, priority: int, enabled: bool) -> None:
        async def respond(_: Senses) -> str:
            return str(await self._game.driver.ask("respond", name=name))

        respond.__doc__ = instinct.does
        self._body.reflex(
            name=name,
            when=instinct.when,
            priority=priority,
            urgent=instinct.urgent,
            cooldown=instinct.cooldown,
            timeout=RESPONSE_SECONDS,
            report=instinct.report,
            enabled=enabled,
        )(respond)

    async def _senses(self) -> Senses | None:
        try:
            return Senses.model_validate(await self._game.driver.ask("senses"))
        except VagusError:
            return None

    async def _sight(self) -> Sight:
        seen = await self._game.driver.ask("sight") | {"chat": self._talk.lately}
        seen = {key: v[:SIGHT_CHARACTERS] if isinstance(v, str) else v for key, v in seen.items()}
        return Sight(**seen, summary=SUMMARY.format_map(seen))

    async def look(
        self,
        call: CallContext,
        docs: Annotated[bool, Field(description="List run_code's functions.")] = False,
    ) -> str | Looked:
        """See where the Minecraft bot is, what it carries and what is near it."""
        if not call.scripted:
            return self._docs if docs else (await self._sight()).summary
        sight = await self._sight()
        return Looked(
            **await self._game.driver.ask("senses"),
            **sight.model_dump(include={"position", "items"}),
            text=self._docs if docs else sight.summary,
        )

    async def command(self, text: Annotated[str, Field(max_length=256)]) -> object:
        """Run a Minecraft server command, such as /time set day."""
        return await self._game.driver.ask("command", text=text)
