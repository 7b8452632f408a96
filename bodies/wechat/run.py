"""Serving with the stored login. Only `vagus body wechat` shows a code to scan."""

import sqlite3
from contextlib import closing

from bodies.wechat.account import Account, Login
from bodies.wechat.body import WeChat
from vagus import VagusError
from vagus.sdk import Start


async def verify(start: Start) -> str:
    """WeChat is not asked: a poll would take messages from a running body."""
    return _stored_login(start).bot


async def serve(start: Start) -> None:
    _stored_login(start)
    await serve_logging_in(start)


async def serve_logging_in(start: Start, anew: bool = False) -> None:
    await WeChat(
        start.name,
        url=start.url,
        token=start.token,
        home=start.home,
        login=anew,
        api_url=start.values["api_url"],
        cdn_url=start.values["cdn_url"],
    ).serve()


def _stored_login(start: Start) -> Login:
    if (file := start.folder / WeChat.database).exists():
        with closing(sqlite3.connect(file)) as db:
            if login := Account(db).login():
                return login
    named = "" if start.name == "wechat" else f" --name {start.name}"
    raise VagusError(f"Nobody is logged in. Scan a code first: `vagus body wechat{named}`")
