"""Live events and each chat's history, merged into one stream with no gap.

Discord replays nothing to a new session. So until a chat's history has been read up to the
present, its live messages wait, and its kept place moves only with the history.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from discord.utils import time_snowflake

from bodies.discord import wire
from bodies.discord.api import Api
from bodies.discord.places import Places
from vagus.sdk import ClosedError, Listener, RejectedError

PAGE = 100


@dataclass
class Gap:
    """A chat whose history is being read."""

    guild: str | None
    after: int
    waiting: deque[wire.Message] = field(default_factory=deque)


@dataclass
class Session:
    began: int
    awaited: set[str]
    """Servers that Discord has yet to describe."""
    joined: dict[str, int] = field(default_factory=dict)
    gaps: dict[str, Gap] = field(default_factory=dict)
    current: set[str] = field(default_factory=set)
    from_history: set[int] = field(default_factory=set)
    """These may come live as well."""


Event = Session | wire.Guild | wire.Message


class Inbox:
    """A step that raises is taken again by the next `run`."""

    def __init__(
        self,
        api: Api,
        listener: Listener,
        places: Places,
        pass_on: Callable[[wire.Message, str | None], Awaitable[None]],
    ) -> None:
        self._api, self._listener, self._places, self._pass_on = api, listener, places, pass_on
        self._events: deque[Event] = deque()
        self._session = Session(0, set())
        self._woken = asyncio.Event()

    def add(self, event: Event) -> None:
        self._events.append(event)
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        while True:
            session = self._session
            if interaction := self._places.held():
                await self._listener.hear(interaction)
                self._places.release()
            elif self._events:
                await self._take(self._events[0])
                self._events.popleft()
            elif session.gaps:
                # Direct chats first. The others take turns, so that a busy one holds up none.
                chat = min(session.gaps, key=lambda chat: session.gaps[chat].guild is not None)
                gap = session.gaps[chat] = session.gaps.pop(chat)
                await self._read_page(chat, gap)
            else:
                if session.began and not session.awaited:
                    self._places.read_all(session.began)
                self._woken.clear()
                await self._woken.wait()

    async def _take(self, event: Event) -> None:
        match event:
            case Session():
                self._begin(event)
            case wire.Guild():
                self._survey(event)
            case wire.Message(channel_id=chat) if chat in self._session.current:
                await self._deliver(event, event.guild_id)
            case wire.Message(channel_id=chat):
                self._gap(chat, event.guild_id).waiting.append(event)

    def _begin(self, session: Session) -> None:
        session.gaps, self._session = self._session.gaps, session
        for person, chat in self._places.kept.direct.items():
            if self._listener.knows(person):
                self._gap(chat, None)

    def _survey(self, guild: wire.Guild) -> None:
        session = self._session
        session.awaited.discard(guild.id)
        if guild.joined_at:
            session.joined[guild.id] = time_snowflake(guild.joined_at)
        listed = {chat.id: chat.last_message_id or 0 for chat in guild.channels + guild.threads}
        for chat, last in listed.items():
            if last > self._start_of(chat, guild.id):
                self._gap(chat, guild.id)
            elif chat not in session.gaps:
                session.current.add(chat)
        for chat, its_guild in self._places.kept.groups.items():
            if its_guild == guild.id and chat not in listed:
                self._gap(chat, guild.id)

    def _start_of(self, chat: str, guild: str | None) -> int:
        kept, after = self._places.kept, self._places.after(chat)
        if guild:
            return max(after or kept.since, self._session.joined.get(guild, 0))
        return after or kept.began

    def _gap(self, chat: str, guild: str | None) -> Gap:
        self._session.current.discard(chat)
        return self._session.gaps.setdefault(chat, Gap(guild, self._start_of(chat, guild)))

    async def _read_page(self, chat: str, gap: Gap) -> None:
        session, page = self._session, []
        # A channel that the bot may not read, or that is gone, has nothing for it.
        with contextlib.suppress(ClosedError, RejectedError):
            page = await self._api.logs_from(chat, PAGE, after=gap.after)
        for data in sorted(page, key=lambda data: int(data["id"])):
            if message := wire.read(wire.Message, data):
                await self._deliver(message, gap.guild)
                session.from_history.add(message.id)
            gap.after = int(data["id"])
        if len(page) == PAGE:
            return
        while gap.waiting:
            await self._deliver(gap.waiting[0], gap.guild)
            gap.waiting.popleft()
        del session.gaps[chat]
        session.current.add(chat)

    async def _deliver(self, message: wire.Message, guild: str | None) -> None:
        if message.id not in self._session.from_history:
            await self._pass_on(message, guild)
            self._places.advance(message.channel_id, message.id)
