"""A chat channel: a transport, and all that channels have in common."""

import asyncio
import sqlite3
from collections.abc import Iterable
from contextlib import aclosing
from functools import partial
from typing import NoReturn

from vagus.sdk.body import Body
from vagus.sdk.channel.admission import Admission
from vagus.sdk.channel.artifacts import Artifacts
from vagus.sdk.channel.background import Background
from vagus.sdk.channel.commands import Commands
from vagus.sdk.channel.database import open_database
from vagus.sdk.channel.delivery import Delivery
from vagus.sdk.channel.drafts import Drafts
from vagus.sdk.channel.groups import Groups
from vagus.sdk.channel.health import Health
from vagus.sdk.channel.hearing import Hearing
from vagus.sdk.channel.intake import Intake
from vagus.sdk.channel.listening import Listening
from vagus.sdk.channel.people import People
from vagus.sdk.channel.records import Records
from vagus.sdk.channel.relay import Relay
from vagus.sdk.channel.replies import Replies
from vagus.sdk.channel.sending import Sender
from vagus.sdk.channel.tools import add_tools
from vagus.sdk.channel.transport import Transport
from vagus.sdk.channel.typing_status import TypingStatus
from vagus.sdk.concurrency import until_one_fails
from vagus.sdk.form import Start
from vagus.sdk.pairing import find_pairing
from vagus.sdk.status import Status
from vagus.settings import load_settings

PRUNE_SECONDS = 3_600


class Channel(Body):
    """With no `owner`, that is whoever it was, or else whoever first sends the one-time code."""

    database = "channel.db"

    def __init__(self, transport: Transport, start: Start, owner: str | None = None) -> None:
        super().__init__(
            start.name, url=start.url, token=start.token, home=start.home, pair_as="owner"
        )
        self._transport, self._start, self._owner = transport, start, owner

    async def prepare(self, db: sqlite3.Connection) -> tuple[str | None, Iterable[str]]:
        """For a service that has to log in before the body joins the brain. Gives the owner, and
        those who are guests unless they have been dismissed."""
        return self._owner, ()

    async def serve(self) -> None:
        with open_database(self._start.folder / self.database) as db:
            self._start.status.write(Status())
            owner, guests = await self.prepare(db)
            people, records = People(db), Records(db, self._transport.quotes_by_id)
            if owner:
                people.assign(owner, "owner")
            for guest in guests:
                if not people.get(guest):
                    people.assign(guest, "guest")
            async with aclosing(Background()) as background:
                listening = self._assemble(people, records, background)
                listening.admission.offer_code()
                await until_one_fails(super().serve(), listening.run(), self._keep_pruning(records))

    def _assemble(self, people: People, records: Records, background: Background) -> Listening:
        transport, start = self._transport, self._start
        settings = load_settings(start.home)
        pairing = partial(find_pairing, start.name, start.url, start.token, settings)
        artifacts, health, groups = Artifacts(self, pairing), Health(start.status), Groups()

        # From the brain to the service.
        sender = Sender(transport, records)
        typing = TypingStatus(transport, sender, background)
        drafts = Drafts(transport, records, sender, background)
        replies = Replies(transport, records, sender, typing, drafts, groups, artifacts)
        delivery = Delivery(transport.title, people, replies, health)
        self.on_message(delivery.deliver)
        self.on_draft(delivery.draft)
        add_tools(self, transport, people, sender)

        # From the service to the brain.
        admission = Admission(transport, records, people, sender, start.status)
        commands = Commands(self, transport.command_prefix, records, sender, admission, replies)
        relay = Relay(self, Intake(records, artifacts), groups, sender, typing)
        hearing = Hearing(records, people, groups, sender, admission, commands, relay)
        return Listening(transport, records, people, admission, hearing, health)

    async def _keep_pruning(self, records: Records) -> NoReturn:
        days = load_settings(self._start.home).retention_days
        while True:
            records.prune(days)
            await asyncio.sleep(PRUNE_SECONDS)
