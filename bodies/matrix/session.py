"""A signed-in device: events sent and read, encrypted where their room is."""

import logging
from contextlib import suppress
from typing import Self

from nio import Api

from bodies.matrix import media
from bodies.matrix.cross_signing import cross_sign
from bodies.matrix.encryption import Encryption
from bodies.matrix.events import ENCRYPTED, Event
from bodies.matrix.homeserver import NO_TOKEN, Json
from bodies.matrix.rooms import Room, Rooms
from bodies.matrix.signing_in import Account, sign_in
from vagus.sdk import ClosedError, RejectedError, Start

NO_KEYS = (
    "The bot cannot use encrypted rooms, because its access token has no device of its own: "
    "another app has used it. Give MATRIX_PASSWORD in its place, or a new token."
)
UNSIGNED = (
    "The bot's device is not verified, so some apps will not encrypt for it. "
    "Give the recovery key of the bot's account in MATRIX_RECOVERY_KEY."
)

log = logging.getLogger(__name__)


class Session:
    def __init__(self, account: Account) -> None:
        self.server, self.user = account.server, account.user
        self.rooms = Rooms(account)
        self.max_file_bytes = media.MAX_BYTES
        self.encryption: Encryption | None = None
        self.weakness = ""
        """Why encryption may fail, and the mend."""

    @classmethod
    async def open(cls, start: Start) -> Self:
        session = cls(account := await sign_in(start))
        try:
            session.max_file_bytes = await media.upload_limit(account.server)
            await session._set_up_encryption(account, start)
        except BaseException:
            await session.close()
            raise
        if session.weakness:
            log.warning("%s", session.weakness)
        return session

    async def _set_up_encryption(self, account: Account, start: Start) -> None:
        if account.device:
            self.encryption = Encryption(account, start.folder)
            if not await self.encryption.publish():
                self.encryption.close()
                self.encryption = None
        if not self.encryption:
            self.weakness = NO_KEYS
        elif not await cross_sign(account, start.folder, start.values["recovery_key"]):
            self.weakness = UNSIGNED

    async def close(self) -> None:
        if self.encryption:
            self.encryption.close()
        await self.server.close()

    async def send(self, room: Room, kind: str, content: Json, transaction: str) -> str:
        if room.is_encrypted:
            if not self.encryption:
                raise ClosedError(NO_KEYS)
            kind, content = ENCRYPTED, await self.encryption.encrypt(room, kind, content)
        return await self.send_unencrypted(room.id, kind, content, transaction)

    async def send_unencrypted(self, room: str, kind: str, content: Json, transaction: str) -> str:
        request = Api.room_send(NO_TOKEN, room, kind, content, transaction)
        return str((await self.server.ask(request))["event_id"])

    def decrypted(self, room: str, event: Event) -> Event | None:
        """None while its key is missing."""
        if event.type != ENCRYPTED:
            return event
        return self.encryption.decrypt(room, event) if self.encryption else None

    async def event(self, room: str, id: str) -> Event | None:
        """None if it is gone, or the bot may not see it."""
        if id:
            with suppress(ClosedError, RejectedError):
                found = await self.server.ask(Api.room_get_event(NO_TOKEN, room, id))
                return event if (event := Event.model_validate(found)).content else None
        return None
