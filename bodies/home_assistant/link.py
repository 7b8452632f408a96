"""The owner of the connection. It keeps the `House` current, and the body away without one."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any, NoReturn

from bodies.home_assistant.house import Entity, House, Json, read_registries
from bodies.home_assistant.options import Options
from bodies.home_assistant.wire import AwayError, RefusedError, Wire, logged_in
from vagus import Body, VagusError
from vagus.sdk import Saved, StatusFile, retry_delay, until_one_fails

PLACES = ("area", "floor", "device", "label")
LAYOUT_EVENTS = (
    *(f"{kind}_registry_updated" for kind in (*PLACES, "entity")),
    "service_registered",
    "service_removed",
)
# An integration that loads changes the registries hundreds of times.
REREAD_SECONDS = 3.0
STARTING_SECONDS = 1.0

log = logging.getLogger(__name__)


class Link:
    def __init__(
        self, body: Body, options: Options, saved: Saved[Options], status: StatusFile
    ) -> None:
        self.house = House()
        self.options = options
        self.on_state: Callable[[Entity], object] = lambda _: None
        self._body, self._saved, self._status = body, saved, status
        self._wire: Wire | None = None
        body.away()

    def keep(self, options: Options) -> None:
        self._saved.write(options)
        self.options = options

    async def call(self, service: str, ids: list[str], data: Json, respond: bool = False) -> Any:
        if not self._wire:
            raise AwayError("Home Assistant is away.")
        domain, _, name = service.partition(".")
        result = await self._wire.ask(
            "call_service",
            domain=domain,
            service=name,
            service_data=data,
            target={"entity_id": ids} if ids else {},
            return_response=respond,
        )
        return result.get("response")

    async def stay_connected(self) -> NoReturn:
        lost_at = time.monotonic()
        while True:
            try:
                async with logged_in(self.options.address, self.options.token) as wire:
                    # Only now, so that a slip in the address or token replaces no good one.
                    self.keep(self.options)
                    await until_one_fails(wire.listen(), self._follow(wire))
            except AwayError as error:
                if self._wire:
                    lost_at = time.monotonic()
                self._status.failing(f"{error} Tasks wait meanwhile.")
            except RefusedError as error:
                raise VagusError(f"{error} Update it, and leave its `config` part on.") from None
            finally:
                self._wire = None
                self._body.away()
            await asyncio.sleep(retry_delay(time.monotonic() - lost_at))

    async def _follow(self, wire: Wire) -> NoReturn:
        # It takes sockets while it starts, with half of its entities missing.
        while (config := await wire.ask("get_config"))["state"] != "RUNNING":
            await asyncio.sleep(STARTING_SECONDS)
        stale = asyncio.Event()
        for event_type in LAYOUT_EVENTS:
            await wire.subscribe(event_type, lambda _: stale.set())
        await self._read_layout(wire)
        await wire.subscribe("state_changed", self._changed)
        await wire.ask("get_states", self._replace_states)
        self._wire = wire
        self._status.working(self.options.address)
        self._body.back()
        log.info("Home Assistant %s has %d entities.", config["version"], len(self.house.states))
        while True:
            await stale.wait()
            stale.clear()
            await self._read_layout(wire)
            await asyncio.sleep(REREAD_SECONDS)

    async def _read_layout(self, wire: Wire) -> None:
        places = {kind: await wire.ask(f"config/{kind}_registry/list") for kind in PLACES}
        listed = await wire.ask("config/entity_registry/list")
        # The list has no aliases.
        enabled = [row["entity_id"] for row in listed if not row["disabled_by"]]
        entries = await wire.ask("config/entity_registry/get_entries", entity_ids=enabled)
        self.house.entries = read_registries(filter(None, entries.values()), **places)
        self.house.services = await wire.ask("get_services")

    def _replace_states(self, states: list[Json]) -> None:
        self.house.states = {state["entity_id"]: state for state in states}
        for entity in self.house:
            self.on_state(entity)

    def _changed(self, change: Json) -> None:
        id = change["entity_id"]
        if change["new_state"]:
            self.house.states[id] = change["new_state"]
        else:
            self.house.states.pop(id, None)
        if entity := self.house.get(id):
            self.on_state(entity)
