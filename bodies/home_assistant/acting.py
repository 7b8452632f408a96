"""Calling services."""

import asyncio
import json
from typing import Annotated, Any, TypedDict

from pydantic import Field

from bodies.home_assistant import undoing
from bodies.home_assistant.house import House
from bodies.home_assistant.link import Link
from bodies.home_assistant.reading import Area, State, Words, fitted, state_of
from bodies.home_assistant.request import Request, resolve
from bodies.home_assistant.safety import Safety
from bodies.home_assistant.wire import AwayError, RefusedError
from vagus import Body, CallContext, NeedsApproval, UnknownOutcomeError, VagusError
from vagus.sdk import JsonObject, one_line

# Many devices report their new state only after the call has returned.
SETTLE_SECONDS = 2.0

Entities = Annotated[
    Annotated[list[Words], Field(max_length=200)] | Annotated[str, Field(max_length=4_000)],
    Field(description='Ids or names, or "all". Leave out to mean all in the area.'),
]
Data = Annotated[JsonObject | None, Field(description='As in {"brightness_pct": 40}')]


class Called(TypedDict):
    states: list[State]
    response: dict[str, Any]


def add_tools(body: Body, link: Link) -> None:
    async def check(
        service: str, entities: Entities, area: str, device: str, label: str, data: Data
    ) -> NeedsApproval | None:
        request = resolve(link.house, service, entities, area, device, label, data or {})
        if not (found := Safety(link.house, link.options.harmless).objections(request)):
            return None
        more = f"; and {len(found) - 5} more" if len(found) > 5 else ""
        like = request.service + (f" on {', '.join(sorted(request.ids))}" if request.ids else "")
        if request.data:
            like += f" with {json.dumps(request.data, ensure_ascii=False, sort_keys=True)}"
        return NeedsApproval(f"{request.service}: {'; '.join(found[:5])}{more}.", like=like)

    async def undo(was: undoing.Before, call: CallContext) -> str:
        call.undo_data = undoing.now(link.house, was)
        return await undoing.restore(link, was)

    @body.tool(effect="write", outside=True, group="home", check=check, undo=undo, returns=Called)
    async def call_service(
        call: CallContext,
        service: Annotated[Words, Field(description="As in light.turn_on or lock.lock")],
        entities: Entities = "",
        area: Area = "",
        device: Words = "",
        label: Words = "",
        data: Data = None,
    ) -> str | Called:
        """Do something in the home: switch or dim lights, set the heating, open blinds, lock
        doors, play a scene. An area, device or label narrows the entities down."""
        house, call.untouched = link.house, True
        request = resolve(house, service, entities, area, device, label, data or {})
        safety = Safety(house, link.options.harmless)
        if not call.approved and safety.objections(request):
            raise VagusError("The home has just changed, so nothing was done. Call it again.")
        if request.targets and all(entity.state == "unavailable" for entity in request.targets):
            # Home Assistant would pass them over, and report success.
            raise VagusError(f"{one_line(', '.join(request.ids))}: unavailable. Check the device.")
        responds = "response" in house.services[request.domain][request.action]
        call.undo_data, call.untouched = undoing.before(house, request, safety.allows), False
        try:
            response = await link.call(request.service, request.ids, request.data, responds)
        except AwayError as error:
            raise UnknownOutcomeError(f"{error} It may have been done; read the state.") from None
        except RefusedError as error:
            if error.before_acting:
                call.undo_data, call.untouched = None, True
            raise VagusError(f"{error} (list_services shows what it takes.)") from None
        text = (
            json.dumps(response, ensure_ascii=False) if response else await _outcome(house, request)
        )
        if call.scripted:
            states = [state_of(entity) for entity in house.among(request.ids)]
            return Called(states=states, response=response or {})
        return text


async def _outcome(house: House, request: Request) -> str:
    def unchanged() -> bool:
        return bool(request.targets) and house.among(request.ids) == request.targets

    deadline = asyncio.get_running_loop().time() + SETTLE_SECONDS
    while unchanged() and asyncio.get_running_loop().time() < deadline:
        await asyncio.sleep(0.1)
    note = " No change has been reported yet." if unchanged() else ""
    lines = [entity.line() for entity in house.among(request.ids)]
    return fitted([f"Called {request.service}.{note}", *lines])
