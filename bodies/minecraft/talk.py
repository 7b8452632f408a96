"""The game's chat: which words are for this bot, and its replies."""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Callable, Collection
from typing import Any

from bodies.minecraft.game import Game
from vagus import Body, Message, VagusError
from vagus.sdk import one_line

WHISPER = "whisper"
# The game keeps a slash for its own commands.
COMMANDS = {"!stop": "/halt", "!go": "/go", "!tasks": "/tasks", "!new": "/new"}
LINES_KEPT = 6
MAX_UNHEARD = 100

log = logging.getLogger(__name__)


def is_for(me: str, bots: Collection[str], speaker: str, text: str, whisper: bool) -> bool:
    """Bots that answered each other would never stop."""
    others = {bot.casefold() for bot in bots} - {me.casefold()}
    if speaker.casefold() in others:
        return False
    named = re.findall(r"\w+", text.casefold(), re.ASCII)
    opens_with_another = text.lstrip("@ ").casefold().startswith(tuple(others & set(named[:1])))
    return whisper or me.casefold() in named or not opens_with_another


def as_said(me: str, text: str) -> str:
    bare = re.sub(rf"^@?{re.escape(me)}\W*?\s*(?=!)", "", text.strip(), flags=re.IGNORECASE)
    return COMMANDS.get(bare.casefold(), text)


class Talk:
    def __init__(
        self, body: Body, game: Game, bots: Callable[[], Collection[str]], ignored: Collection[str]
    ) -> None:
        self._ignored = {name.casefold() for name in ignored}
        self._body, self._game, self._bots = body, game, bots
        self._public: deque[str] = deque(maxlen=LINES_KEPT)
        self._unheard: set[asyncio.Task[None]] = set()
        game.on("chat", self._hear)
        body.on_message(self._say)

    @property
    def lately(self) -> str:
        return "\n".join(self._public)

    def _hear(self, event: dict[str, Any]) -> None:
        me, player, text = self._game.username, event["player"], event["text"]
        if player.casefold() in self._ignored:
            return
        if not event["whisper"]:
            self._public.append(one_line(f"{player}: {text}"))
        if not text.strip() or not is_for(me, self._bots(), player, text, event["whisper"]):
            return
        if len(self._unheard) < MAX_UNHEARD:
            chat = WHISPER if event["whisper"] else None
            passing = asyncio.create_task(self._pass_on(as_said(me, text), chat, player))
            self._unheard.add(passing)
            passing.add_done_callback(self._unheard.discard)

    async def _pass_on(self, text: str, chat: str | None, player: str) -> None:
        try:
            await self._body.say(text, chat, player)
        except VagusError as error:
            log.warning("The words of %s were not taken: %s", one_line(player), error)

    async def _say(self, message: Message) -> None:
        text, player = message.text, message.player
        whisper_to = player if message.chat == WHISPER else None
        if player and not whisper_to and player.casefold() not in text.casefold():
            text = f"@{player} {text}"
        try:
            await self._game.driver.ask("say", text=text, player=whisper_to)
        except VagusError as error:
            # Only a message that met a lost connection is worth sending again.
            if await self._game.has_left():
                raise
            log.warning("A message was dropped: %s", error)
        if not whisper_to:
            self._public.append(one_line(f"{self._game.username}: {text}"))
