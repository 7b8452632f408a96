"""Bodies that an agent of their own plays, and looking through a body's eyes."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from vagus.core.avatars import Sight, Traits
from vagus.core.base import JsonObject, explain
from vagus.core.tools import GLANCE
from vagus.devices.router import Router
from vagus.devices.store import PairedBody
from vagus.mind.agents import Agents
from vagus.mind.types import Profile
from vagus.sdk.protocol import Call, Result
from vagus.store.store import Store

GLANCE_SECONDS = 3
PATHS_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Avatars:
    store: Store
    agents: Agents

    async def take_traits(self, body: PairedBody, traits: Traits) -> None:
        """An avatar's first visit makes its agent. After that, the owner's changes stand."""
        if traits == (body.traits or Traits()):
            return
        if traits.avatar and not body.is_avatar and body.role == "guests":
            profiles = [mind.profile for mind in await self.store.minds.all()]
            if not any(body.name in (profile.name, *profile.bodies) for profile in profiles):
                own = Profile(name=body.name, bodies=(body.name,), autonomy=True)
                await self.agents.configure(own)
        await self.store.bodies.set_traits(body.name, traits)

    async def wake_player_of(self, body: str) -> None:
        """So that an idle agent sets itself a goal now, and not at its next wake."""
        for mind in await self.store.minds.all():
            if mind.profile.autonomy and body in mind.profile.bodies:
                await self.agents.wake(mind.profile.name)


async def glance(
    router: Router,
    body: str,
    folder: str | None = None,
    paths: Sequence[str] = (),
    conventions: bool = False,
) -> str | None:
    asked: JsonObject = {"paths": list(paths)} if paths else {}
    asked |= {"conventions": True} if conventions else {}
    call = Call(id=f"glance-{secrets.token_hex(8)}", tool=GLANCE, arguments=asked, folder=folder)
    seen = await router.ask(body, call, PATHS_SECONDS if paths else GLANCE_SECONDS)
    return seen.text if isinstance(seen, Result) and seen.status == "done" else None


async def sight(router: Router, body: str) -> Sight | None:
    seen = await glance(router, body)
    try:
        return Sight.model_validate_json(seen) if seen else None
    except ValidationError as error:
        log.warning("The glance of %s is not a Sight: %s", body, explain(error))
        return None
