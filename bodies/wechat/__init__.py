"""A bot in WeChat. Whoever scans its code is the owner; docs/wechat.md describes it."""

from pathlib import Path

import click

from vagus.sdk import Form, Setting

API_URL = "https://ilinkai.weixin.qq.com"
CDN_URL = "https://novac2c.cdn.weixin.qq.com/c2c"

FORM = Form(
    title="WeChat",
    about="Talk to Vagus in WeChat.",
    steps=(
        "Log in once, in a terminal: run `vagus body wechat`, and scan its code.",
        "When it has logged in, stop it with Ctrl-C.",
    ),
    role="owner",
    settings=(
        Setting(
            name="api_url", label="API address", kind="address", default=API_URL, advanced=True
        ),
        Setting(
            name="cdn_url",
            label="Address for files",
            kind="address",
            default=CDN_URL,
            advanced=True,
        ),
    ),
)

OPTIONS = (
    click.Option(["--login"], is_flag=True, help="Scan a new code, though a login is stored."),
    click.Option(["--api-url"], help="Where to log in. By default, Tencent."),
    click.Option(["--cdn-url"], help="Where files go. By default, Tencent."),
)


def main(
    name: str | None, url: str | None, token: str | None, login: bool, **addresses: str | None
) -> None:
    from bodies.wechat.run import serve_logging_in
    from vagus.host import run_form

    run_form("wechat", name, url, token, addresses, serve=lambda s: serve_logging_in(s, login))


def forget(folder: Path) -> None:
    import sqlite3
    from contextlib import closing

    from bodies.wechat.account import Account
    from bodies.wechat.body import WeChat

    if (file := folder / WeChat.database).exists():
        with closing(sqlite3.connect(file)) as db:
            Account(db).erase_login()
