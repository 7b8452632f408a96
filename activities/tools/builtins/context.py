"""What a built-in tool is given."""

from dataclasses import dataclass, field

from activities.model.asking import Models
from activities.tools.toolbox import Toolboxes
from skills.library import Library
from vagus.artifacts.service import Artifacts
from vagus.chat.service import ChatService
from vagus.configuration.live import LiveSettings
from vagus.core.scope import Scope
from vagus.core.transcript import ScriptBegun
from vagus.core.waits import Wait
from vagus.core.window import LEAST_RESULT_WEIGHT
from vagus.forgetting.service import Forgetting
from vagus.memory.service import LongTermMemory
from vagus.mind.agents import Agents
from vagus.sdk.context import CallContext
from vagus.store.store import Store
from vagus.tasks.service import TaskService
from vagus.triggers.events import EventService
from vagus.triggers.service import TriggerService
from vagus.undo.service import Undos


@dataclass(frozen=True)
class ToolServices:
    """All that built-in tools may use. The router and the Temporal client are left out."""

    store: Store
    live: LiveSettings
    artifacts: Artifacts
    memory: LongTermMemory
    agents: Agents
    tasks: TaskService
    triggers: TriggerService
    events: EventService
    undos: Undos
    chats: ChatService
    forgetting: Forgetting
    library: Library
    toolboxes: Toolboxes
    models: Models


@dataclass(kw_only=True)
class BrainContext(CallContext):
    services: ToolServices
    scope: Scope
    room: int = LEAST_RESULT_WEIGHT
    picture_room: int = 1
    unlocks: list[str] = field(default_factory=list)
    pictures: list[tuple[str, str]] = field(default_factory=list)
    """Artifacts to show the model after the result: each one's id and label."""
    outside: bool = False
    """Set it when this result holds text that others wrote."""
    from_web: bool = False
    """That text is public."""
    private: bool = False
    """Set it when this result holds the owner's data that is no outside text."""
    deed: str = ""
    """What the call did, for its receipt: words that follow "Did". By default the call is shown."""
    wait: Wait | None = None
    """Set it to park the task, which makes the same call again when the wait is over."""
    script: ScriptBegun | None = None
    """Set it to run a script, whose output is then the call's result."""
    dictated: bool = False
    """A person wrote the call."""
    approved_as: str | None = None
    """The `like` of the question about this call, if the owner has said yes to one."""
    workers: tuple[Scope, ...] = ()
    """Set it to those of the workers whose results these are: what weighs on them is passed on."""
