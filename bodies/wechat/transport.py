"""WeChat, as a channel's transport."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bodies.wechat import cdn
from bodies.wechat.account import Account
from bodies.wechat.polling import keep_polling
from bodies.wechat.service import OutageError, Service
from bodies.wechat.wire import FINISHED, FROM_BOT, Config, ItemType, Outcome, Sent
from vagus import ArtifactFile
from vagus.sdk import ClosedError, Listener, Outgoing, Transport, UnconfirmedError

TYPING, STOPPED = 1, 2


class WeChatTransport(Transport):
    title = "WeChat"
    max_text = 4_000
    max_file_bytes = cdn.MAX_BYTES
    # By `client_id`. Tencent names no limit.
    drops_repeats_for = math.inf
    has_plain_text = False
    quotes_by_id = True

    account: Account

    def __init__(self, service: Service) -> None:
        self._service = service
        self._tickets: dict[str, str] = {}

    async def listen(self, listener: Listener) -> None:
        await keep_polling(self._service, self.account, listener)

    async def send_text(self, chat: str, text: Outgoing, key: str) -> str:
        return await self._send(
            chat, {"type": ItemType.TEXT, "text_item": {"text": text.text}}, key
        )

    async def send_file(self, chat: str, file: ArtifactFile, key: str) -> str:
        data = await asyncio.to_thread(file.path.read_bytes)
        with _explaining_refusal():
            item = await cdn.upload(self._service, chat, file.name, data)
        return await self._send(chat, item, key)

    async def typing(self, chat: str, on: bool) -> None:
        call, who = self._service.call, {"ilink_user_id": chat}
        # A ticket that fails is not used again.
        ticket = self._tickets.pop(chat, "")
        if on and not ticket:
            config = await call(
                "getconfig", Config, context_token=self.account.context(chat), **who
            )
            ticket = config.typing_ticket
        if ticket:
            status = TYPING if on else STOPPED
            await call("sendtyping", Outcome, typing_ticket=ticket, status=status, **who)
        if on:
            self._tickets[chat] = ticket

    async def _send(self, chat: str, item: dict[str, Any], key: str) -> str:
        message = {
            "from_user_id": "",
            "to_user_id": chat,
            "client_id": f"vagus-{key}",
            "message_type": FROM_BOT,
            "message_state": FINISHED,
            "item_list": [item],
        }
        if context := self.account.context(chat):
            message["context_token"] = context
        try:
            with _explaining_refusal():
                return (await self._service.call("sendmessage", Sent, msg=message)).message_id
        except OutageError as error:
            raise UnconfirmedError(str(error)) from None


@contextmanager
def _explaining_refusal() -> Iterator[None]:
    try:
        yield
    except ClosedError:
        raise ClosedError(
            "WeChat lets the bot write only after a recent message to it. Send it one, in WeChat."
        ) from None
