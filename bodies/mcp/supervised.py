"""How `vagus up` runs the MCP servers: as one process, for as long as there are any."""

from bodies.mcp.reports import has_settled, paired_bodies
from bodies.mcp.shelf import Shelf
from vagus.host import wait_until
from vagus.sdk import Settings

TITLE = "MCP servers"
JOB_WAIT_SECONDS = 20


def is_wanted(settings: Settings) -> bool:
    return bool(Shelf(settings.home).names())


def wait_until_ready(settings: Settings) -> None:
    """So that a new brain's first order is planned with their tools in view."""
    shelf = Shelf(settings.home)

    def settled() -> bool:
        bodies = paired_bodies(settings)
        return all(has_settled(shelf, server, bodies) for server in shelf.readable())

    if shelf.names():
        wait_until(settled, JOB_WAIT_SECONDS, every=0.2)
