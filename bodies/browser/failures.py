"""Playwright's errors, in words that are safe to show: its logs quote a page's markup."""

import contextlib
from collections.abc import AsyncIterator

from playwright.async_api import Error

from bodies.browser.session import Session
from bodies.browser.tab import DialogOpenedError
from vagus import VagusError
from vagus.sdk import one_line


def first_line(error: Error) -> str:
    return error.message.partition("\n")[0].split(": ", 1)[-1].removeprefix("Error: ")


@contextlib.asynccontextmanager
async def explained(session: Session) -> AsyncIterator[None]:
    tabs = list(session.tabs)
    try:
        yield
    except DialogOpenedError:
        question = session.tab.question
        raise VagusError(f"Nothing was done: the page asks {question}. Use answer.") from None
    except Error as error:
        cause = first_line(error)
        for tab in (*tabs, *session.tabs):
            cause = tab.hide(cause)
        raise VagusError(
            f"The browser failed ({one_line(cause, 200)}). Use read to see the page as it is."
        ) from None
