"""Trying each ability, in the screen's process."""

import asyncio
import os
import sys
from collections.abc import Callable, Collection

import xa11y

from bodies.desktop.screen.wire import Ability
from vagus.sdk import one_line

ON_MACOS = "Allow it in System Settings, under Privacy & Security, and restart Vagus."
SERVICES: dict[Ability, tuple[str, str]] = {
    "controls": ("org.a11y.Bus", "AT-SPI is not on the session's D-Bus. Install at-spi2-core."),
    "notifications": ("org.freedesktop.Notifications", "No notification server is running."),
}


def probe(abilities: Collection[Ability]) -> dict[Ability, str]:
    found: dict[Ability, str | None] = {}
    if "screenshots" in abilities:
        found["screenshots"] = _failure(lambda: xa11y.screenshot(region=(0, 0, 1, 1)))
        # Positions are those of a screenshot.
        found["input"] = found["screenshots"] or _failure(xa11y.input_sim)
    if sys.platform == "linux":
        if why := found.get("screenshots"):
            why = f"The display {os.environ['DISPLAY']} cannot be used. {why}"
            return dict.fromkeys(abilities, why)
        # Listing the apps would wait on any frozen one.
        found |= asyncio.run(_absent_services())
    else:
        found["controls"] = _failure(xa11y.App.list)
        if sys.platform == "darwin":
            found["input"] = found["input"] or found["controls"]
    return {ability: why for ability, why in found.items() if why}


def _failure(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except xa11y.XA11yError as error:
        denied = isinstance(error, xa11y.PermissionDeniedError) and sys.platform == "darwin"
        return f"{one_line(str(error)).rstrip('.')}. {ON_MACOS * denied}".strip()
    return None


async def _absent_services() -> dict[Ability, str]:
    from dbus_fast import AuthError, InvalidAddressError, Message
    from dbus_fast.aio import MessageBus

    names: set[str] = set()
    try:
        bus = await MessageBus().connect()
        for member in ("ListNames", "ListActivatableNames"):
            daemon = "org.freedesktop.DBus"
            reply = await bus.call(Message(daemon, "/org/freedesktop/DBus", daemon, member))
            names.update(reply.body[0])
    except (OSError, EOFError, AuthError, InvalidAddressError):
        why = "There is no D-Bus session. Start Vagus from the desktop's own session."
        return dict.fromkeys(SERVICES, why)
    return {ability: why for ability, (name, why) in SERVICES.items() if name not in names}
