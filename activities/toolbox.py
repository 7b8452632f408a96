"""The bodies' tools, as they stand for one task or chat."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain, islice

from activities.catalogue import Catalogue, catalogue_for
from vagus.domain.context import Device
from vagus.domain.scope import Scope
from vagus.domain.tools import ToolSpec
from vagus.services.brain import Brain

ALL_OFFERED_UP_TO = 20
DEVICES_SHOWN = 40
ROOMY_WINDOW = 16_000


@dataclass(frozen=True)
class Toolbox:
    catalogue: Catalogue
    at_hand: tuple[str, ...]
    """The tools of the device where the order was given, which come first."""
    devices: tuple[Device, ...]
    roomy: bool
    """The model's window is that of a model which many tools do not lead astray."""

    @property
    def tools(self) -> Mapping[str, ToolSpec]:
        return self.catalogue.tools

    @property
    def is_crowded(self) -> bool:
        return len(self.tools) > ALL_OFFERED_UP_TO

    def is_avatar(self, body: str | None) -> bool:
        return body in self.catalogue.bodies and self.catalogue.bodies[body].is_avatar

    def manuals(self, body: str) -> str:
        manuals = (self.tools[name].manual for name in self.catalogue.tools_of[body])
        return "\n\n".join(filter(None, manuals))

    def search(self, query: str, count: int) -> list[str]:
        return self.catalogue.tool_ranking.matches(query, count, self.at_hand)

    def offered(self, query: str, unlocked: Collection[str] = ()) -> dict[str, ToolSpec]:
        likeliest = self.catalogue.tool_ranking.likeliest(query, ALL_OFFERED_UP_TO, self.at_hand)
        # Found tools come last, so that the earlier part of the prompt stays as it was.
        return {name: self.tools[name] for name in (*likeliest, *unlocked) if name in self.tools}


async def toolbox_for(brain: Brain, scope: Scope) -> Toolbox:
    fleet = await brain.store.bodies.fleet()
    catalogue = catalogue_for(fleet, scope.requester, in_chat=scope.kind == "chat")
    return Toolbox(
        catalogue=catalogue,
        at_hand=catalogue.tools_of.get(scope.origin, ()),
        devices=await _devices(brain, scope, catalogue),
        roomy=(brain.models["mid"].window or ROOMY_WINDOW) >= ROOMY_WINDOW,
    )


async def _devices(brain: Brain, scope: Scope, catalogue: Catalogue) -> tuple[Device, ...]:
    """Of very many: the one at hand, those that the owner used lately, and then the first."""
    bodies, is_owner = catalogue.bodies, scope.requester.kind == "owner"
    lately = await brain.store.bodies.used_lately(DEVICES_SHOWN) if is_owner else []
    wanted = dict.fromkeys(chain([scope.origin], lately, islice(bodies, DEVICES_SHOWN)))
    shown = sorted(islice((name for name in wanted if name in bodies), DEVICES_SHOWN))
    online = await brain.bus.online(shown)
    return tuple(
        Device(
            name=name,
            display_name=bodies[name].display_name,
            online=name in online,
            used_last=name in lately[:1],
        )
        for name in shown
    )
