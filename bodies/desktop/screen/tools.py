"""The screen's tools. They are few, since each costs every prompt and misleads a small model."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Literal, TypedDict, get_args

from pydantic import Field

from bodies.desktop.screen import apps, wire
from bodies.desktop.screen.abilities import ABILITIES, missing_abilities
from bodies.desktop.screen.asking import ask
from bodies.desktop.screen.naming import windows_called
from bodies.desktop.screen.wire import Ability, Action, Window
from bodies.desktop.shell import environment
from bodies.desktop.wording import count
from vagus import Attachment, Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Settings, to_see_the_screen

GROUP = "screen"
MOUSE = "mouse"
MAX_TYPED = 10_000
MAX_NOTICE = 1_000

Name = Annotated[str, Field(max_length=300)]


class Seen(TypedDict):
    windows: Sequence[Window]
    text: str


def add_tools(body: Body, settings: Settings) -> None:
    can = set(ABILITIES) - missing_abilities(settings).keys()
    if "screenshots" in can:
        body.tool(screenshot, effect="read", outside=True, group=GROUP, check=to_see_the_screen)
    if "controls" in can:
        _add_read_window(body, can)
    if can & {"controls", "input"}:
        _add_use_screen(body, can)
        body.skills_from(Path(__file__).with_name("use-the-screen.md"))
    if "apps" in can:
        _add_open_app(body, settings, can)
    if "clipboard" in can:
        body.tool(clipboard, effect="write", outside=True, group=GROUP, check=_may_hold_a_password)
    if "notifications" in can:
        body.tool(notify, effect="write", group=GROUP)


async def screenshot() -> Attachment:
    """Take a picture of this device's screen."""
    taken = await ask(wire.Capture())
    text = (
        "To show it to the person, put its artifact_id in your reply. "
        f"You see it at {taken.text}, the size that positions go by."
    )
    return Attachment("screenshot.png", taken.png, text=text)


def _add_read_window(body: Body, can: Collection[Ability]) -> None:
    @body.tool(effect="read", outside=True, group=GROUP, check=to_see_the_screen, returns=Seen)
    async def read_window(window: Name = "", *, call: CallContext) -> str | Seen:
        """List the open windows, or the buttons, fields and text of one."""
        if window.strip():
            text = (await ask(wire.Read(window=window, with_positions="input" in can))).text
            return Seen(windows=[], text=text) if call.scripted else text
        windows = (await ask(wire.ListWindows())).windows
        if call.scripted:
            return Seen(windows=windows, text="")
        lines = [f'"{w.label}" of {w.app}' + " (in front)" * w.in_front for w in windows]
        return "\n".join(lines) or "No window is open that names its controls."


def _add_use_screen(body: Body, can: Collection[Ability]) -> None:
    async def use_screen(
        action: Action,
        window: Name = "",
        control: Name = "",
        text: Annotated[str, Field(max_length=MAX_TYPED)] = "",
        x: float | None = None,
        y: float | None = None,
        to_x: float | None = None,
        to_y: float | None = None,
    ) -> str:
        request = wire.Act(
            action=action, window=window, control=control, text=text, has_mouse="input" in can
        )
        return (await ask(request.but(x=x, y=y, to_x=to_x, to_y=to_y))).text

    actions: list[str] = []
    ways = []
    if "controls" in can:
        actions += get_args(wire.ByName)
        ways.append("press or fill a control by name")
    if "input" in can:
        actions += [*get_args(wire.ByMouse), *get_args(wire.ByKeyboard)]
        ways.append("use the mouse at x,y of a screenshot; type text or send keys such as ctrl+s")
    use_screen.__annotations__["action"] = Literal[tuple(actions)]
    use_screen.__doc__ = f"In a window: {'; '.join(ways)}. Asks the owner."
    # Keys that reach a terminal are a shell.
    body.tool(use_screen, effect="risky", sends=True, outside=True, group=GROUP, exclusive=MOUSE)


def _add_open_app(body: Body, settings: Settings, can: Collection[Ability]) -> None:
    async def find(name: str) -> Window | apps.App:
        """A whole name comes first, or "calculator" would find a browser's tab about one."""
        if not name.strip():
            raise VagusError("Name a window or an installed app.")
        windows = (await ask(wire.ListWindows())).windows if "controls" in can else ()
        installed = await asyncio.to_thread(apps.installed_apps)
        named = apps.apps_called(name, installed, in_part=False)
        programs = [Path(app.command[0]).name for app in named[:1]]
        for each in (name, *programs):
            if found := windows_called(each, windows, in_part=not named):
                return found[0]
        return apps.one_app(name, installed)

    async def check(name: str) -> NeedsApproval | None:
        if isinstance(app := await find(name), apps.App):
            return NeedsApproval(f"It starts the app {app.name}.", like=f"starting {app.name}")
        return None

    @body.tool(effect="write", outside=True, group=GROUP, exclusive=MOUSE, check=check)
    async def open_app(name: Name, call: CallContext) -> str:
        """Bring a window to the front, or start an installed app."""
        if isinstance(found := await find(name), Window):
            return f"{(await ask(wire.Focus(window=found.label))).text} is in front."
        if not call.approved:
            raise VagusError(f"{name} has just closed. Call again to start it.")
        await asyncio.to_thread(apps.start, found, environment(settings))
        return f"Started {found.name}. Its window may take a moment."


def _may_hold_a_password(text: str | None) -> NeedsApproval | None:
    if text is None:
        return NeedsApproval("The clipboard may hold a password.", like="reading the clipboard")
    return None


def clipboard(text: str | None = None, *, call: CallContext) -> str:
    """Put text on the clipboard, or with no text, read it."""
    # In the body itself: on X11, what was copied lasts only as long as the process that copied it.
    import copykitten

    try:
        if text is None:
            return copykitten.paste() or ("" if call.scripted else "The clipboard is empty.")
        copykitten.copy(text)
    except copykitten.CopykittenError as error:
        raise VagusError(f"The clipboard cannot be used: {error}") from None
    return f"Copied {count(len(text), 'character')}."


async def notify(text: Annotated[str, Field(min_length=1, max_length=MAX_NOTICE)]) -> str:
    """Show a notification on this device."""
    await ask(wire.Notify(text=text))
    return "Shown."
