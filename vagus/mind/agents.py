"""Several agents side by side, each with its own name, models, bodies and memory."""

from dataclasses import dataclass

from vagus.core.agent import AgentState
from vagus.core.orders import DEFAULT_AGENT, DEFAULT_STACK, LOCAL_DESKTOP
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.mind.types import Mind, Profile
from vagus.recovery.service import Recovery
from vagus.store.store import Store
from vagus.temporal import reflection_workflow, try_signal


@dataclass(frozen=True)
class Agents:
    store: Store
    recovery: Recovery

    async def require(self, agent: str) -> Mind:
        for mind in await self.store.minds.all():
            if mind.profile.name == agent:
                return mind
        raise NotFoundError(f"There is no agent {agent}. `vagus agents` lists them.")

    async def agent_at(self, body: str | None) -> str:
        """The agent that hears what is said at a body."""
        minds = await self.store.minds.all() if body else []
        return next((m.profile.name for m in minds if body in m.profile.bodies), DEFAULT_AGENT)

    async def usual_stack(self, agent: str) -> str:
        """The owner's orders to an avatar's agent take turns with its other work."""
        if agent != DEFAULT_AGENT:
            for name in (await self.store.minds.get(agent)).profile.bodies:
                if (body := await self.store.bodies.get(name)) and body.is_avatar:
                    return name
        return DEFAULT_STACK

    async def configure(self, profile: Profile) -> None:
        """Make an agent or change one, and start it."""
        for other in (mind.profile for mind in await self.store.minds.all()):
            if other.name != profile.name and (taken := set(other.bodies) & set(profile.bodies)):
                raise ConflictError(
                    f"{min(taken)} belongs to the agent {other.name}. Take it off first."
                )
        for name in profile.bodies:
            if await self.store.bodies.get(name) is None:
                raise NotFoundError(f"There is no body {name}. Pair it first: vagus pair {name}")
        if profile.autonomy and not await self.own_bodies(profile):
            raise VagusError(
                "Autonomy needs a body to act on, and is off for your own devices: "
                "give the agent one that is not this desktop and not paired with --role owner."
            )
        await self.store.minds.change(profile.name, lambda mind: mind.but(profile=profile))
        await self.wake(profile.name)

    async def forget_body(self, body: str) -> None:
        """A device that is paired later under this name must not inherit its agent."""
        profile = (await self.store.minds.get(await self.agent_at(body))).profile
        if body in profile.bodies:
            rest = profile.but(bodies=tuple(name for name in profile.bodies if name != body))
            rest = rest.but(autonomy=rest.autonomy and bool(await self.own_bodies(rest)))
            await self.store.minds.change(profile.name, lambda mind: mind.but(profile=rest))

    async def own_bodies(self, profile: Profile) -> list[str]:
        """All that a goal of the agent's own may reach."""
        return [
            body.name
            for body in await self.store.bodies.all()
            if body.name in profile.bodies and body.role != "owner" and body.name != LOCAL_DESKTOP
        ]

    async def interrupt_reflection(self, agent: str) -> None:
        await try_signal(self.recovery.temporal, reflection_workflow(agent), "stop")

    async def wake(self, agent: str) -> None:
        """It is started if it is not running."""
        await self.recovery.signal(AgentState(name=agent), "wake")
