"""Opening an address in the user's own browser."""

import os
import webbrowser
from contextlib import suppress


def has_browser() -> bool:
    with suppress(webbrowser.Error):
        # A text browser would take over the terminal.
        is_text = type(webbrowser.get()) in (webbrowser.GenericBrowser, webbrowser.Elinks)
        return not is_text or "BROWSER" in os.environ
    return False


def browse(url: str) -> bool:
    return has_browser() and webbrowser.open(url)
