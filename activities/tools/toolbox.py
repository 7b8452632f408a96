"""The bodies' tools, as they stand for one task or chat."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice

from activities.model.asking import ModelProfiles
from activities.model.small.offer import simplified, wants_body_tool
from activities.tools.catalogue import Catalogue, catalogue_for
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.devices.bus import Bus
from vagus.mind.context import Device
from vagus.models.profile import ModelProfile
from vagus.store.store import Store

LIKELIEST_OFFERED = 20
# More than the likeliest are offered only if that is all of them, and they fit in this share.
ALL_OFFERED_UP_TO, ALL_OFFERED_SHARE = 64, 0.125
DEVICES_SHOWN = 40


@dataclass(frozen=True)
class Toolbox:
    catalogue: Catalogue
    at_hand: tuple[str, ...]
    """The tools of the device where the order was given, which come first."""
    devices: tuple[Device, ...]
    profile: ModelProfile
    """Of the model that is offered them."""

    @property
    def tools(self) -> Mapping[str, ToolSpec]:
        return self.catalogue.tools

    @property
    def is_crowded(self) -> bool:
        if len(self.tools) <= LIKELIEST_OFFERED:
            return False
        if self.profile.small or len(self.tools) > ALL_OFFERED_UP_TO:
            return True
        return self.catalogue.tokens > self.profile.window * ALL_OFFERED_SHARE

    def is_avatar(self, body: str | None) -> bool:
        return body in self.catalogue.bodies and self.catalogue.bodies[body].is_avatar

    def manuals(self, body: str) -> str:
        manuals = (self.tools[name].manual for name in self.catalogue.tools_of[body])
        return "\n\n".join(filter(None, manuals))

    def search(self, query: str, count: int) -> list[str]:
        return self.catalogue.tool_ranking.matches(query, count, self.at_hand)

    def offered(self, query: str, words: str = "") -> dict[str, ToolSpec]:
        """`words` are all that was asked for, if that is more than the query."""
        count = LIKELIEST_OFFERED if self.is_crowded else ALL_OFFERED_UP_TO
        likeliest = self.catalogue.tool_ranking.likeliest(query, count, self.at_hand)
        if self.profile.small:
            likeliest = [n for n in likeliest if wants_body_tool(self.tools[n], words or query)]
            return {name: simplified(self.tools[name]) for name in likeliest}
        return {name: self.tools[name] for name in likeliest}


@dataclass(frozen=True)
class Toolboxes:
    store: Store
    bus: Bus
    profiles: ModelProfiles

    async def of(self, scope: Scope) -> Toolbox:
        fleet = await self.store.bodies.fleet()
        catalogue = catalogue_for(fleet, scope.requester, in_chat=scope.kind == "chat")
        return Toolbox(
            catalogue=catalogue,
            at_hand=catalogue.tools_of.get(scope.given_at, ()),
            devices=await self._devices(scope, catalogue),
            profile=await self.profiles.of(scope, "mid"),
        )

    async def _devices(self, scope: Scope, catalogue: Catalogue) -> tuple[Device, ...]:
        """Of very many: the one at hand, those that the owner used lately, and then the first."""
        bodies, is_owner = catalogue.bodies, scope.requester.kind == "owner"
        lately = await self.store.bodies.used_lately(DEVICES_SHOWN) if is_owner else []
        wanted = dict.fromkeys(chain([scope.given_at], lately, islice(bodies, DEVICES_SHOWN)))
        shown = sorted(islice((name for name in wanted if name in bodies), DEVICES_SHOWN))
        online = await self.bus.online(shown)
        return tuple(
            Device(
                name=name,
                display_name=bodies[name].display_name,
                online=name in online,
                used_last=name in lately[:1],
            )
            for name in shown
        )
