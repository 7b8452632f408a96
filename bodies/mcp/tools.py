"""A server's tools as a body's."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import mcp_types as types

from bodies.mcp.arguments import converted
from bodies.mcp.names import tool_names
from bodies.mcp.schemas import choice_in
from bodies.mcp.server import Server, Trust
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import MAX_FRAME_BYTES, Check, one_line, schema_of, to_touch_credentials

DESCRIPTION_CHARACTERS = 4_000
# Beyond a call's own limit: for the server to come back, and for files to be stored.
SLACK_SECONDS = 60
MOST_NAMED = 5
MOST_RECIPIENTS = 50

# What servers call the arguments that say who gets a message or a payment. A `user` or an `email`
# may as well be the account that is changed.
_RECIPIENT = re.compile(
    r"(to|b?cc|recipient|participant|attendee|invitee|payee|channel|chat|room)s?"
    r"(_?(id|name|e?mail|address|number)(e?s)?)*",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"(ur[li]|link)s?", re.IGNORECASE)

Call = Callable[[str, str, dict[str, Any], bool], Awaitable[object]]


def offer_tools(
    body: Body, server: Server, tools: list[types.Tool], unusable: Mapping[str, str], call: Call
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Returns the server's own name for each that is offered, and why others are not."""
    wanted = {tool.name: tool for tool in tools if server.definition.offers(tool.name)}
    left_out = [
        f"{one_line(original, 60)} is left out. {why}"
        for original, why in unusable.items()
        if server.definition.offers(original)
    ]
    offered, room = {}, MAX_FRAME_BYTES // 2
    room_for_returns = MAX_FRAME_BYTES // 4
    for name, original in tool_names(wanted).items():
        tool, trust = wanted[original], server.trust_in(original)
        description = _description(tool)
        returns = schema_of(tool.output_schema or {})
        room_for_returns -= len(json.dumps(returns))
        try:
            if (size := len(json.dumps([description, tool.input_schema]))) > room:
                raise VagusError('The schemas are too large. Choose some with "tools" in the file.')
            body.tool(
                _caller(call, name, tool),
                name=name,
                description=description,
                parameters=tool.input_schema,
                returns=returns if returns and room_for_returns > 0 else Any,
                effect=trust.effect,
                sends=trust.sends,
                account=trust.effect == "write",
                recipients=_recipients(tool, trust),
                check=_check(tool),
                outside=True,
                group=server.name,
                timeout=server.definition.timeout + SLACK_SECONDS,
            )
        except VagusError as error:
            left_out.append(f"{one_line(original, 60)} is left out. {error}")
        else:
            offered[name], room = original, room - size
    if more := left_out[MOST_NAMED:]:
        left_out[MOST_NAMED:] = [f"{len(more)} more tools are left out."]
    return offered, tuple(left_out)


def _recipients(tool: types.Tool, trust: Trust) -> list[str]:
    """A page that the owner named for reading is not one that they named for posting to."""
    properties = tool.input_schema.get("properties")
    if not trust.sends or not isinstance(properties, dict):
        return []
    wanted = _ADDRESS if trust.effect == "read" else _RECIPIENT
    return [name for name in properties if wanted.fullmatch(name)][:MOST_RECIPIENTS]


def _description(tool: types.Tool) -> str:
    own, choice = (tool.description or tool.title or "").strip(), choice_in(tool.input_schema)
    choice = f"\n{choice[:1_000]}" if choice else ""
    return (own[: DESCRIPTION_CHARACTERS - len(choice)] + choice).strip()


def _check(tool: types.Tool) -> Check:
    def check(arguments: dict[str, Any]) -> NeedsApproval | None:
        # As the server will get them: a list that was written as text hides its paths.
        return to_touch_credentials(converted(arguments, tool.input_schema))

    return check


def _caller(call: Call, name: str, tool: types.Tool) -> Callable[..., Any]:
    async def run(arguments: dict[str, Any], context: CallContext) -> object:
        return await call(
            name, tool.name, converted(arguments, tool.input_schema), context.scripted
        )

    return run
