"""Whether a call may run, must be approved first, or is refused."""

from collections.abc import Collection
from typing import Literal

from vagus.core.base import Value
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec, full_name

EVERYTHING = "all"


class Attempt(Value):
    """The facts about one call."""

    body: str | None
    """None for a built-in tool."""
    spec: ToolSpec
    digest: str
    like: str
    """The kind of call that a standing rule must name to cover it."""
    risk: str | None = None
    """The body's own reason for finding these arguments risky."""
    secret: bool = False
    grants: tuple[str, ...] = ()
    follows_link: bool = False
    approved: bool = False


class Permit(Value):
    verdict: Literal["allow", "ask", "refuse"]
    reason: str = ""


def reaches(requester: Requester, body: str | None, spec: ToolSpec) -> bool:
    """Whether a tool exists at all for this requester."""
    if requester.kind == "owner":
        return True
    if body is None:
        # The brain's own tools keep to what the requester may see; these are the owner's.
        return spec.group not in ("web", "events")
    return body in requester.bodies and (requester.kind != "guest" or spec.effect != "risky")


def permit(scope: Scope, call: Attempt, rules: Collection[str]) -> Permit:
    """`rules` holds the `like` of each standing rule for this tool."""
    spec, requester = call.spec, scope.requester
    if not reaches(requester, call.body, spec) or (call.risk and requester.kind == "guest"):
        return Permit(verdict="refuse", reason=f"{requester.name} may not make this call.")
    if call.approved:
        return Permit(verdict="allow")
    if spec.effect != "read" and call.digest in scope.unknown_outcomes:
        return Permit(verdict="ask", reason="The same call may already have happened.")
    if _granted(scope, call) or (requester.kind == "owner" and call.like in rules):
        return Permit(verdict="allow")
    reasons = []
    if call.risk or spec.effect == "risky":
        reasons.append(call.risk or "The tool is risky.")
    if scope.confined and not spec.confines:
        reasons.append("The order came without your proof, and this reaches beyond the workspace.")
    if (spec.sends or spec.account) and scope.tainted_by and not call.follows_link:
        reasons.append(f"It can send data out, and follows outside text from {scope.tainted_by}.")
    return Permit(verdict="ask", reason=" ".join(reasons)) if reasons else Permit(verdict="allow")


def _granted(scope: Scope, call: Attempt) -> bool:
    tool = full_name(call.body, call.spec.name) if call.body else call.spec.name
    if call.secret:
        return EVERYTHING in scope.grants
    return not {EVERYTHING, tool, call.spec.name, call.spec.group}.isdisjoint(scope.grants)
