"""Google Photos: uploads, albums, and what you pick. docs/google-photos.md describes it."""

from pathlib import Path
from typing import Any

import click

OPTIONS = (
    click.Option(
        ["--client"],
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The JSON file of your OAuth client, from Google's console. It is remembered.",
    ),
    click.Option(["--login"], is_flag=True, help="Log in again, and end. A running body goes on."),
    click.Option(["--browser/--no-browser"], default=True, help="Open the login page here."),
    click.Option(["--library-url"], default="https://photoslibrary.googleapis.com", hidden=True),
    click.Option(["--picker-url"], default="https://photospicker.googleapis.com", hidden=True),
)


def main(name: str | None, url: str | None, token: str | None, **options: Any) -> None:
    from bodies.google_photos.launch import launch

    launch(name, url, token, **options)
