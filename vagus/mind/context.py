"""All that a prompt can draw on. Prompt variables are pure functions of it."""

from datetime import datetime

from vagus.core.avatars import ReflexEvent, Sight
from vagus.core.base import Value
from vagus.core.orders import DEFAULT_AGENT, LiteralCall, Requester
from vagus.memory.types import Memory
from vagus.mind.types import Experience, Mind, Relationship


class Device(Value):
    name: str
    display_name: str
    online: bool
    used_last: bool
    """The owner's latest order was given here."""


class ToolSummary(Value):
    name: str
    description: str


class StackedTask(Value):
    goal: str
    status: str
    id: str = ""
    doing: str = ""


class PromptContext(Value):
    now: datetime
    agent: str = DEFAULT_AGENT
    requester: Requester = Requester()
    goal: str = ""
    folder: str | None = None
    conventions: str = ""
    """Of the folder, as the task's transcript shows them."""
    standing_instructions: tuple[str, ...] = ()
    devices: tuple[Device, ...] = ()
    tools: tuple[ToolSummary, ...] = ()
    steps: tuple[str, ...] = ()
    step: int = 0
    """Counted from 0."""
    attempt: int = 1
    errors: tuple[str, ...] = ()
    surroundings: str = ""
    stack: tuple[StackedTask, ...] = ()
    """Top first."""
    work: str = ""
    detail: str = ""
    mind: Mind = Mind()
    relationship: Relationship | None = None
    memories: tuple[Memory, ...] = ()
    """Those that bear on the order or the message."""
    past_work: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    """The instructions of the skills in play."""
    skill_list: str = ""
    """The names and descriptions of the skills that could be loaded."""
    experiences: tuple[Experience, ...] = ()
    avatar: str | None = None
    """The body that the agent plays in this work, if any. What follows is about that body."""
    code_docs: str = ""
    sight: Sight = Sight()
    lately: tuple[Experience, ...] = ()
    reflexes: tuple[ReflexEvent, ...] = ()
    players: tuple[Relationship, ...] = ()
    kept: tuple[LiteralCall, ...] = ()
    """Calls that worked for steps like this one."""
