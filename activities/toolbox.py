"""The bodies' tools, as one requester may see them."""

from collections.abc import Collection

from vagus.domain.base import Value
from vagus.domain.context import Device
from vagus.domain.events import EventKind
from vagus.domain.permission import reaches
from vagus.domain.scope import Scope
from vagus.domain.tool_search import rank
from vagus.domain.tools import GLANCE, ToolSpec, full_name
from vagus.services.brain import Brain
from vagus.store.bodies import PairedBody

ALL_OFFERED_UP_TO = 20
ROOMY_WINDOW = 16_000


class Toolbox(Value):
    devices: tuple[Device, ...]
    tools: dict[str, ToolSpec]
    """By full name. An offline body's are here too: a call to one waits for it."""
    glances: frozenset[str]
    avatars: frozenset[str]
    events: tuple[EventKind, ...] = ()
    roomy: bool
    """The model's window is that of a model which many tools do not lead astray."""

    @property
    def is_crowded(self) -> bool:
        return len(self.tools) > ALL_OFFERED_UP_TO

    def manuals(self, body: str) -> str:
        prefix = full_name(body, "")
        ours = (spec for name, spec in self.tools.items() if name.startswith(prefix))
        return "\n\n".join(spec.manual for spec in ours if spec.manual)

    def search(self, query: str) -> list[tuple[str, float]]:
        return rank(query, {name: spec.description for name, spec in self.tools.items()})

    def offered(self, query: str, unlocked: Collection[str] = ()) -> dict[str, ToolSpec]:
        if not self.is_crowded:
            return self.tools
        likeliest = {name for name, _ in self.search(query)[:ALL_OFFERED_UP_TO]}
        # Found tools come last, so that the earlier part of the prompt stays as it was.
        names = [*(name for name in self.tools if name in likeliest), *unlocked]
        return {name: self.tools[name] for name in names if name in self.tools}


def within_reach(scope: Scope, body: PairedBody, spec: ToolSpec) -> bool:
    """An avatar acts only in tasks, which are judged and take turns. In a chat it only looks."""
    if scope.kind == "chat" and body.is_avatar and spec.effect != "read":
        return False
    return reaches(scope.requester, body.name, spec)


async def toolbox_for(brain: Brain, scope: Scope) -> Toolbox:
    requester = scope.requester
    paired = [
        body
        for body in await brain.store.bodies.all()
        if requester.kind == "owner" or body.name in requester.bodies
    ]
    online = await brain.bus.online([body.name for body in paired])
    last = max((body.last_used for body in paired if body.last_used), default=None)
    tools, glances = {}, set()
    # The device at hand comes first, and so wins ties when there are too many tools.
    for body in sorted(paired, key=lambda body: body.name != scope.origin):
        for spec in await brain.store.bodies.tools(body):
            if spec.name == GLANCE and spec.effect == "read":
                glances.add(body.name)
            elif within_reach(scope, body, spec):
                tools[full_name(body.name, spec.name)] = spec
    devices = tuple(
        Device(
            name=body.name,
            display_name=body.display_name,
            online=body.name in online,
            used_last=requester.kind == "owner" and last is not None and body.last_used == last,
        )
        for body in paired
    )
    roomy = (brain.models["mid"].window or ROOMY_WINDOW) >= ROOMY_WINDOW
    return Toolbox(
        devices=devices,
        tools=tools,
        glances=frozenset(glances),
        avatars=frozenset(body.name for body in paired if body.is_avatar),
        events=tuple(kind for body in paired for kind in body.event_kinds),
        roomy=roomy,
    )
