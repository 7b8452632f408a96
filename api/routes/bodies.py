"""Pairing, listing and revoking bodies."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import APIRouter, Depends

from api.dependencies import (
    TheAgents,
    TheArtifacts,
    TheBus,
    TheLibrary,
    TheLiveSettings,
    TheRouter,
    TheStore,
    TheTaskService,
    TheTriggerService,
)
from vagus.core.avatars import Sight
from vagus.core.events import WEBHOOK
from vagus.core.orders import LOCAL_DESKTOP
from vagus.core.tools import GLANCE, full_name
from vagus.core.views import BodyInfo, Paired, Pairing
from vagus.devices import avatars
from vagus.devices.router import Recheck
from vagus.devices.types import RevokedBody
from vagus.errors import ConflictError, NotFoundError
from vagus.settings import new_token
from vagus.store.store import Store

router = APIRouter(prefix="/api")


@router.get("/bodies")
async def list_bodies(store: TheStore, bus: TheBus) -> list[BodyInfo]:
    paired = await store.bodies.all()
    online = await bus.online([body.name for body in paired])
    undelivered = await store.outbox.undelivered()
    return [
        BodyInfo(
            name=body.name,
            online=body.name in online,
            tools=[spec.name for spec in await store.bodies.tools(body) if spec.name != GLANCE],
            display_name=body.display_name,
            role=body.role,
            last_used=body.last_used,
            avatar=body.is_avatar,
            reflexes=body.traits.reflexes if body.traits else (),
            undelivered=undelivered.get(body.name, 0),
        )
        for body in paired
    ]


@router.get("/bodies/{name}/sight")
async def look(name: str, store: TheStore, devices: TheRouter) -> Sight:
    body = await store.bodies.get(name)
    if body and body.is_avatar and (seen := await avatars.sight(devices, name)):
        return seen
    raise NotFoundError(f"{name} is not an avatar that is online. `vagus bodies` lists them.")


@router.post("/bodies")
async def pair(
    pairing: Pairing,
    store: TheStore,
    live: TheLiveSettings,
    devices: TheRouter,
    triggers: TheTriggerService,
    itself: bool = False,
) -> Paired:
    """`itself`: a body asks, and not a person, so a name that is revoked is refused."""
    settings, revoked = live.settings, await _revoked(store, pairing.name)
    if pairing.name == LOCAL_DESKTOP and settings.desktop_token:
        taken = f"`vagus up` runs this computer's body as {LOCAL_DESKTOP}. Choose another name."
        raise ConflictError(revoked.notice if revoked else taken)
    if revoked and itself:
        raise ConflictError(
            f"{pairing.name} is revoked, and has no token here. To let it pair itself anew: "
            f"vagus revoke {pairing.name} --forget"
        )
    if pairing.name.lower() == WEBHOOK:
        raise ConflictError(f"The events of webhooks come from {WEBHOOK}. Choose another name.")
    before = await store.bodies.get(pairing.name)
    if before and before.role == "owner" and pairing.role != "owner":
        await triggers.forget_body(pairing.name, "stopped being the owner's")
    token = new_token()
    await store.bodies.forget_revoked(pairing.name)
    await store.bodies.pair(pairing, token)
    await devices.send(pairing.name, Recheck())
    return Paired(name=pairing.name, token=token, url=settings.advertised_url, role=pairing.role)


async def _revoker(
    store: TheStore,
    devices: TheRouter,
    artifacts: TheArtifacts,
    agents: TheAgents,
    tasks: TheTaskService,
    triggers: TheTriggerService,
    library: TheLibrary,
) -> Callable[[str], Awaitable[None]]:
    async def revoke_named(name: str) -> None:
        if not await store.bodies.revoke(name):
            raise NotFoundError(f"There is no body {name}. `vagus bodies` lists them.")
        await store.rules.remove_for(full_name(name, ""))
        await store.routines.forget_from(name)
        await triggers.forget_body(name, "was revoked")
        await agents.forget_body(name)
        await artifacts.forget_body(name)
        await library.register(name, ())
        await devices.send(name, Recheck())
        await tasks.wake_those_awaiting(name)

    return revoke_named


Revoker = Annotated[Callable[[str], Awaitable[None]], Depends(_revoker)]


@router.delete("/bodies/{name}", status_code=204)
async def revoke(name: str, revoker: Revoker) -> None:
    await revoker(name)


@router.get("/revoked")
async def list_revoked(store: TheStore) -> list[RevokedBody]:
    return await store.bodies.revoked()


@router.post("/revoked/{name}/undo", status_code=204)
async def let_back_in(name: str, store: TheStore) -> None:
    """Its token works again. Its standing rules and its place in an agent stay ended."""
    if not await store.bodies.restore(name):
        raise _not_revoked(name)


@router.delete("/revoked/{name}", status_code=204)
async def forget_revoked(name: str, store: TheStore) -> None:
    """Its token can never work again, and its name is free."""
    if name == LOCAL_DESKTOP and await _revoked(store, name):
        raise ConflictError(f"{name} stays on the list, or `vagus up` would pair it again.")
    if not await store.bodies.forget_revoked(name):
        raise _not_revoked(name)


async def _revoked(store: Store, name: str) -> RevokedBody | None:
    return next((body for body in await store.bodies.revoked() if body.name == name), None)


def _not_revoked(name: str) -> NotFoundError:
    return NotFoundError(f"No body {name} is revoked. `vagus bodies` lists those that are.")
