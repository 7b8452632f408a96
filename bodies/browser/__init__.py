"""Use web sites, also behind your logins, in your Chrome, Edge or Chromium. See docs/browser.md."""

from pathlib import Path

from vagus.sdk import Form, Setting

FORM = Form(
    title="Browser",
    about="Reads and uses web sites, also behind your logins, in a profile of its own.",
    steps=(
        "Install Chrome, Edge or Chromium, if this computer has none.",
        "Afterwards, log in to a site with `vagus browser login URL`, or when Vagus asks.",
    ),
    extra="browser",
    settings=(
        Setting(
            name="program",
            label="Program",
            help="The path of Chrome, Edge or Chromium, if it is not found by itself.",
            advanced=True,
        ),
        Setting(
            name="show",
            label="Show the window",
            help="Work in a window that you can watch.",
            kind="flag",
            advanced=True,
        ),
        Setting(
            name="no_sandbox",
            label="No sandbox",
            help="Turn the browser's sandbox off, for a container in which it cannot start.",
            kind="flag",
            advanced=True,
        ),
    ),
)


def forget(folder: Path) -> None:
    from bodies.browser.profile import Profile

    Profile(folder).erase()
