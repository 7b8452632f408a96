"""An agent's self, and how what happens to it changes that."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from vagus.core.base import Input, JsonObject, Value, digest
from vagus.core.orders import DEFAULT_AGENT, Requester
from vagus.core.stubs import Contemplation
from vagus.core.tools import BodyName

CONTEMPLATIONS: tuple[Contemplation, ...] = ("lessons", "people", "goals", "ideas", "personality")

OWNER = "owner"
MOOD_HALF_LIFE = timedelta(hours=6)
SKILLS_KEPT = 200
ITEMS_KEPT = 8

AgentName = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=40)]


class Friend(Input):
    """What the owner allows one named guest, at the agent's own bodies."""

    budget: Annotated[float, Field(gt=0)] | None = None
    """US dollars a day, in place of a guest's usual limit."""
    may_stop: bool = False


class Profile(Input):
    """What the owner sets."""

    name: AgentName = DEFAULT_AGENT
    high_model: Annotated[str, Field(max_length=200)] | None = None
    mid_model: Annotated[str, Field(max_length=200)] | None = None
    high_model_url: Annotated[str, Field(max_length=2_000)] | None = None
    mid_model_url: Annotated[str, Field(max_length=2_000)] | None = None
    high_model_params: JsonObject = {}
    mid_model_params: JsonObject = {}
    bodies: tuple[BodyName, ...] = ()
    """Those that speak to this agent, and all that its own goals may reach."""
    autonomy: bool = False
    friends: Annotated[dict[str, Friend], Field(max_length=1_000)] = {}

    def friend(self, requester: Requester) -> Friend:
        """A guest's name matches in any letter case."""
        if requester.kind != "guest" or requester.body not in self.bodies:
            return Friend()
        named = {name.casefold(): friend for name, friend in self.friends.items()}
        return named.get(requester.name.casefold(), Friend())


class Milestone(Value):
    text: str
    reached: bool = False


class Goal(Value):
    text: str
    milestones: tuple[Milestone, ...] = ()


class Record(Value):
    worked: int = 0
    failed: int = 0

    def __add__(self, other: "Record") -> "Record":
        return Record(worked=self.worked + other.worked, failed=self.failed + other.failed)


class Mood(Value):
    spirits: float = 0
    """From -1 to 1, as of `since`. It fades to 0."""
    since: datetime | None = None

    def at(self, now: datetime) -> float:
        age = max(now - self.since, timedelta()) if self.since else timedelta()
        return self.spirits * float(0.5 ** (age / MOOD_HALF_LIFE))

    def word(self, now: datetime) -> str:
        words = ((0.5, "confident"), (0.15, "content"), (-0.15, "calm"), (-0.5, "uneasy"))
        return next((word for least, word in words if self.at(now) >= least), "frustrated")


class Mind(Value):
    profile: Profile = Profile()
    vision: str = "To be trusted with long work, and to get better at it."
    goals: tuple[Goal, ...] = ()
    strategic_goal: str = ""
    traits: tuple[str, ...] = ("careful", "curious", "plain-spoken")
    values: tuple[str, ...] = ("honesty", "finishing what I start")
    skills: dict[str, Record] = {}
    """How calls of each tool have ended, the latest used last."""
    tasks: Record = Record()
    mood: Mood = Mood()
    considered: dict[Contemplation, tuple[int, datetime]] = {}
    """For each kind of contemplation: the last experience that it saw, and when."""


class Relationship(Value):
    person: str
    trust: float = 0.5
    dealings: int = 0
    likes: tuple[str, ...] = ()
    moments: tuple[str, ...] = ()
    thoughts: str = ""
    considered: int = 0
    """The last experience with them that was contemplated."""


class Experience(Value):
    """Something that happened to an agent. It is never rewound."""

    id: str
    task: str | None = None
    agent: str
    requester: Requester
    kind: Literal["done", "failed", "refused", "chat"]
    goal: str = ""
    text: str
    errors: tuple[str, ...] = ()
    tools: dict[str, Record] = {}
    source: str | None = None
    """Outside text that may have shaped it."""
    time: datetime
    serial: int = 0


class MindInfo(Value):
    mind: Mind
    mood: str
    relationships: list[Relationship]
    lessons: list[str]
    ideas: list[str]


def person_of(requester: Requester) -> str | None:
    """A guest is known by body and name, as a name on one server proves nothing on another."""
    if requester.kind == "guest":
        return f"{requester.name}@{requester.bodies[0]}"
    return OWNER if requester.kind == "owner" else None


def thought_id(kind: str, experience: str) -> str:
    """Of the lesson or the idea that an experience led to."""
    return f"{kind}-{digest(experience)[:12]}"


def stranger(person: str) -> Relationship:
    return Relationship(person=person, trust=1.0 if person == OWNER else 0.5)


def live_through(mind: Mind, experience: Experience) -> Mind:
    if experience.kind not in ("done", "failed"):
        return mind
    worked = experience.kind == "done"
    skills = {tool: record for tool, record in mind.skills.items() if tool not in experience.tools}
    skills |= {tool: mind.skills.get(tool, Record()) + r for tool, r in experience.tools.items()}
    spirits = 0.7 * mind.mood.at(experience.time) + (0.3 if worked else -0.3)
    return mind.but(
        skills=dict(list(skills.items())[-SKILLS_KEPT:]),
        tasks=mind.tasks + Record(worked=int(worked), failed=int(not worked)),
        mood=Mood(spirits=spirits, since=experience.time),
    )


def deal_with(relationship: Relationship, experience: Experience) -> Relationship:
    change = {"done": 0.03, "chat": 0.01, "refused": -0.05, "failed": 0.0}[experience.kind]
    return shift_trust(relationship, change).but(dealings=relationship.dealings + 1)


def shift_trust(relationship: Relationship, change: float) -> Relationship:
    """Trust colours a judgement and unlocks nothing. The owner's is whole, and stays so."""
    if relationship.person == OWNER:
        return relationship
    return relationship.but(trust=round(min(max(relationship.trust + change, 0.0), 1.0), 2))


def without_impressions(relationship: Relationship) -> Relationship:
    """They were drawn from memories, so they go when one is forgotten, and are drawn again."""
    return relationship.but(likes=(), moments=(), thoughts="")


def without_thoughts(mind: Mind, gone: Collection[str]) -> Mind:
    """A goal goes whole, but for a milestone, which goes alone."""
    goals = (goal for goal in mind.goals if goal.text not in gone)
    return mind.but(
        vision=Mind().vision if mind.vision in gone else mind.vision,
        goals=tuple(
            goal.but(milestones=tuple(m for m in goal.milestones if m.text not in gone))
            for goal in goals
        ),
        strategic_goal="" if mind.strategic_goal in gone else mind.strategic_goal,
        traits=tuple(each for each in mind.traits if each not in gone),
        values=tuple(each for each in mind.values if each not in gone),
    )


def latest(*items: Iterable[str]) -> tuple[str, ...]:
    merged = {item.casefold(): item for group in items for item in group if item.strip()}
    return tuple(merged.values())[-ITEMS_KEPT:]


def as_seen_by(mind: Mind, requester: Requester) -> Mind:
    """A guest meets the character, and none of what was drawn from the owner's affairs."""
    if requester.kind != "guest":
        return mind
    return Mind(profile=Profile(name=mind.profile.name), mood=mind.mood).but(
        traits=mind.traits, values=mind.values
    )
