"""A server as it is stored, and what its body reports of it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from vagus.host import RecordedProcess
from vagus.sdk import BodyName, Effect, Value, digest

Transport = Literal["stdio", "http", "sse"]
Seconds = Annotated[float, Field(gt=0, le=86_400)]

EVERY_TOOL = "*"
START_SECONDS = 30
CALL_SECONDS = 300
# These stand for the server's own name of the two tools that read its resources.
LIST_RESOURCES, READ_RESOURCE = "(resources/list)", "(resources/read)"
RESOURCE_TOOLS = (LIST_RESOURCES, READ_RESOURCE)


class Question(Value):
    """One of VS Code's `inputs`."""

    description: str = ""
    default: str | None = None
    password: bool = False


class OAuthClient(Value):
    """How to sign in, where the server's own word is not enough."""

    client_id: str = ""
    client_secret: str = ""
    scopes: tuple[str, ...] = ()
    redirect_uri: str = ""


class Definition(Value):
    """What a client file says of a server. Its `${...}` stay as they were written."""

    title: str
    folder: Path
    """The project that the file belongs to."""
    transport: Transport
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    env_file: str = ""
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    oauth: OAuthClient = OAuthClient()
    inputs: dict[str, Question] = {}
    only: tuple[str, ...] = (EVERY_TOOL,)
    without: tuple[str, ...] = ()
    timeout: Seconds = CALL_SECONDS
    start_timeout: Seconds = START_SECONDS

    def offers(self, tool: str) -> bool:
        return not {tool, EVERY_TOOL}.isdisjoint(self.only) and tool not in self.without

    def is_same_program(self, other: "Definition") -> bool:
        # `node server.js` is another program in another folder.
        deciding = {"command", "args", "folder", "cwd"} if self.transport == "stdio" else {"url"}
        return self.model_dump(include=deciding) == other.model_dump(include=deciding)


class Trust(Value):
    effect: Effect = "risky"
    sends: bool = True


class Server(Value):
    name: BodyName
    definition: Definition
    trust: dict[str, Trust] = {}
    """What the owner has said of a tool, by the server's own name for it, or of every tool."""
    hinted: dict[str, Trust] | None = None
    """What its hints came to when the owner trusted them. Empty if refused, None if never asked."""
    issuer: str = ""
    """Where its `client_id` first signed in."""
    launch: str
    """A change of this starts the server afresh."""

    def set_by_owner(self, tool: str) -> Trust | None:
        return self.trust.get(tool) or self.trust.get(EVERY_TOOL)

    def trust_in(self, tool: str) -> Trust:
        trust = self.set_by_owner(tool) or (self.hinted or {}).get(tool) or Trust()
        if tool in RESOURCE_TOOLS and trust.effect == "write":
            # The owner has made every tool a write, but reading a resource changes nothing.
            return trust.but(effect="read")
        return trust

    def hinting(self, hints: dict[str, Trust]) -> "Server":
        """As it stands with today's hints: the owner never agreed to one that has changed."""
        agreed = {tool: was for tool, was in (self.hinted or {}).items() if hints.get(tool) == was}
        return self.but(hinted=agreed)

    @property
    def version(self) -> str:
        return digest(self.model_dump_json())


class Status(Value):
    host: RecordedProcess
    version: str
    """Of the server, as the host last read it."""
    state: Literal["starting", "running", "failed"] = "starting"
    problem: str = ""
    """Of one that is running: why it was last started again."""
    tools: dict[str, str] = {}
    """The server's own name for each."""
    hints: dict[str, Trust] = {}
    """What each would be by its hints, under the server's own name for it."""
    left_out: tuple[str, ...] = ()
    challenge: dict[str, str] | None = None
    """If it needs a sign-in: what its WWW-Authenticate header asked for."""
