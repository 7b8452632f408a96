"""`vagus desktop`."""

import os
import sys
from importlib import import_module

import click

from vagus.cli.commands.open import sign_in_link
from vagus.client import Client
from vagus.core.base import one_line
from vagus.errors import VagusError


@click.command()
def desktop() -> None:
    """Open the web app in its own window, with a tray icon.

    The icon shows what Vagus is doing, and the approvals that it waits for. Quitting leaves the
    brain running. It needs the extra `desktop`.
    """
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform not in ("win32", "darwin") and not has_display:
        raise VagusError("There is no display. `vagus open --print` gives a link for a browser.")
    try:
        app = import_module("bodies.desktop.window.app")
    except ModuleNotFoundError:
        raise VagusError(
            "The window needs the extra `desktop`; docs/desktop.md says how to install it. "
            "`vagus open` uses your browser instead."
        ) from None
    except ImportError as error:
        raise VagusError(
            f"Qt lacks a system library ({one_line(str(error))}). docs/desktop.md lists them."
        ) from None
    client = Client()
    app.run(client, lambda: sign_in_link(client))
