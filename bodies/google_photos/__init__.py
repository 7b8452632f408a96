"""Google Photos: uploads, albums, and what you pick. docs/google-photos.md describes it."""

from pathlib import Path
from typing import Any

import click

from vagus.sdk import Form, Setting

LOGIN_FILE = "google.json"

FORM = Form(
    title="Google Photos",
    about="Uploads photos, keeps albums, and brings in what you pick.",
    steps=(
        "In Google's console, make an OAuth client of the type Desktop app, and download its JSON.",
        "Log in once, in a terminal: `vagus body google-photos --client FILE --login`",
    ),
    name="photos",
    settings=(
        Setting(
            name="library_url",
            label="Library API",
            kind="address",
            default="https://photoslibrary.googleapis.com",
            advanced=True,
        ),
        Setting(
            name="picker_url",
            label="Picker API",
            kind="address",
            default="https://photospicker.googleapis.com",
            advanced=True,
        ),
    ),
)

OPTIONS = (
    click.Option(
        ["--client"],
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The JSON file of your OAuth client, from Google's console. It is remembered.",
    ),
    click.Option(["--login"], is_flag=True, help="Log in again, and end. A running body goes on."),
    click.Option(["--browser/--no-browser"], default=True, help="Open the login page here."),
    click.Option(["--library-url"], hidden=True),
    click.Option(["--picker-url"], hidden=True),
)


def main(name: str | None, url: str | None, token: str | None, **options: Any) -> None:
    from bodies.google_photos.launch import launch

    launch(name, url, token, **options)


def forget(folder: Path) -> None:
    (folder / LOGIN_FILE).unlink(missing_ok=True)
