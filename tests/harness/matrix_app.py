"""A person's app with encryption: nio's own client, which the Matrix body does not use."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import nio

from tests.harness.synapse import PASSWORD, Event, Person

ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}


class App:
    def __init__(self, client: Any, person: Person) -> None:
        self.client, self._person = client, person

    async def sync(self) -> None:
        # A new filter each time, or Synapse might repeat its last answer.
        unseen = {"room": {"not_rooms": [f"!{secrets.token_hex(4)}:nowhere"]}}
        assert isinstance(await self.client.sync(sync_filter=unseen), nio.SyncResponse)
        if self.client.should_upload_keys:
            await self.client.keys_upload()
        if self.client.should_query_keys:
            await self.client.keys_query()

    async def send(self, room: str, content: Event) -> str:
        await self.sync()
        sent = await self.client.room_send(
            room, "m.room.message", content, ignore_unverified_devices=True
        )
        return str(sent.event_id)

    async def say(self, room: str, text: str) -> str:
        return await self.send(room, {"msgtype": "m.text", "body": text})

    async def read(self, room: str, events: list[Event]) -> list[Event]:
        """Decrypted. One whose key this device lacks stays as it is."""
        await self.sync()
        return [self._decrypted(room, event) for event in events]

    async def events(self, room: str, sender: str) -> list[Event]:
        return await self.read(room, self._person.events(room, sender))

    def _decrypted(self, room: str, event: Event) -> Event:
        if event["type"] != "m.room.encrypted":
            return event
        plain = self.client.olm.decrypt_event(nio.MegolmEvent.from_dict(event), room)
        return dict(plain.source) if plain else event


@asynccontextmanager
async def app_of(person: Person, url: str, folder: Path) -> AsyncIterator[App]:
    """A new device of theirs."""
    config = nio.AsyncClientConfig(store=nio.store.SqliteStore)
    client = nio.AsyncClient(url, person.id, store_path=str(folder), config=config)
    try:
        assert isinstance(await client.login(PASSWORD), nio.LoginResponse)
        await (app := App(client, person)).sync()
        yield app
    finally:
        await client.close()
