import asyncio
import contextlib

import pytest
import pytest_asyncio

from bodies.browser.run import add_tools
from tests.bodies.browser.web import Task, browser_in, own_web
from tests.vagus.sdk.brain import staged
from vagus import Body


@pytest.fixture(scope="module")
def web():
    with own_web() as web:
        yield web


@pytest.fixture(scope="module")
def browser(web, tmp_path_factory):
    return browser_in(tmp_path_factory.mktemp("browser"))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def link(browser, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        async with staged(tmp_path_factory.mktemp("home"), patch) as stage:
            add_tools(body := Body("browser", **stage.pairing), browser)
            watching = asyncio.create_task(browser.watch())
            yield await stage.join(body)
            watching.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await watching


@pytest.fixture
def task(link, web):
    return Task(link, web)
