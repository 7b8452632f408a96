"""The window in which the owner logs in. No tool can reach the browser while it is open."""

import asyncio
import contextlib
from urllib.parse import urlsplit

from playwright.async_api import Error

from bodies.browser.chromium import Options, running
from bodies.browser.profile import Profile
from bodies.browser.program import has_display
from bodies.browser.sites import site_of, web_address
from vagus import NeedsApproval, VagusError

POLL_SECONDS = 0.1


def need_display(url: str) -> None:
    if not has_display():
        raise VagusError(
            "There is no display for a window. The owner can run "
            f"`vagus browser login {url}` on the browser's computer, from its desktop or over "
            "`ssh -X`; or run the browser body on a computer that has a screen."
        )


async def to_open_a_window(url: str) -> NeedsApproval:
    need_display(url := web_address(url))
    return NeedsApproval(
        f"It opens {site_of(url)} in a window on the browser's computer. Check that it is the site "
        "that you expect, log in, and close the window. The model sees nothing of it.",
        like=f"a window to log in to {site_of(url)}",
        secret=True,
    )


async def log_in(profile: Profile, options: Options, url: str) -> None:
    """Until the owner has closed the window."""
    need_display(url)
    async with profile.claimed_for_login(), running(profile, options, for_login=True) as chromium:
        context = chromium.context
        # With a listener, Playwright leaves dialogs to the owner.
        context.on("dialog", lambda _: None)
        page = context.pages[0] if context.pages else await context.new_page()
        with contextlib.suppress(Error):
            profile.keep(user_agent=await page.evaluate("navigator.userAgent"))
            await page.goto(url, wait_until="commit")
        if problem := chromium.proxy.problems.get(urlsplit(url).hostname or ""):
            raise VagusError(problem)
        while chromium.is_alive:
            await chromium.save_cookies()
            await asyncio.sleep(POLL_SECONDS)
