"""Connecting the bodies that need only settings."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends

from api.dependencies import TheBus, TheLiveSettings, TheStore
from api.routes.bodies import Revoker
from vagus.connections.kinds import all_kinds, find_kind
from vagus.connections.service import Connections
from vagus.connections.types import BodyKind, ConnectionInfo, NewConnection
from vagus.errors import ConflictError, NotFoundError
from vagus.store.store import Store

router = APIRouter(prefix="/api/connections")


async def _connections(live: TheLiveSettings) -> Connections:
    return Connections(live.settings)


TheConnections = Annotated[Connections, Depends(_connections)]


@router.get("/kinds")
async def list_kinds() -> list[BodyKind]:
    return await asyncio.to_thread(all_kinds)


@router.get("")
async def list_connections(connections: TheConnections, bus: TheBus) -> list[ConnectionInfo]:
    if not (names := list(connections.files.revisions())):
        return []
    return await asyncio.to_thread(connections.describe_all, await bus.online(names))


@router.post("")
async def connect(
    new: NewConnection, connections: TheConnections, store: TheStore, bus: TheBus
) -> ConnectionInfo:
    """Tries the settings, saves them if they work, and has the body started anew."""
    name, role = connections.saved_name(new.name), find_kind(new.kind).form.role
    for revoked in await store.bodies.revoked():
        if revoked.name == name:
            raise ConflictError(revoked.notice)
    is_paired = await _holds_its_token(connections, store, name)
    if is_paired:
        # Another program on this computer, such as an MCP server, has its token here too.
        files = connections.files
        is_taken = bool(await bus.online([name])) and not (
            name in files.revisions() or files.is_running(name)
        )
    else:
        other = await store.bodies.get(name)
        is_taken = bool(other and (other.role != role or await store.bodies.tools(other)))
    if is_taken:
        raise ConflictError(
            f"Another device is paired as {name}. Choose another name, "
            f"or first: vagus revoke {name} --forget"
        )
    await asyncio.to_thread(connections.connect, new, pair_anew=not is_paired)
    for each in await list_connections(connections, bus):
        if each.name == name:
            return each
    raise NotFoundError(f"{name} was disconnected meanwhile.")


@router.delete("/{name}", status_code=204)
async def disconnect(
    name: str, connections: TheConnections, store: TheStore, revoker: Revoker
) -> None:
    """Stops it, erases its secrets and unpairs it. Its journal stays."""
    name = connections.files.find(name)
    await asyncio.to_thread(connections.disconnect, name)
    if await _holds_its_token(connections, store, name):
        await revoker(name)
    await store.bodies.forget_revoked(name)
    connections.forget_pairing(name)


async def _holds_its_token(connections: Connections, store: Store, name: str) -> bool:
    """Whether the body that the brain knows by this name is the one in this home."""
    pairing = connections.pairing(name)
    body = await store.bodies.by_token(pairing.token) if pairing else None
    return body is not None and body.name == name
