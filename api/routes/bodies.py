"""Pairing, listing and revoking bodies."""

from fastapi import APIRouter

from api.dependencies import TheBrain
from skills.library import Library
from vagus.core.avatars import Sight
from vagus.core.events import WEBHOOK
from vagus.core.orders import LOCAL_DESKTOP
from vagus.core.tools import GLANCE, full_name
from vagus.core.views import BodyInfo, Paired, Pairing
from vagus.devices import avatars
from vagus.devices.router import Recheck
from vagus.errors import ConflictError, NotFoundError
from vagus.mind import agents
from vagus.settings import new_token
from vagus.tasks.service import wake_those_awaiting
from vagus.triggers import service as triggers

router = APIRouter(prefix="/api/bodies")


@router.get("")
async def list_bodies(brain: TheBrain) -> list[BodyInfo]:
    paired = await brain.store.bodies.all()
    online = await brain.bus.online([body.name for body in paired])
    undelivered = await brain.store.outbox.undelivered()
    return [
        BodyInfo(
            name=body.name,
            online=body.name in online,
            tools=[
                spec.name for spec in await brain.store.bodies.tools(body) if spec.name != GLANCE
            ],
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
async def look(name: str, brain: TheBrain) -> Sight:
    body = await brain.store.bodies.get(name)
    if body and body.is_avatar and (seen := await avatars.sight(brain, name)):
        return seen
    raise NotFoundError(f"{name} is not an avatar that is online. `vagus bodies` lists them.")


@router.post("")
async def pair(pairing: Pairing, brain: TheBrain) -> Paired:
    settings = brain.settings
    if pairing.name == LOCAL_DESKTOP and settings.desktop_token:
        raise ConflictError(
            f"`vagus up` runs this computer's body as {LOCAL_DESKTOP}. Choose another name."
        )
    if pairing.name.lower() == WEBHOOK:
        raise ConflictError(f"The events of webhooks come from {WEBHOOK}. Choose another name.")
    before = await brain.store.bodies.get(pairing.name)
    if before and before.role == "owner" and pairing.role != "owner":
        await triggers.forget_body(brain, pairing.name, "stopped being the owner's")
    token = new_token()
    await brain.store.bodies.pair(pairing, token)
    await brain.router.send(pairing.name, Recheck())
    return Paired(name=pairing.name, token=token, url=settings.advertised_url, role=pairing.role)


@router.delete("/{name}", status_code=204)
async def revoke(name: str, brain: TheBrain) -> None:
    if not await brain.store.bodies.revoke(name):
        raise NotFoundError(f"There is no body {name}. `vagus bodies` lists them.")
    await brain.store.rules.remove_for(full_name(name, ""))
    await brain.store.routines.forget_from(name)
    await triggers.forget_body(brain, name, "was revoked")
    await agents.forget_body(brain, name)
    await brain.artifacts.forget_body(name)
    await Library(brain).register(name, ())
    await brain.router.send(name, Recheck())
    await wake_those_awaiting(brain, name)
