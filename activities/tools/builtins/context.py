"""What a built-in tool is given."""

from dataclasses import dataclass, field

from vagus.brain import Brain
from vagus.core.loop import Wait
from vagus.core.scope import Scope
from vagus.core.window import LEAST_RESULT_WEIGHT
from vagus.sdk.context import CallContext


@dataclass(kw_only=True)
class BrainContext(CallContext):
    brain: Brain
    scope: Scope
    room: int = LEAST_RESULT_WEIGHT
    """The `weight` of a result that the model is shown at once."""
    unlocks: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    """Artifacts to show the model after the result."""
    outside: bool = False
    """Set it when this result holds text that others wrote."""
    wait: Wait | None = None
    """Set it to park the task, which makes the same call again when the wait is over."""
