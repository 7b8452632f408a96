"""`vagus open`."""

import click

from vagus.browsing import browse
from vagus.client import Client
from vagus.launch.web_app import ensure_built
from vagus.running.health import is_here
from vagus.terminal import note, show
from vagus.web_app.types import SessionInfo, SignInLink


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Print the link, and open nothing.")
def open(only_print: bool) -> None:
    """Open the web app, signed in.

    The link signs in one browser, once, within ten minutes.
    """
    client = Client()
    if only_print:
        show(sign_in_link(client, public=True))
    elif not browse(link := sign_in_link(client)):
        note("No browser was found. Open this link, which works once:")
        show(link)


def sign_in_link(client: Client, public: bool = False) -> str:
    # A brain that is not there is reported before any time goes into a build.
    client.get(SessionInfo, "session")
    settings = client.settings
    if is_here(settings):
        ensure_built(settings.cache)
    address = settings.public_url if public and not settings.url else None
    link = client.post(SignInLink, "session", "links", body=None)
    return (address or client.url).rstrip("/") + link.path
