"""`vagus browser`."""

import asyncio

import click

from vagus import host, sdk

NAME = click.option("--name", default="browser", help="The browser body's name, if it has another.")


@click.group()
def browser() -> None:
    """Log in to sites for the browser body."""


@browser.command()
@click.argument("url")
@NAME
def login(url: str, name: str) -> None:
    """Open a window in which you log in to a site, or out of it.

    The body may be running: it lets go of the browser until you close the window.
    """
    settings = sdk.load_settings()
    host.use_extra("browser", settings.cache)
    from bodies.browser.chromium import Options, rule_on_addresses
    from bodies.browser.login import log_in, need_display
    from bodies.browser.profile import Profile
    from bodies.browser.sites import web_address

    need_display(url := web_address(url))
    profile = Profile(sdk.body_folder(settings.home, name))
    allowed = rule_on_addresses(settings.allow_private_fetch)
    options = Options(profile.kept.program, no_sandbox=profile.kept.no_sandbox, allowed=allowed)
    sdk.note("Log in, and then close the window.")
    asyncio.run(log_in(profile, options, url))
    sdk.show("The browser keeps what you logged in to.")
