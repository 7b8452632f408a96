"""A bot in WeChat. Whoever scans its code is the owner; docs/wechat.md describes it."""

from typing import Any

import click

API_URL = "https://ilinkai.weixin.qq.com"
CDN_URL = "https://novac2c.cdn.weixin.qq.com/c2c"

OPTIONS = (
    click.Option(["--login"], is_flag=True, help="Scan a new code, though a login is stored."),
    click.Option(["--api-url"], default=API_URL, help="Where to log in. By default, Tencent."),
    click.Option(["--cdn-url"], default=CDN_URL, help="Where files go. By default, Tencent."),
)


def main(name: str | None, url: str | None, token: str | None, **options: Any) -> None:
    from bodies.wechat.body import WeChat
    from vagus.sdk import run_until_stopped

    body = WeChat(name or "wechat", url=url, token=token, **options)
    run_until_stopped(body.serve(), "bodies.wechat")
