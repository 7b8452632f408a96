"""Trying the settings, and serving the home."""

from bodies.home_assistant import acting, reading
from bodies.home_assistant.link import Link
from bodies.home_assistant.options import origin, saved_options
from bodies.home_assistant.watching import Watcher
from bodies.home_assistant.wire import logged_in
from vagus import Body
from vagus.sdk import Start, until_one_fails


async def verify(start: Start) -> str:
    address = origin(start.values["address"])
    async with logged_in(address, start.values["access_token"]):
        return address


async def serve(start: Start) -> None:
    body = Body(start.name, url=start.url, token=start.token, home=start.home, pair_as="tools")
    saved = saved_options(start.folder)
    options = saved.read().but(
        address=origin(start.values["address"]), token=start.values["access_token"]
    )
    await serve_home(body, Link(body, options, saved, start.status))


async def serve_home(body: Body, link: Link) -> None:
    reading.add_tools(body, link)
    acting.add_tools(body, link)
    watcher = Watcher(body, link)
    await until_one_fails(
        body.serve(), link.stay_connected(), watcher.keep_emitting(), watcher.keep_releasing()
    )
