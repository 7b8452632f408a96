"""An Android phone, from inside Termux or over adb. docs/android.md describes it."""

import click

OPTIONS = (
    click.Option(
        ["--serial"],
        envvar="ANDROID_SERIAL",
        help="Which phone, as `adb devices` lists it, if there are several.",
    ),
)


def main(name: str | None, url: str | None, token: str | None, serial: str | None) -> None:
    from bodies.android.phone import Phone
    from vagus.sdk import run_until_stopped

    phone = Phone(name or "android", serial, url=url, token=token, pair_as="tools")
    run_until_stopped(phone.serve(), __name__)
