"""Starting the browser on the profile and behind the proxy, and keeping its cookies."""

import asyncio
import contextlib
import logging
import os
import sys
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, cast

from playwright.async_api import BrowserContext, Error, Playwright, async_playwright

from bodies.browser import scripts
from bodies.browser.profile import Profile
from bodies.browser.program import find_program
from bodies.browser.proxy import NOWHERE, Proxy
from vagus import VagusError
from vagus.sdk import is_public, one_line

START_SECONDS = 60
ANSWER_SECONDS = 30
END_SECONDS = 10
WIDTH, HEIGHT = 1280, 800

# Playwright's own flags already turn background networking, updates and extensions off.
_FLAGS = (
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-domain-reliability",
    "--no-pings",
    # These two still call home with background networking off.
    f"--gaia-url=https://{NOWHERE}",
    f"--component-updater=url-source=https://{NOWHERE}",
    "--hide-crash-restore-bubble",
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    program: str = ""
    show: bool = False
    no_sandbox: bool = False
    allowed: Callable[[str], bool] = is_public

    @property
    def has_sandbox(self) -> bool:
        """Chromium refuses to run as root with it."""
        return not self.no_sandbox and (sys.platform == "win32" or os.geteuid() != 0)


def rule_on_addresses(allow_private: bool) -> Callable[[str], bool]:
    return lambda address: allow_private or is_public(address)


class Chromium:
    def __init__(self, context: BrowserContext, profile: Profile, proxy: Proxy) -> None:
        self.context, self.profile, self.proxy = context, profile, proxy
        self.is_alive = True
        context.on("close", self._on_close)

    def _on_close(self, _: BrowserContext) -> None:
        self.is_alive = False

    async def save_cookies(self) -> None:
        """It is also how a browser is found to have died or frozen."""
        try:
            cookies = await asyncio.wait_for(self.context.cookies(), ANSWER_SECONDS)
        except Exception:  # noqa: BLE001 - a lost driver raises a bare Exception
            self.is_alive = False
            return
        if not self.context.pages:
            # Its last window was closed, at which it has already dropped the session cookies.
            self.is_alive = False
            return
        try:
            self.profile.keep(cookies=cookies)
        except VagusError as error:
            log.warning("%s", error)

    async def restore_cookies(self) -> None:
        cookies = cast(list[Any], self.profile.kept.cookies)
        try:
            await self.context.add_cookies(cookies)
        except Error:
            # One that it will not take back must not cost the others.
            for cookie in cookies:
                with contextlib.suppress(Error):
                    await self.context.add_cookies([cookie])


@contextlib.asynccontextmanager
async def running(
    profile: Profile, options: Options, for_login: bool = False
) -> AsyncIterator[Chromium]:
    program, proxy = find_program(options.program), Proxy(options.allowed)
    async with contextlib.AsyncExitStack() as stack:
        await stack.enter_async_context(profile.held())
        port = await stack.enter_async_context(proxy.serving())
        playwright = await async_playwright().start()
        stack.push_async_callback(_end, playwright.stop)
        await playwright.selectors.register(scripts.FINDER, scripts.FIND, content_script=True)
        context = await _launch(playwright, program, profile, options, port, for_login)
        stack.push_async_callback(_end, context.close)
        chromium = Chromium(context, profile, proxy)
        await chromium.restore_cookies()
        if not for_login:
            await context.add_init_script(scripts.PAGE)
        try:
            yield chromium
        finally:
            if chromium.is_alive:
                await chromium.save_cookies()


async def _launch(
    playwright: Playwright,
    program: str,
    profile: Profile,
    options: Options,
    port: int,
    for_login: bool,
) -> BrowserContext:
    try:
        return await playwright.chromium.launch_persistent_context(
            profile.data,
            executable_path=program,
            headless=not (for_login or options.show),
            chromium_sandbox=options.has_sandbox,
            args=[f"--proxy-server=socks5://127.0.0.1:{port}", *_FLAGS],
            viewport=None if for_login else {"width": WIDTH, "height": HEIGHT},
            no_viewport=for_login,
            user_agent=None if for_login else profile.kept.user_agent,
            downloads_path=profile.transfers,
            handle_sigint=False,
            timeout=START_SECONDS * 1_000,
        )
    except Error as error:
        raise VagusError(_why_not_started(program, error.message)) from None


def _why_not_started(program: str, message: str) -> str:
    if "sandboxing failed" in message or "No usable sandbox" in message:
        return (
            f"{program} cannot start its sandbox here. Allow user namespaces, or, in a container "
            "that is a sandbox itself, connect the browser with --no-sandbox."
        )
    if "XServer" in message or "Missing X server" in message:
        return f"{program} cannot open a window, as it cannot reach the display. Check DISPLAY."
    said = [line.partition("[err]")[2] for line in message.splitlines() if "[err]" in line]
    cause = one_line(said[-1] if said else message.partition("\n")[0], 300)
    return f"{program} did not start ({cause}). Give a working browser with --program."


async def _end(close: Callable[[], Any]) -> None:
    """What does not end by itself is killed as the profile is let go."""
    with contextlib.suppress(Exception):
        await asyncio.wait_for(close(), END_SECONDS)
