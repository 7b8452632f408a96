"""One process for all of a home's servers. It follows the shelf as commands change that."""

import asyncio
import logging
from collections.abc import Collection

from filelock import FileLock, Timeout
from pydantic import SecretStr

from bodies.mcp.joining import keep_token
from bodies.mcp.keeper import Keeper
from bodies.mcp.shelf import Shelf
from bodies.mcp.transports import clear_pipes
from vagus import VagusError
from vagus.sdk import Settings, load_settings, run_until_stopped

LOOK_SECONDS = 0.5


def run_supervised(trying: Collection[str]) -> None:
    settings = load_settings()
    shelf = Shelf(settings.home)
    shelf.create()
    with FileLock(shelf.host_lock, poll_interval=LOOK_SECONDS):
        run_until_stopped(host(settings, trying), "bodies.mcp")


def run_by_hand(name: str | None, url: str | None, token: str | None) -> None:
    settings = load_settings()
    settings = settings.but(
        url=url or settings.url, token=SecretStr(token) if token else settings.token
    )
    shelf = Shelf(settings.home)
    if not shelf.names():
        raise VagusError("No MCP server has been added here. First run `vagus mcp add FILE`.")
    shelf.create()
    try:
        place = FileLock(shelf.host_lock, timeout=2).acquire()
    except Timeout:
        raise VagusError(
            f"The MCP servers of {settings.home} are running already. See `vagus mcp list`."
        ) from None
    with place:
        if name:
            keep_token(shelf.find(name), settings)
            settings = settings.but(token=None)
        run_until_stopped(host(settings), "bodies.mcp")


async def host(settings: Settings, trying: Collection[str] = ()) -> None:
    # The SDK logs what a server sends amiss, secrets and all.
    for library in ("mcp", "client"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    shelf = Shelf(settings.home)
    clear_pipes(shelf.run)
    kept: dict[str, tuple[Keeper, asyncio.Task[None]]] = {}
    leaving: set[str] = set()
    async with asyncio.TaskGroup() as group:
        while True:
            servers = {s.name: s for s in shelf.readable() if not trying or s.name in trying}
            for name, (keeper, task) in list(kept.items()):
                server = servers.get(name)
                if name in leaving:
                    if task.done():
                        leaving.remove(name)
                        del kept[name]
                elif server and server.launch == keeper.server.launch:
                    keeper.follow(server)
                else:
                    leaving.add(name)
                    task.cancel()
            for name in servers.keys() - kept.keys():
                keeper = Keeper(servers[name], settings, joins=not trying)
                kept[name] = keeper, group.create_task(keeper.run())
            await asyncio.sleep(0.05 if leaving else LOOK_SECONDS)
