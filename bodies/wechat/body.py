"""The WeChat body: a channel that logs in, if it has to, before it joins the brain."""

import logging
import sqlite3
from contextlib import aclosing
from pathlib import Path

from bodies.wechat import API_URL, CDN_URL
from bodies.wechat.account import Account
from bodies.wechat.login import log_in
from bodies.wechat.service import Service
from bodies.wechat.transport import WeChatTransport
from vagus.sdk import Channel, Start, load_settings

log = logging.getLogger(__name__)


class WeChat(Channel):
    database = "wechat.db"

    def __init__(
        self,
        name: str = "wechat",
        *,
        url: str | None = None,
        token: str | None = None,
        home: Path | str | None = None,
        login: bool = False,
        api_url: str = API_URL,
        cdn_url: str = CDN_URL,
    ) -> None:
        self._service = Service(api_url, cdn_url, name)
        self._wechat = WeChatTransport(self._service)
        self._must_log_in = login
        super().__init__(self._wechat, Start(name, load_settings(home).home, {}, url, token))

    async def serve(self) -> None:
        async with aclosing(self._service):
            await super().serve()

    async def prepare(self, db: sqlite3.Connection) -> tuple[str, list[str]]:
        account = self._wechat.account = Account(db)
        login = account.login()
        if self._must_log_in or not login:
            account.save_login(login := await log_in(self._service, login))
            log.info("Logged in. Write to the bot in WeChat, so that it may write to you.")
        self._service.login = login
        return login.owner, account.early_guests()
