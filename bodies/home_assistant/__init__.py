"""A home run by Home Assistant. It remembers its options; docs/home-assistant.md describes it."""

from pathlib import Path
from typing import Any

import click

from vagus.sdk import Form, Setting

FORM = Form(
    title="Home Assistant",
    about="Finds, reads and works the devices of your home, and reports their changes.",
    steps=(
        "In Home Assistant, open your profile, then Security, and make a long-lived access token.",
    ),
    name="home",
    settings=(
        Setting(
            name="address",
            label="Address",
            help="Such as http://homeassistant.local:8123",
            kind="address",
            required=True,
        ),
        Setting(
            name="access_token",
            label="Access token",
            kind="secret",
            variable="HOME_ASSISTANT_TOKEN",
            required=True,
        ),
    ),
)


def _patterns(name: str, help: str) -> click.Option:
    return click.Option([name], multiple=True, metavar="PATTERN", help=help)


OPTIONS = (
    click.Option(["--address"], help="Home Assistant, as in http://homeassistant.local:8123."),
    click.Option(
        ["--login"], is_flag=True, help="Ask for a new access token. Or set HOME_ASSISTANT_TOKEN."
    ),
    _patterns("--watch", "Also report changes of these entity ids, as in 'sensor.*_battery'."),
    _patterns("--ignore", "Do not report changes of these."),
    _patterns("--risky", "Ask before using these."),
    _patterns("--harmless", "Use these unasked, but for locks, alarms and doors."),
    _patterns("--forget", "Drop a pattern that was given to any of those four."),
)


def main(name: str | None, url: str | None, token: str | None, **options: Any) -> None:
    from bodies.home_assistant.launch import launch

    launch(name, url, token, **options)


def forget(folder: Path) -> None:
    """The patterns stay, or what was marked as risky would later be used unasked."""
    from bodies.home_assistant.options import saved_options

    saved = saved_options(folder)
    saved.write(saved.read().but(address="", token=""))
