"""Runs the browser as a body."""

import tempfile
from pathlib import Path

from bodies.browser import acting, reading
from bodies.browser.browser import Browser
from bodies.browser.chromium import Options, rule_on_addresses, running
from bodies.browser.profile import Profile
from bodies.browser.program import find_program
from vagus import Body
from vagus.sdk import Start, load_settings, make_private_folder, until_one_fails


async def verify(start: Start) -> str:
    """On a profile of its own, since the body may have the real one open."""
    options = _options(start)
    make_private_folder(start.folder)
    with tempfile.TemporaryDirectory(dir=start.folder) as folder:
        async with running(Profile(Path(folder)), options):
            return Path(options.program).name


async def serve(start: Start) -> None:
    options, profile = _options(start), Profile(start.folder)
    profile.keep(program=start.values["program"], no_sandbox=options.no_sandbox)
    body = Body(start.name, url=start.url, token=start.token, home=start.home, pair_as="tools")
    browser = Browser(profile, options)
    add_tools(body, browser)
    start.status.working(Path(options.program).name)
    await until_one_fails(body.serve(), browser.watch())


def add_tools(body: Body, browser: Browser) -> None:
    reading.add_tools(body, browser)
    acting.add_tools(body, browser)


def _options(start: Start) -> Options:
    return Options(
        program=find_program(start.values["program"]),
        show=bool(start.values["show"]),
        no_sandbox=bool(start.values["no_sandbox"]),
        allowed=rule_on_addresses(load_settings().allow_private_fetch),
    )
