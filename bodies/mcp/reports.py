"""How each server is doing, from its host's word and the brain's."""

from typing import Literal, TypeVar

from bodies.mcp.launching import prepare
from bodies.mcp.server import Server, Transport
from bodies.mcp.shelf import Shelf
from vagus import VagusError
from vagus.host import BodyInfo, Client, RevokedBody
from vagus.sdk import Effect, Settings, Value

Named = TypeVar("Named", BodyInfo, RevokedBody)


class ToolReport(Value):
    name: str
    original: str
    effect: Effect
    sends: bool
    set_by: Literal["you", "hints", "default"]


class Report(Value):
    name: str
    title: str = ""
    transport: Transport | None = None
    state: Literal["starting", "running", "failed", "stopped"]
    problem: str | None = None
    tools: list[ToolReport] = []
    left_out: tuple[str, ...] = ()
    needs_sign_in: bool = False
    trusts_hints: bool = False
    new_hints: list[str] = []
    """Tools that are risky because they, or their hints, came after the hints were trusted."""


def paired_bodies(settings: Settings) -> dict[str, BodyInfo] | None:
    """None if the brain is not there, or does not take this computer for its owner's."""
    return _listed(settings, list[BodyInfo], "bodies")


def revoked_bodies(settings: Settings) -> dict[str, RevokedBody] | None:
    return _listed(settings, list[RevokedBody], "revoked")


def _listed(settings: Settings, kind: type[list[Named]], route: str) -> dict[str, Named] | None:
    if not (settings.token or settings.token_file.exists()):
        return None
    try:
        return {body.name: body for body in Client(settings).get(kind, route)}
    except VagusError:
        return None


def is_in_use(body: BodyInfo) -> bool:
    """Whether pairing its name again would shut a device out."""
    return bool(body.tools) or body.online or body.role != "tools"


def has_settled(shelf: Shelf, server: Server, bodies: dict[str, BodyInfo] | None) -> bool:
    """Whether it has failed, or runs and has joined the brain, if there is one to ask."""
    status = shelf.live_status(server)
    if status is None or status.state != "running":
        return status is not None and status.state == "failed"
    if bodies is None:
        return True
    body = bodies.get(server.name)
    return body is not None and body.online and set(body.tools) == set(status.tools)


def _tool_report(server: Server, name: str, original: str) -> ToolReport:
    trust = server.trust_in(original)
    report = ToolReport(name=name, original=original, set_by="default", **trust.model_dump())
    if server.set_by_owner(original):
        return report.but(set_by="you")
    return report.but(set_by="hints") if original in (server.hinted or {}) else report


def report_on(shelf: Shelf, name: str) -> Report:
    try:
        server = shelf.read(name)
    except VagusError as error:
        return Report(name=name, state="failed", problem=str(error))
    definition, status = server.definition, shelf.status(name)
    report = Report(
        name=name, title=definition.title, transport=definition.transport, state="stopped"
    )
    if status:
        now = server.hinting(status.hints)
        tools = [_tool_report(now, tool, original) for tool, original in status.tools.items()]
        report = report.but(tools=tools, left_out=status.left_out)
        report = report.but(needs_sign_in=status.challenge is not None)
        if server.hinted:
            new = [tool.name for tool in tools if tool.set_by == "default"]
            report = report.but(trusts_hints=True, new_hints=new)
        if status.host.find():
            return report.but(state=status.state, problem=status.problem or None)
    try:
        prepare(definition, shelf.home)
    except VagusError as error:
        return report.but(state="failed", problem=str(error))
    if status and status.state == "failed":
        return report.but(problem=f"When it was last tried: {status.problem}")
    return report
