"""The device's keys, on nio's Olm machine. The order of each step is chosen to outlast a kill."""

import asyncio
import logging
import secrets
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import nio
from nio import Api
from nio.crypto import Olm
from nio.event_builders import DummyMessage
from nio.store import SqliteStore

from bodies.matrix.events import ENCRYPTED, Event, at, text_at
from bodies.matrix.homeserver import NO_TOKEN, Json
from bodies.matrix.rooms import Room
from bodies.matrix.signing_in import Account
from vagus.sdk import digest, make_private_folder

# Anyone can send a damaged key or payload, for which nio may raise anything. One that got through
# would come again after each restart, and so stop the body for good.
UNREADABLE = Exception

# Its warnings quote what they could not parse, which may be a key or a decrypted message.
logging.getLogger("nio").setLevel(logging.CRITICAL)


class Encryption:
    def __init__(self, account: Account, folder: Path) -> None:
        make_private_folder(folder)
        path = folder / f"keys-{digest(account.user, account.device)}.db"
        path.touch(mode=0o600)
        self._store = SqliteStore(account.user, account.device, str(folder), "", path.name)
        self._olm = Olm(account.user, account.device, self._store)
        self._account, self._server = account, account.server
        self._readers: dict[str, set[tuple[str, str]]] = {}
        """The devices that hold the key with which each room is now written to."""
        self._sending = asyncio.Lock()

    def close(self) -> None:
        self._store.database.close()

    async def publish(self) -> bool:
        """False if another app has keys under this device's id, which ours would destroy."""
        user, device = self._account.user, self._account.device
        found = await self._server.ask(Api.keys_query(NO_TOKEN, [user]))
        published = text_at(found, "device_keys", user, device, "keys", f"ed25519:{device}")
        if not published:
            self._olm.account.shared = False
            await self._upload_keys()
        else:
            self._olm.account.shared = True
        return published in ("", self._olm.account.identity_keys["ed25519"])

    async def _upload_keys(self) -> None:
        keys = self._olm.share_keys()
        # Stored first: a one-time key that the server has and we lack would lose a message.
        self._olm.mark_keys_as_published()
        self._olm.save_account()
        answer = await self._server.ask(Api.keys_upload(NO_TOKEN, keys))
        left = at(answer, "one_time_key_counts", "signed_curve25519") or 0
        self._olm.handle_response(nio.KeysUploadResponse(0, left))

    async def take_keys(self, sync: Json) -> None:
        """They are on the disk when this returns, so the homeserver may forget them."""
        for sent in at(sync, "to_device", "events") or ():
            if sent.get("type") != ENCRYPTED:
                continue
            # One transaction: a message that has moved its ratchet cannot be decrypted again.
            with self._store.database.atomic(), suppress(UNREADABLE):
                self._olm.handle_to_device_event(nio.ToDeviceEvent.parse_event(sent))
                self._olm.save_account()
        if (counts := sync.get("device_one_time_keys_count")) is not None:
            self._olm.uploaded_key_count = left = counts.get("signed_curve25519", 0)
            if left < self._olm.account.max_one_time_keys // 2:
                await self._upload_keys()
        await self._renew_broken_sessions()

    async def _renew_broken_sessions(self) -> None:
        """A device whose keys cannot be decrypted is shown a new Olm session to use."""
        for device in list(self._olm.wedged_devices):
            await self._claim({device.user_id: [device.id]})
        self._olm.wedged_devices.clear()
        queued, self._olm.outgoing_to_device_messages = self._olm.outgoing_to_device_messages, []
        # The rest are requests for room keys, whose answers nio would not accept.
        for message in queued:
            if isinstance(message, DummyMessage):
                await self._to_devices(message.as_dict())

    def decrypt(self, room: str, event: Event) -> Event | None:
        """None while its key is missing."""
        session = text_at(event.content, "session_id")
        senders = self._olm.inbound_group_store[room]
        # nio needs two fields that apps may now leave out.
        key = next((key for key, sessions in senders.items() if session in sessions), None)
        if key is None:
            return None
        content = {"device_id": ""} | event.content | {"sender_key": key}
        try:
            sealed = nio.MegolmEvent.from_dict(event.model_dump() | {"content": content})
            if not isinstance(sealed, nio.MegolmEvent):
                return None
            plain = self._olm.decrypt_megolm_event(sealed, room).source
            related = {k: v for k, v in event.content.items() if k == "m.relates_to"}
            return event.but(type=plain["type"], content=plain["content"] | related)
        except UNREADABLE:
            return None

    async def encrypt(self, room: Room, kind: str, content: Json) -> Json:
        async with self._sending:
            await self._share_key(room)
            sealed: Json = self._olm.group_encrypt(room.id, {"type": kind, "content": content})
        return sealed | {k: v for k, v in content.items() if k == "m.relates_to"}

    async def _share_key(self, room: Room) -> None:
        """A new key whenever a device has come or gone, so that none reads on after it left."""
        olm, members = self._olm, list(room.names)
        await self._learn_devices(members)
        if missing := olm.get_missing_sessions(members):
            await self._claim(missing)
        readers = {
            (user, device.id)
            for user in members
            for device in olm.device_store.active_user_devices(user)
            if olm.session_store.get(device.curve25519)
        }
        if readers == self._readers.get(room.id) and not olm.should_share_group_session(room.id):
            return
        olm.create_outbound_group_session(room.id)
        for _, messages in list(olm.share_group_session_parallel(room.id, members, True)):
            await self._to_devices(messages)
        olm.outbound_group_sessions[room.id].mark_as_shared()
        self._readers[room.id] = readers

    async def _learn_devices(self, users: list[str]) -> None:
        found = await self._server.ask(Api.keys_query(NO_TOKEN, users))
        sound = {
            user: {
                # The name that a device shows is not signed, and may be anything.
                device: keys | {"unsigned": {}}
                for device, keys in devices.items()
                if self._is_sound(user, device, keys)
            }
            for user, devices in found.get("device_keys", {}).items()
        }
        self._olm.handle_response(nio.KeysQueryResponse(sound, {}))

    def _is_sound(self, user: str, device: str, keys: Json) -> bool:
        """nio would fail at one damaged device, and nobody in the room could be written to."""
        signing = text_at(keys, "keys", f"ed25519:{device}")
        is_theirs = (at(keys, "user_id"), at(keys, "device_id")) == (user, device)
        with suppress(UNREADABLE):
            if is_theirs and text_at(keys, "keys", f"curve25519:{device}"):
                return bool(self._olm.verify_json(deepcopy(keys), signing, user, device))
        return False

    async def _claim(self, devices: dict[str, list[str]]) -> None:
        claimed = await self._server.ask(Api.keys_claim(NO_TOKEN, devices))
        # One device's damaged key must not keep the others from theirs.
        for user, keys in claimed.get("one_time_keys", {}).items():
            for device, key in keys.items():
                with suppress(UNREADABLE):
                    self._olm.handle_response(nio.KeysClaimResponse({user: {device: key}}, {}))

    async def _to_devices(self, messages: Json) -> None:
        await self._server.ask(Api.to_device(NO_TOKEN, ENCRYPTED, messages, secrets.token_hex(8)))
