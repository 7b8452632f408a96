"""Logging in, by a QR code in the terminal."""

import asyncio
import io
import time
import unicodedata
from urllib.parse import urlencode

import click
import segno

from bodies.wechat.account import Login
from bodies.wechat.service import OutageError, Service
from bodies.wechat.wire import Code, Scan
from vagus import VagusError
from vagus.sdk import can_ask, invoke, note

MAX_CODES = 3
CODE_SECONDS = 300
POLL_SECONDS = 1.0
SCAN_SECONDS = 35


async def log_in(service: Service, stored: Login | None) -> Login:
    for _ in range(MAX_CODES):
        # Told of a stored token, the service may answer that it will do, though it has expired.
        request = f"{service.api_url}/ilink/bot/get_bot_qrcode?bot_type=3"
        code = await service.ask(request, Code, SCAN_SECONDS, {"local_token_list": []})
        _show(code.qrcode_img_content)
        scan, host = await _await_scan(service, code.qrcode)
        if scan.status == "confirmed":
            return _login_from(scan, host)
        if scan.status == "binded_redirect":
            if stored:
                return stored
            raise VagusError(
                "WeChat says that this bot is connected already, and gave no login. "
                f"Remove the bot in WeChat, then run: {service.login_command}"
            )
        note("The code has expired." if scan.status == "expired" else "Too many wrong digits.")
    raise VagusError(f"Nobody logged in with {MAX_CODES} codes. For more: {service.login_command}")


def _show(link: str) -> None:
    drawing = io.StringIO()
    segno.make_qr(link).terminal(out=drawing, compact=True, border=2)
    for row in drawing.getvalue().splitlines():
        # The blocks are the light squares, whatever the terminal's own colours.
        click.secho(row, fg="bright_white", bg="black", err=True)
    note(f"Scan this with WeChat, or open {link}\nWhoever does so becomes the owner of this Vagus.")


async def _await_scan(service: Service, code: str) -> tuple[Scan, str]:
    """How this code ended, and at which host."""
    host, digits, is_scanned = service.api_url, "", False
    stale = time.monotonic() + CODE_SECONDS
    while time.monotonic() < stale:
        query = urlencode({"qrcode": code} | ({"verify_code": digits} if digits else {}))
        request = f"{host}/ilink/bot/get_qrcode_status?{query}"
        try:
            scan = await service.ask(request, Scan, SCAN_SECONDS)
        except OutageError:
            scan = Scan()
        match scan.status:
            case "confirmed" | "binded_redirect" | "expired" | "verify_code_blocked":
                return scan, host
            case "need_verifycode":
                digits = await _ask_for_digits(is_again=bool(digits))
                continue
            case "scaned_but_redirect" if scan.redirect_host:
                host = f"{service.scheme}://{scan.redirect_host}"
            case "scaned":
                if not is_scanned:
                    note("Scanned. Confirm it on the phone.")
                digits, is_scanned = "", True
        await asyncio.sleep(POLL_SECONDS)
    return Scan(status="expired"), host


async def _ask_for_digits(is_again: bool) -> str:
    if can_ask():
        question = "Those were wrong. Try again" if is_again else "The digits that the phone shows"
        try:
            typed = await invoke(click.prompt, question, err=True)
            return "".join(unicodedata.normalize("NFKC", typed).split())
        except click.Abort:
            pass
    raise VagusError("WeChat asks for the digits on the phone. Log in from a terminal, once.")


def _login_from(scan: Scan, host: str) -> Login:
    if not (scan.bot_token and scan.ilink_bot_id and scan.ilink_user_id):
        raise VagusError("WeChat confirmed the login, but left out a part of it. Try again.")
    base_url = (scan.baseurl or host).rstrip("/")
    return Login(scan.ilink_bot_id, scan.ilink_user_id, base_url, scan.bot_token)
