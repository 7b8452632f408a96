"""From the settings to a running body."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator
from typing import Any

from tzlocal import get_localzone_name

from bodies.calendar.account import Account
from bodies.calendar.changes import Changes, Done
from bodies.calendar.dav import AwayError, Server
from bodies.calendar.people import read_addresses
from bodies.calendar.reading import Events, FreeTime, Reading
from bodies.calendar.times import zone_of
from bodies.calendar.writing import Proposer, Writing, check_of, tool_of
from vagus import Body, VagusError
from vagus.sdk import Start, load_settings, retry_delay, until_one_fails

GROUP = "calendar"
PROBE_SECONDS = 30


async def verify(start: Start) -> str:
    async with _account(start) as account:
        return await _sign_in(account)


async def serve(start: Start) -> None:
    body = Body(start.name, url=start.url, token=start.token, home=start.home, pair_as="tools")
    async with _account(start) as account:
        for tries in itertools.count():
            try:
                start.status.working(await _sign_in(account))
                break
            except AwayError as error:
                start.status.failing(str(error))
                await asyncio.sleep(max(error.seconds, retry_delay(15 * tries)))
        account.server.status = start.status
        add_tools(body, account)
        await until_one_fails(body.serve(), _notice_its_return(account))


def add_tools(body: Body, account: Account) -> None:
    reading, writing, changes = Reading(account), Writing(account), Changes(account)
    body.tool(reading.list_events, effect="read", group=GROUP, outside=True, returns=Events)
    body.tool(reading.free_time, effect="read", group=GROUP, returns=FreeTime)

    def write(propose: Proposer, **traits: Any) -> None:
        body.tool(
            tool_of(propose, changes),
            check=check_of(propose),
            effect="write",
            group=GROUP,
            exclusive="calendar",
            returns=Done,
            undo=changes.undo,
            preview=changes.preview,
            recover=changes.recover,
            **traits,
        )

    write(writing.add_event)
    # Their results quote the event's title, which its sender wrote.
    write(writing.change_event, outside=True)
    write(writing.remove_event, outside=True)
    # A receipt says of a tool that sends that it has sent.
    write(writing.invite, outside=True, sends=account.schedules, recipients=["people"])


@contextlib.asynccontextmanager
async def _account(start: Start) -> AsyncIterator[Account]:
    given = {name: value.strip() for name, value in start.values.items()}
    if not all(given[name] for name in ("address", "user", "password")):
        raise VagusError("The calendar needs --address, --user and CALENDAR_PASSWORD.")
    zone = zone_of(given["zone"] or load_settings(start.home).zone or get_localzone_name() or "UTC")
    mine = read_addresses([given["email"]] if given["email"] else [])
    server = Server(given["address"], given["user"], start.values["password"], start.name)
    try:
        yield Account(server, zone, given["calendar"], mine)
    finally:
        await server.close()


async def _sign_in(account: Account) -> str:
    await account.discover()
    await account.calendars(account.preferred)
    return f"{account.server.user} at {account.server.host}"


async def _notice_its_return(account: Account) -> None:
    """So that the status does not tell of an outage that is over."""
    while True:
        await asyncio.sleep(PROBE_SECONDS)
        if isinstance(trouble := account.server.trouble, AwayError):
            await asyncio.sleep(trouble.seconds)
            with contextlib.suppress(VagusError):
                await account.calendars()
