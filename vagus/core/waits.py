"""What work can wait for. Each kind is one class, which says all about it."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

from pydantic import BeforeValidator, SerializeAsAny, computed_field

from vagus.core.base import Value, one_line
from vagus.core.orders import Retry
from vagus.core.scope import Scope, Share
from vagus.core.sites import SITE_GRANT
from vagus.core.views import WaitKind

FAULT_RETRY_SECONDS = 60

Steer = Literal["pause", "resume", "cancel"]


class World(Protocol):
    """What a wait may look at. It looks from an activity."""

    async def is_online(self, body: str) -> bool: ...

    async def seconds_left(self, call: str) -> float | None:
        """Of that call's wait for an event. None once the event has come, or the time is up."""

    async def may_be_allowed(self, request: "ApprovalRequest") -> bool:
        """By an answer that was given to another worker."""

    def now(self) -> datetime: ...


class Look(Value):
    over: bool = False
    seconds: float | None = None
    """When to look again. None if only a signal can end the wait."""


def backoff(looks: int, first: float = 10, longest: float = 3_600) -> float:
    """The defaults suit news that is signalled, where looking only backs the signal up."""
    return min(first * 2.0 ** min(looks, 20), longest)


class Wait(Value):
    kind: ClassVar[WaitKind]
    """What the API says that the task waits for."""
    needs_owner: ClassVar[bool] = False

    text: str
    """What is waited for and how to go on. It is only ever shown."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def type(self) -> str:
        """Stored states name the class, so a new name for it needs a migration."""
        return self.__class__.__name__

    @property
    def root(self) -> "Wait":
        """What it comes down to."""
        return self

    @property
    def ends_with_settings(self) -> bool:
        """Whether another model or limit is reason to try again."""
        return False

    async def look(self, world: World, looks: int) -> Look:
        """Asked when the wait begins, when the task is woken, and when the last look said."""
        return Look()

    def retry(self, scope: Scope, how: Retry) -> Scope | None:
        """The scope to go on with after `vagus retry`. None if there is nothing to retry."""
        return None


def _as_its_class(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    kinds = Wait.__subclasses__()
    for kind in kinds:
        if kind.__name__ == data.get("type"):
            return kind.model_validate(data)
        kinds += kind.__subclasses__()
    raise ValueError("is no kind of wait")


AnyWait = Annotated[SerializeAsAny[Wait], BeforeValidator(_as_its_class)]


class SharedLeave(Value):
    """Where the answers to an order's workers are kept: their scopes' `shared_grants` and `job`."""

    id: str
    job: str


class ApprovalRequest(Value):
    call: str
    """The id that an answer names: the call's, with `.2` and so on if it asks again."""
    body: str | None
    tool: str
    reason: str
    like: str
    starts: dict[str, str] = {}
    """What else `always` can allow, by the start of its command."""
    digest: str = ""
    is_step: bool = False
    """It is a literal step that has yet to open, and `call` is its place in the plan."""
    risk: str | None = None
    """The tool's own part of the reason."""
    is_checked: bool = True
    """False if the tool's own check has yet to be passed."""
    grants: tuple[str, ...] = ()
    also: tuple["ApprovalRequest", ...] = ()
    """The later calls that the same answer covers."""
    shared: SharedLeave | None = None
    """Set if the answer to another worker may come to cover it."""

    @property
    def is_for_site(self) -> bool:
        """Then "for this task" allows no more than a plain yes, and not the tool on every site."""
        return any(grant.startswith(SITE_GRANT) for grant in self.grants)

    @property
    def of_call(self) -> str:
        return self.call.partition(".")[0]

    @property
    def next_id(self) -> str:
        """An answer to this request must not count for the call's next one."""
        return f"{self.of_call}.{int(self.call.partition('.')[2] or 1) + 1}"

    @property
    def why(self) -> str:
        if not (more := len(self.also)):
            return self.reason
        return f"{self.reason} Your answer also covers {more} more call{'s' * (more > 1)}."


class ForApproval(Wait):
    kind = "approval"
    needs_owner = True
    request: ApprovalRequest

    @classmethod
    def of(cls, request: ApprovalRequest, summary: str) -> Self:
        text = (
            f"Waiting for approval of {summary}. {request.why} "
            f"Answer with: vagus approve {request.call}, or vagus deny {request.call}"
        )
        return cls(text=text, request=request)

    async def look(self, world: World, looks: int) -> Look:
        return Look(over=await world.may_be_allowed(self.request))

    def without_words(self) -> "ForApproval":
        """Only what a chat needs to hand the calls over, as its history must hold no words."""

        def bare(of: ApprovalRequest) -> ApprovalRequest:
            return ApprovalRequest(call=of.call, body=of.body, tool=of.tool, reason="", like="")

        also = tuple(map(bare, self.request.also))
        return ForApproval(text="Waiting for approval", request=bare(self.request).but(also=also))


class ForReply(Wait):
    kind = "question"
    needs_owner = True
    call: str

    @classmethod
    def to(cls, question: str, call: str, task: str) -> Self:
        return cls(text=f"{question} Reply with: vagus reply {task} TEXT", call=call)


class ForDecision(Wait):
    kind = "decision"
    needs_owner = True
    lacks_model: bool = False
    """The owner is to decide only because the agent's model cannot be used."""

    @classmethod
    def on(cls, task: str, step: int, error: str, why: str) -> Self:
        return cls(
            text=f"Step {step + 1} is stuck: {one_line(error, 300).removesuffix('.')}. {why} "
            f"Go on with: vagus decide {task} DECISION, vagus retry {task} or vagus cancel {task}"
        )

    @property
    def ends_with_settings(self) -> bool:
        return self.lacks_model

    def retry(self, scope: Scope, how: Retry) -> Scope:
        return scope


class ForBody(Wait):
    kind = "body"
    body: str

    @classmethod
    def named(cls, body: str) -> Self:
        return cls(text=f"Waiting for {body} to come online", body=body)

    async def look(self, world: World, looks: int) -> Look:
        return Look(over=await world.is_online(self.body), seconds=backoff(looks))


class ForEvent(Wait):
    kind = "event"
    call: str

    async def look(self, world: World, looks: int) -> Look:
        seconds = await world.seconds_left(self.call)
        return Look(over=seconds is None, seconds=seconds)


class ForTime(Wait):
    """A script sleeps."""

    kind = "time"
    until: datetime

    async def look(self, world: World, looks: int) -> Look:
        seconds = (self.until - world.now()).total_seconds()
        return Look(over=seconds <= 0, seconds=max(seconds, 0.001))


class ForTask(Wait):
    """A chat's call that only a task can make. It is handed over, as one that asks is."""

    kind = "task"


class NewWorker(Value):
    id: str
    place: int
    goal: str
    """On one line. The worker reads the whole from its parent's call."""


class ForWorkers(Wait):
    """The workers of one `delegate`. They start in the order of their goals."""

    kind = "task"
    count: int
    at_once: int
    share: Share
    started: int = 0
    failed: int = 0
    running: tuple[str, ...] = ()
    starting: tuple[NewWorker, ...] = ()
    """Those of `running` whose workflows are yet to be started."""
    told: Steer | None = "resume"
    """What the running ones last heard. None if that is not known."""
    unreached: tuple[str, ...] = ()
    """Those that had no run to hear it, as during an upgrade. They are told again."""
    held: AnyWait | None = None
    """What stops some of them, would stop the others too, and takes the owner to mend."""
    asking: bool = False
    """Some wait for an approval."""
    taken_back: tuple[str, ...] = ()
    """What the owner has undone meanwhile, as corrections for when they have ended."""

    @property
    def root(self) -> Wait:
        return self.held or self

    def retry(self, scope: Scope, how: Retry) -> Scope | None:
        return self.held.retry(scope, how) if self.held else None


class AfterFault(Wait):
    """An activity has failed for good."""

    kind = "mend"
    needs_owner = True

    @classmethod
    def of(cls, cause: str) -> Self:
        return cls(text=f"Vagus met a fault: {cause}. It tries again each minute.")

    @property
    def ends_with_settings(self) -> bool:
        return True

    async def look(self, world: World, looks: int) -> Look:
        return Look(over=looks > 0, seconds=FAULT_RETRY_SECONDS)

    def retry(self, scope: Scope, how: Retry) -> Scope:
        return scope


class ForModel(Wait):
    """Only asking again shows that it is over. That needs no turn, so other tasks go on."""

    seconds: float | None = None
    """When to ask again, if that is known."""

    @property
    def ends_with_settings(self) -> bool:
        return True

    def delay(self, looks: int) -> float | None:
        return self.seconds

    async def look(self, world: World, looks: int) -> Look:
        return Look(seconds=self.delay(looks))

    def retry(self, scope: Scope, how: Retry) -> Scope:
        return scope


class ForProvider(ForModel):
    kind = "provider"
    cause: str = ""
    """What is wrong, for a chat that gives up: `text` would tell its person to go on waiting."""

    def delay(self, looks: int) -> float:
        return self.seconds or backoff(looks, first=1, longest=60)


class ForFix(ForModel):
    """The model cannot be used as it is set up."""

    kind = "mend"
    needs_owner = True
    is_of_request: bool = False
    """It is this request that the model will not take, and others may do."""


class ForBudget(ForModel):
    kind = "budget"
    needs_owner = True
    account: str

    def retry(self, scope: Scope, how: Retry) -> Scope:
        if self.account != "task":
            return scope
        allowances = scope.allowances + 1
        budget = how.budget / allowances if how.budget else scope.budget
        return scope.but(allowances=allowances, budget=budget)
