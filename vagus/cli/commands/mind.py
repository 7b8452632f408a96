"""`vagus mind` and `vagus agents`."""

import click

from vagus.cli.job import brain
from vagus.core.base import parse
from vagus.core.orders import DEFAULT_AGENT
from vagus.core.stubs import Contemplated
from vagus.errors import VagusError
from vagus.mind.types import Friend, MindInfo, Profile
from vagus.terminal import json_option, note, safe_line, show, show_json, show_table

agent_option = click.option("--agent", default=DEFAULT_AGENT, metavar="NAME", help="Which agent.")


@click.command()
@agent_option
@click.option("--reflect", is_flag=True, help="First contemplate what is new, now.")
@json_option
def mind(agent: str, reflect: bool, as_json: bool) -> None:
    """Show an agent's goals, character, people and lessons."""
    with brain() as client:
        if reflect:
            note("Contemplating.")
            done = client.post(Contemplated, "agents", agent, "reflect", body=None, timeout=None)
            for line in done.written or ["Nothing new was written."]:
                note(f"  {safe_line(line, 600)}")
            if done.blocked:
                raise VagusError(f"The contemplation stopped. {done.blocked}")
        info = client.get(MindInfo, "agents", agent, "mind")
    show_json(info) if as_json else _show(info)


def _show(info: MindInfo) -> None:
    self = info.mind
    records = [("tasks", self.tasks), *reversed(self.skills.items())]
    sections = {
        self.profile.name: [
            f"Mood: {info.mood}",
            f"Traits: {', '.join(self.traits)}",
            f"Values: {', '.join(self.values)}",
            f"Vision: {self.vision}",
            f"Working towards: {self.strategic_goal or 'nothing yet'}",
        ],
        "Goals": [
            line
            for goal in self.goals
            for line in (
                goal.text,
                *(f"{'✓' if m.reached else '○'} {m.text}" for m in goal.milestones),
            )
        ],
        "Skills, by real outcomes": [
            f"{name}: {record.worked} of {record.worked + record.failed} worked"
            for name, record in records[:15]
            if record.worked or record.failed
        ],
        "People": [
            line
            for known in info.relationships
            for line in (
                f"{known.person}: trust {known.trust:.0%}, {known.dealings} dealings",
                *filter(None, [known.thoughts]),
                *([f"Likes {', '.join(known.likes)}"] if known.likes else []),
                *(f"Moment: {moment}" for moment in known.moments[-3:]),
            )
        ],
        "Lessons": info.lessons,
        "Ideas": info.ideas,
    }
    for title, lines in sections.items():
        if lines:
            show(title, "cyan")
            show("".join(f"  {safe_line(line, 800)}\n" for line in lines))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def agents(context: click.Context, as_json: bool) -> None:
    """List the agents, or make and change one."""
    if context.invoked_subcommand:
        return
    with brain() as client:
        profiles = client.get(list[Profile], "agents")
    if as_json:
        show_json(profiles)
        return
    rows = (
        [
            p.name,
            p.high_model or "usual",
            p.mid_model or "usual",
            ", ".join(p.bodies),
            "on" if p.autonomy else "off",
        ]
        for p in profiles
    )
    show_table(["Name", "High model", "Mid model", "Bodies", "Autonomy"], rows)


@agents.command("set")
@click.argument("name")
@click.option("--model", help='A litellm name for both layers; "" for the usual ones.')
@click.option("--model-url", help="With a model, its base URL.")
@click.option("--high-model", help="For planning and deciding only.")
@click.option(
    "--bodies", metavar="A,B", help="The bodies that speak to it, and that it may act on."
)
@click.option("--autonomy/--no-autonomy", default=None, help="Let it set itself goals when idle.")
def set_agent(
    name: str,
    model: str | None,
    model_url: str | None,
    high_model: str | None,
    bodies: str | None,
    autonomy: bool | None,
) -> None:
    """Make an agent, or change what is given of one."""
    if model_url and not (model or high_model):
        raise VagusError("--model-url needs its model. Give --model too.")
    given = {
        "mid_model": model,
        "high_model": model if high_model is None else high_model,
        "bodies": None if bodies is None else bodies.replace(",", " ").split(),
        "autonomy": autonomy,
    }
    changes: dict[str, object] = {
        field: value for field, value in given.items() if value is not None
    }
    # An address and parameters belong to the model that they were given for.
    for layer in ("high", "mid"):
        if f"{layer}_model" in changes:
            changes |= {f"{layer}_model_url": model_url, f"{layer}_model_params": {}}
    parse(Profile, {"name": name} | changes, "The agent")
    with brain() as client:
        known = [p for p in client.get(list[Profile], "agents") if p.name == name]
        before = known[0].model_dump() if known else {"name": name}
        client.send("agents", body=before | changes)
    show(
        f"{'Changed' if known else 'Made'} the agent {name}. Talk to it: vagus chat --agent {name}"
    )


@agents.command()
@click.argument("name")
@click.argument("player")
@click.option("--budget", type=float, metavar="USD", help="What they may spend in a day.")
@click.option("--may-stop", is_flag=True, help="Let them stop the agent's other work.")
def friend(name: str, player: str, budget: float | None, may_stop: bool) -> None:
    """Allow a named guest more. With no option, they are a guest like any other again."""
    allowed = parse(Friend, {"budget": budget, "may_stop": may_stop}, "What is allowed")
    with brain() as client:
        profile = client.get(MindInfo, "agents", name, "mind").mind.profile
        friends = {n: f for n, f in profile.friends.items() if n.casefold() != player.casefold()}
        friends |= {player: allowed} if allowed != Friend() else {}
        changed = parse(Profile, dict(profile) | {"friends": friends}, "The agent")
        client.send("agents", body=changed.model_dump())
    spends = f"${budget:g} a day" if budget else "as much as any guest"
    stops = "may stop" if may_stop else "may not stop"
    show(safe_line(f"{player} may spend {spends}, and {stops} {name}'s other work."))
