"""Pairing, listing and revoking bodies."""

from fastapi import APIRouter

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
from vagus.errors import ConflictError, NotFoundError
from vagus.settings import new_token

router = APIRouter(prefix="/api/bodies")


@router.get("")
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


@router.get("/{name}/sight")
async def look(name: str, store: TheStore, devices: TheRouter) -> Sight:
    body = await store.bodies.get(name)
    if body and body.is_avatar and (seen := await avatars.sight(devices, name)):
        return seen
    raise NotFoundError(f"{name} is not an avatar that is online. `vagus bodies` lists them.")


@router.post("")
async def pair(
    pairing: Pairing,
    store: TheStore,
    live: TheLiveSettings,
    devices: TheRouter,
    triggers: TheTriggerService,
) -> Paired:
    settings = live.settings
    if pairing.name == LOCAL_DESKTOP and settings.desktop_token:
        raise ConflictError(
            f"`vagus up` runs this computer's body as {LOCAL_DESKTOP}. Choose another name."
        )
    if pairing.name.lower() == WEBHOOK:
        raise ConflictError(f"The events of webhooks come from {WEBHOOK}. Choose another name.")
    before = await store.bodies.get(pairing.name)
    if before and before.role == "owner" and pairing.role != "owner":
        await triggers.forget_body(pairing.name, "stopped being the owner's")
    token = new_token()
    await store.bodies.pair(pairing, token)
    await devices.send(pairing.name, Recheck())
    return Paired(name=pairing.name, token=token, url=settings.advertised_url, role=pairing.role)


@router.delete("/{name}", status_code=204)
async def revoke(
    name: str,
    store: TheStore,
    devices: TheRouter,
    artifacts: TheArtifacts,
    agents: TheAgents,
    tasks: TheTaskService,
    triggers: TheTriggerService,
    library: TheLibrary,
) -> None:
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
