"""Showing a notification."""

import asyncio
import html
import subprocess
import sys

from vagus import VagusError

TITLE = "Vagus"
# The text is an argument, so it never becomes part of the script.
_APPLESCRIPT = (
    "on run a",
    "display notification (item 2 of a) with title (item 1 of a)",
    "end run",
)


def notify(text: str) -> None:
    if sys.platform == "darwin":
        # desktop-notifier works there only inside a signed app.
        script = [part for line in _APPLESCRIPT for part in ("-e", line)]
        shown = subprocess.run(["osascript", *script, TITLE, text], check=False).returncode == 0
    else:
        from desktop_notifier import DesktopNotifier

        sent: list[bool] = []
        # Linux's servers read markup, links and pictures included.
        body = html.escape(text, quote=False) if sys.platform == "linux" else text
        notifier = DesktopNotifier(app_name=TITLE, app_icon=None)
        asyncio.run(notifier.send(TITLE, body, on_dispatched=lambda: sent.append(True)))
        shown = bool(sent)
    if not shown:
        raise VagusError("The system did not take the notification. Say it in your reply instead.")
