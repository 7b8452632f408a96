"""Whether a call may run, must be approved first, or is refused."""

from collections.abc import Collection
from typing import Literal

from vagus.core.base import Value
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec, full_name

EVERYTHING = "all"
# The group of the built-in tools that write what later work follows. No leave given ahead covers
# them, or outside text could use it to stay for good.
INSTRUCTIONS = "instructions"
# The group of those that run scripts and workers.
SCRIPTS = "scripts"


class Risk(Value):
    """A tool's own reason for finding a call's arguments risky."""

    reason: str
    like: str | None = None
    grants: tuple[str, ...] = ()
    secret: bool = False


class Attempt(Value):
    """The facts about one call."""

    body: str | None
    """None for a built-in tool."""
    spec: ToolSpec
    digest: str
    like: str
    """The kind of call that a standing rule must name to cover it, but for one with a risk."""
    command: str = ""
    starts: dict[str, str] = {}
    """Further such kinds, by the start of its command."""
    risk: Risk | None = None
    exposure: str | None = None
    """How outside text could have misused it, as a sentence. None if it could not have."""
    approved: bool = False
    approved_ahead: tuple[str | None, ...] = ()
    """The risk that was shown for each such call that was approved along with an earlier one."""

    @property
    def rule(self) -> str:
        """What the answer `always` would allow."""
        return self.like if self.exposure else (self.risk and self.risk.like) or self.like

    @property
    def start_rules(self) -> dict[str, str]:
        """They cover a risk that lies in the command, but not in what it turns out to change."""
        if not (risk := self.risk):
            return self.starts
        is_the_commands = not risk.secret and f"exactly {self.command}" in (risk.like or "")
        return self.starts if is_the_commands else {}


class Permit(Value):
    verdict: Literal["allow", "ask", "refuse"]
    reason: str = ""


def reaches(requester: Requester, body: str | None, spec: ToolSpec) -> bool:
    """Whether a tool exists at all for this requester."""
    if requester.kind == "owner":
        return True
    if body is None and spec.group == SCRIPTS:
        return requester.kind != "guest"
    if body is None:
        # The brain's own tools keep to what the requester may see; these are the owner's.
        return spec.group not in ("web", "events")
    is_for_guests = spec.guests and spec.effect != "risky"
    return body in requester.bodies and (requester.kind != "guest" or is_for_guests)


def permit(scope: Scope, call: Attempt, rules: Collection[str]) -> Permit:
    """`rules` holds the `like` of each standing rule for this tool."""
    spec, requester, risk = call.spec, scope.requester, call.risk
    if not reaches(requester, call.body, spec) or (risk and requester.kind == "guest"):
        return Permit(verdict="refuse", reason=f"{requester.name} may not make this call.")
    if call.approved:
        return Permit(verdict="allow")
    if spec.effect != "read" and call.digest in scope.unknown_outcomes:
        repeat = "The same call may already have happened."
        return Permit(verdict="ask", reason=f"{repeat} {risk.reason}" if risk else repeat)
    was_shown = call.approved_ahead and (risk is None or risk.reason in call.approved_ahead)
    if was_shown or _granted(scope, call) or _is_ruled(scope, call, rules):
        return Permit(verdict="allow")
    reasons = []
    if risk:
        reasons.append(risk.reason)
    elif spec.effect == "risky":
        does = "runs a command with all your rights" if spec.command else "may change anything"
        reasons.append(f"It {does}, and cannot be undone.")
    if scope.confined and not spec.confines:
        reasons.append("Nothing proves that the order is yours, and this is beyond the workspace.")
    elif call.exposure:
        reasons.append(call.exposure)
    return Permit(verdict="ask", reason=" ".join(reasons)) if reasons else Permit(verdict="allow")


def _granted(scope: Scope, call: Attempt) -> bool:
    if call.body is None and call.spec.group == INSTRUCTIONS:
        return False
    if call.risk and call.risk.secret:
        return EVERYTHING in scope.grants
    tool = full_name(call.body, call.spec.name) if call.body else call.spec.name
    return not {EVERYTHING, tool, call.spec.name, call.spec.group}.isdisjoint(scope.grants)


def _is_ruled(scope: Scope, call: Attempt, rules: Collection[str]) -> bool:
    if scope.requester.kind != "owner" or scope.confined:
        return False
    return any(like in rules for like in (call.rule, *call.start_rules.values()))
