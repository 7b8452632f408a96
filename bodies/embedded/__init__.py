"""A Raspberry Pi's lights, relays, servos, buttons and sensors. docs/embedded.md describes it."""

from pathlib import Path
from typing import Any

import click

OPTIONS = (
    click.Option(
        ["--pins"],
        type=click.Path(path_type=Path),
        help="The TOML file that names the pins. By default, pins.toml in Vagus's home.",
    ),
    click.Option(["--mock"], is_flag=True, help="Use pins that exist only in memory."),
    click.Option(["--check"], is_flag=True, help="Try the file on mock pins, and print it."),
    click.Option(["--systemd"], is_flag=True, help="Print a unit that starts this at boot."),
)


def main(name: str | None, url: str | None, token: str | None, **options: Any) -> None:
    # The reflex worker imports this package too, and needs none of the rest.
    from bodies.embedded.launch import launch

    launch(name or "embedded", url, token, **options)
