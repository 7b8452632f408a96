"""Starting, idling, dying, and the owner's login."""

import contextlib
import os
from unittest.mock import AsyncMock, Mock

import psutil
import pytest

from bodies.browser import browser as browsers
from bodies.browser import forget
from bodies.browser.chromium import Chromium, Options
from bodies.browser.profile import Profile
from tests.bodies.browser.web import PUBLIC, Task
from tests.bodies.desktop.display import Display
from tests.harness.browser import installed_chromium
from tests.harness.extras import debian_packages
from tests.vagus.sdk.brain import staged, until

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

LOGGED_IN = (200, {"Set-Cookie": "session=li; HttpOnly"}, "<title>Door</title><h1>Welcome</h1>")


def whoami(request):
    return f"<button>Hello {request.headers.get('Cookie', 'stranger')}</button>"


def root_of(profile):
    found = profile.processes()
    return next(each for each in found if each.parent() not in found)


async def test_it_starts_when_needed_and_is_back_after_idling_or_dying(
    task, web, browser, monkeypatch
):
    profile = browser.profile
    assert "No page is open" in await task.fails("read") and not profile.processes()
    await task.open(LOGGED_IN)
    await task.open(whoami)

    root_of(profile).parent().kill()
    assert "page is closed" in await task.fails("click", ref=(old := task.ref("Hello")))
    assert "It was http:" in await task.fails("read")
    assert "session=li" in await task.open(whoami) and task.ref("Hello") != old

    root_of(profile).kill()
    assert "session=li" in await task.open(whoami)

    monkeypatch.setattr(browsers, "IDLE_SECONDS", 0)
    await until(lambda: not profile.processes())


async def test_the_owner_logs_in_while_the_body_runs_and_it_outlasts_a_kill(
    web, tmp_path, monkeypatch
):
    debian_packages(["xdotool"])
    # These processes ask the real name server, so they are given no name to ask about.
    door, account = web.add(LOGGED_IN, PUBLIC), web.add(whoami, PUBLIC)
    monkeypatch.delenv("DISPLAY", raising=False)
    async with contextlib.AsyncExitStack() as stack:
        stage = await stack.enter_async_context(staged(tmp_path, monkeypatch))
        display = stack.enter_context(contextlib.closing(Display("1280x800")))
        profile = Profile(tmp_path / "bodies" / "browser")
        stack.callback(lambda: [each.kill() for each in profile.processes()])
        allow = {"VAGUS_ALLOW_PRIVATE_FETCH": "1"}
        stage.brain.names["token"] = "browser"
        command = ("-m", "vagus", "body", "browser", "--no-sandbox")
        command += ("--program", installed_chromium())
        body = await stage.spawn(*command, **allow)
        task = Task(await stage.brain.joined(), web)
        assert "stranger" in await task.do("open", url=account)
        assert "`vagus browser login" in await task.fails("login", url=door)

        login = await stage.spawn(
            "-m", "vagus", "browser", "login", door, **allow, **display.variables
        )
        await until(lambda: profile.kept.cookies)
        find = ("search", "--sync", "--onlyvisible", "--name", "^Door")
        closing = display.start("xdotool", *find, "windowactivate", "--sync", "key", "ctrl+w")
        assert await login.wait() == 0 and closing.wait() == 0
        assert "session=li" in await task.do("open", url=account)
        assert "Headless" not in web.asked_for(account)[-1].headers["User-Agent"]

        # Frozen, it cannot notice that its master has gone, and keeps the profile's lock.
        orphan, old = root_of(profile), task.ref("Hello")
        driver = orphan.parent()
        for each in (driver, orphan):
            each.suspend()
        body.kill()
        driver.kill()
        await body.wait()
        body = await stage.spawn(*command, **allow)
        task.link = await stage.brain.joined()
        assert "session=li" in await task.do("open", url=account) and task.ref("Hello") != old
        assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE
        body.terminate()
        await body.wait()
        assert not profile.processes()

        forget(profile.folder)
        assert not profile.data.exists() and profile.kept.cookies == []


async def test_the_sandbox_is_on_for_all_but_root(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1_000)
    assert Options().has_sandbox
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert not Options().has_sandbox


async def test_the_cookies_that_go_with_the_last_window_stay_saved(tmp_path):
    profile, cookie = Profile(tmp_path), {"name": "session", "value": "li"}
    profile.keep(cookies=[cookie])
    closed = Mock(pages=[], cookies=AsyncMock(return_value=[]))

    await Chromium(closed, profile, proxy=None).save_cookies()

    assert profile.kept.cookies == [cookie]
