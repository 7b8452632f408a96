"""A home run by Home Assistant. It remembers its options; docs/home-assistant.md describes it."""

from typing import Any

import click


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
