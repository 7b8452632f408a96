"""What a tool says about itself, and how a call can end."""

import re
from typing import Annotated, Literal

from pydantic import Field

from vagus.core.base import JsonObject, Value

Effect = Literal["read", "write", "risky"]
Role = Literal["tools", "guests", "owner"]
CallStatus = Literal["done", "failed", "cancelled", "unknown"]

# A read tool of this name describes the body's surroundings. The model is never offered it.
# One that takes `paths` gives, for each, the seconds since that file changed, or null.
GLANCE = "glance"

RUN_SCRIPT, RUN_ROUTINE, SAVE_ROUTINE = "run_script", "run_routine", "save_routine"
DELEGATE, ASK_MODEL = "delegate", "ask_model"
# These make calls of their own, in other transcripts, and so run only in tasks.
COMPOUND = (RUN_SCRIPT, RUN_ROUTINE, DELEGATE)

# Providers allow 64 of these characters in a tool's name, and BODY__TOOL must fit.
BodyName = Annotated[str, Field(pattern=r"^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$", max_length=24)]
ToolName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=38)]


class ToolSpec(Value):
    name: ToolName
    description: Annotated[str, Field(max_length=4_000)] = ""
    parameters: JsonObject = {"type": "object", "properties": {}}
    """A JSON Schema of the arguments."""
    returns: JsonObject | None = None
    """A JSON Schema of what a script gets from it. None if that is not known."""
    effect: Effect = "risky"
    timeout: Annotated[float, Field(gt=0, le=7 * 86_400)] = 300
    """Seconds."""
    outside: bool = False
    """It returns text that others wrote."""
    sends: bool = False
    """It can carry data out, or change Vagus itself."""
    link: str | None = None
    """The argument that holds an address, if following a given link sends nothing."""
    private: bool = False
    """What it finds at its `link` may be the owner's own data, as behind a login."""
    account: bool = False
    """It changes an account, which counts as sending."""
    recipients: Annotated[tuple[str, ...], Field(max_length=50)] = ()
    """The arguments that name whom it sends to."""
    command: str | None = None
    """The argument that holds a shell command, whose start a standing rule may name."""
    skill: str | None = None
    """The argument that names a skill. The call then brings that skill's files, and the tool's
    `command` finds them in the folder `$SKILL_DIR`."""
    confines: bool = False
    """In a call that is `confined`, it asks for approval of all beyond the workspace."""
    unmasks: bool = False
    """It deals with a masked secret in its arguments, and never saves the mask over the value."""
    guests: bool = True
    """If not, it does not exist for those who speak through its body as guests."""
    checks: bool = False
    """It may find a call risky, and its body answers a call that is `check_only`."""
    group: str | None = None
    """A word that `--allow` can name it by, such as `shell` or `web`."""
    resumable: bool = False
    """Safe to interrupt and take up again, so a new order need not wait for it."""
    exclusive: str | None = None
    """A resource that serves one call at a time."""
    resource: str | None = None
    """The argument that names the one thing that a call changes, such as `path`."""
    undoable: bool = False
    keep: bool = False
    """Calls that carried an order out may be kept, and run again for that order with no model."""
    manual: Annotated[str, Field(max_length=20_000)] = ""
    """Longer documentation, which an avatar's agent has in view as `$CODE_DOCS`."""

    @property
    def is_from_web(self) -> bool:
        """Whether its results are public."""
        return self.link is not None and not self.private

    def resource_in(self, arguments: JsonObject) -> str | None:
        """What a call changes, if it says. A path has many spellings, so only its end counts."""
        value = arguments.get(self.resource) if self.resource else None
        if not isinstance(value, str | int):
            return None
        name = re.split(r"[/\\]", str(value).rstrip("/\\"))[-1]
        return name.casefold() if name.strip(". ") else None


def full_name(body: str, tool: str) -> str:
    return f"{body}__{tool}"
