"""The tools that act on a page. Each runs at most once, with the owner's leave for that site."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeoutError
from pydantic import Field

from bodies.browser import actions, targets, view
from bodies.browser.actions import VERBS, Action, How
from bodies.browser.browser import Browser
from bodies.browser.failures import explained, first_line
from bodies.browser.session import Session
from bodies.browser.sites import Consent
from bodies.browser.tab import DialogOpenedError, PageHangsError, Tab
from bodies.browser.targets import StaleError, plain_ref
from vagus import ArtifactFile, Body, CallContext, NeedsApproval, UnknownOutcomeError, VagusError

ACTION_SECONDS = 45.0

Outcome = view.Shown | NeedsApproval
Plan = Callable[[Session], Awaitable[Action]]

_LOST = re.compile("closed|crashed|destroyed|detached")
_OBSTACLE = re.compile(
    r"intercepts pointer events|is not (?:visible|enabled|stable|editable|attached)"
    r"|is outside of the viewport|performing \w+ action"
)


def add_tools(body: Body, browser: Browser) -> None:
    consent = Consent()

    def ask_ahead(call: CallContext, verb: str, ref: str) -> NeedsApproval | None:
        """By the page as it was last read. `act` decides by the page as it is."""
        session = browser.peek(call)
        if session and (known := session.references.get(plain_ref(ref))):
            return consent.needed(call, f"{verb} {known.words}", known.tab.site(known.frame))
        return None

    def to(verb: str) -> Callable[..., Any]:
        async def check(call: CallContext, ref: str = "") -> NeedsApproval | None:
            return ask_ahead(call, verb, ref)

        return check

    async def to_click(
        call: CallContext, ref: str = "", how: How = "click"
    ) -> NeedsApproval | None:
        return ask_ahead(call, VERBS[how], ref)

    async def in_the_call() -> None:
        """With a check, a tool is told what has been granted."""

    async def act(call: CallContext, plan: Plan) -> Outcome:
        call.untouched = True
        async with browser.session(call) as session, explained(session):
            action = await _planned(session, call, plan)
            if need := consent.needed(call, action.deed, *action.sites):
                return need
            call.untouched, session.popup = False, None
            call.summary = f"{action.deed} on {' and '.join(dict.fromkeys(action.sites))}"
            await _run(action, call)
            return await view.after_action(session, call, action.tab)

    def tool(check: Callable[..., Any]) -> Callable[[Callable[..., Any]], object]:
        # Not `sends`, which would ask at each click: the leave for a site covers sending to it.
        return body.tool(effect="write", outside=True, group="browser", check=check, returns=Any)

    @tool(to_click)
    async def click(
        call: CallContext,
        ref: str = "",
        how: How = "click",
        text: str = "",
        x: float | None = None,
        y: float | None = None,
    ) -> Outcome:
        """Click an element. For one with no ref, give its exact `text`, or x and y (in a picture,
        or from the corner of `ref`). A download is returned as a file."""

        async def plan(session: Session) -> Action:
            return actions.click(await targets.for_pointer(session, ref, x, y, text), how)

        return await act(call, plan)

    @tool(to("type in"))
    async def type(call: CallContext, text: str, ref: str = "", enter: bool = False) -> Outcome:
        """Replace a field's text, or with no ref type at the cursor. Dates are YYYY-MM-DD."""

        async def plan(session: Session) -> Action:
            return actions.type_into(await _or_focus(session, ref), text, bool(ref), enter)

        return await act(call, plan)

    @tool(to("press keys in"))
    async def press(call: CallContext, keys: str, ref: str = "") -> Outcome:
        """Press keys in turn, such as "Control+a ArrowDown Enter"."""

        async def plan(session: Session) -> Action:
            return actions.press(await _or_focus(session, ref), keys, focus=bool(ref))

        return await act(call, plan)

    @tool(to("choose in"))
    async def choose(call: CallContext, ref: str, options: list[str]) -> Outcome:
        """Select options of a combobox or listbox, by their text."""

        async def plan(session: Session) -> Action:
            return actions.choose(await targets.by_reference(session, ref), options)

        return await act(call, plan)

    @tool(to("drag"))
    async def drag(
        call: CallContext,
        ref: str = "",
        to_ref: str = "",
        x: float | None = None,
        y: float | None = None,
        to_x: float | None = None,
        to_y: float | None = None,
    ) -> Outcome:
        """Drag from an element or point to another, each given as for click."""

        async def plan(session: Session) -> Action:
            goal = await targets.for_pointer(session, to_ref, to_x, to_y)
            return await actions.drag(await targets.for_pointer(session, ref, x, y), goal)

        return await act(call, plan)

    @tool(to("upload files with"))
    async def upload(
        call: CallContext, ref: str, files: Annotated[list[ArtifactFile], Field(min_length=1)]
    ) -> Outcome:
        """Give files to a file field, or to the button that asks for them."""

        async def plan(session: Session) -> Action:
            target = await targets.for_pointer(session, ref, None, None)
            return actions.upload(target, files, browser.profile.transfers)

        return await act(call, plan)

    @tool(in_the_call)
    async def answer(call: CallContext, accept: bool, text: str | None = None) -> Outcome:
        """Accept or dismiss the page's confirm, prompt or leave-page dialog."""
        call.untouched = True
        async with browser.session(call) as session, explained(session):
            if not (dialog := (tab := session.tab).dialog):
                raise VagusError("No dialog is open. One that is part of the page is clicked.")
            if accept and re.search(r"pass(word|phrase|code)", dialog.message, re.I) and text:
                raise VagusError(actions.NO_PASSWORDS)
            deed = f"agree when the page asks {tab.question}"
            if accept and (need := consent.needed(call, deed, tab.dialog_site)):
                return need
            call.untouched = False
            call.summary = f"{deed if accept else 'dismiss a dialog'} on {tab.dialog_site}"
            await tab.answer(accept, text)
            return await view.after_action(session, call, tab)


async def _or_focus(session: Session, ref: str) -> targets.Target:
    return await (targets.by_reference(session, ref) if ref else targets.with_focus(session.tab))


async def _planned(session: Session, call: CallContext, plan: Plan) -> Action:
    tab = session.tab
    try:
        if tab.dialog:
            raise DialogOpenedError
        return await tab.unless_stuck(plan(session), ACTION_SECONDS)
    except StaleError as error:
        page = await view.page_text(session, call, most=view.ACTION_WEIGHT)
        raise VagusError(f"{error} The page now:\n{page}") from None


async def _run(action: Action, call: CallContext) -> None:
    tab = action.tab
    try:
        await tab.unless_stuck(action.run(), ACTION_SECONDS)
    except DialogOpenedError:
        return
    except PageHangsError as error:
        raise UnknownOutcomeError(f"It may have been done. {error}") from None
    except Error as error:
        # Playwright's log ends with what it was waiting for, or with the action itself.
        last = [*_OBSTACLE.findall(error.message)][-1:]
        if last and not last[0].startswith("performing"):
            call.untouched = True
            raise VagusError(_why_not(last[0])) from None
        if await _has_closed_itself(tab):
            return
        if isinstance(error, PlaywrightTimeoutError) or _LOST.search(first_line(error)):
            raise UnknownOutcomeError(
                "The page stopped responding, and it may have been done. Use read to see."
            ) from None
        raise VagusError(f"It failed: {tab.hide(first_line(error))}") from None


async def _has_closed_itself(tab: Tab) -> bool:
    """As a popup does at a click, while the browser lives on."""
    try:
        await tab.page.context.cookies()
    except Error:
        return False
    return tab.page.is_closed()


def _why_not(obstacle: str) -> str:
    if obstacle.startswith("intercepts"):
        return (
            "Nothing was done: another element covers it. Close what is in the way, such as a "
            "banner or a menu, or look and click by x and y."
        )
    return f"Nothing was done: the element {obstacle}. Use read to see the page as it is."
