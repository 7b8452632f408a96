"""A server's answers, mended before the SDK checks them: it refuses a whole list for one entry."""

import json
from contextlib import suppress
from typing import Any

from mcp.client import MCPMessage, SendNext
from mcp_types.methods import validate_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from bodies.mcp.schemas import as_parameters
from vagus import VagusError
from vagus.sdk import one_line

Json = dict[str, Any]

_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link")
_RESOURCE_LISTS = {
    "resources/list": ("resources", "uri"),
    "resources/templates/list": ("resourceTemplates", "uriTemplate"),
}


class Mender:
    """The SDK's middleware for one session."""

    def __init__(self) -> None:
        self.unusable: dict[str, str] = {}
        """Why each tool of the last list was dropped."""

    async def __call__(self, message: MCPMessage[Any], send: SendNext) -> Json:
        result = await send(message)
        if message.method == "tools/list" and isinstance(result.get("tools"), list):
            if not message.params.get("cursor"):
                self.unusable = {}
            version = message.context.protocol_version
            tools = [
                _with_what_passes(tool, given, result, version)
                for given in result["tools"]
                if (tool := self._tool(given))
            ]
            return result | {"tools": tools}
        if message.method in _RESOURCE_LISTS:
            key, address = _RESOURCE_LISTS[message.method]
            entries = result[key] if isinstance(result.get(key), list) else []
            texts = (
                _texts(e, address, "name", "title", "description", "mimeType") for e in entries
            )
            return result | {key: [{"name": ""} | each for each in texts if address in each]}
        if message.method == "tools/call":
            return _call_result(result, message.context.protocol_version)
        return result

    def _tool(self, given: Any) -> Json | None:
        tool: Json = _texts(given, "name", "title", "description")
        if not tool.get("name"):
            self.unusable["A tool"] = "It has no name."
            return None
        try:
            tool["inputSchema"] = as_parameters(given.get("inputSchema"))
        except VagusError as error:
            self.unusable[one_line(tool["name"], 200)] = str(error)
            return None
        return tool


def _call_result(result: Json, version: str) -> Json:
    if (data := result.get("structuredContent")) is not None:
        if not isinstance(data, dict) and version not in MODERN_PROTOCOL_VERSIONS:
            # These versions take only an object, and their SDKs wrap anything else like this.
            data = {"result": data}
        result = result | {"structuredContent": data, "content": result.get("content") or []}
    if isinstance(result.get("content"), list):
        result = result | {"content": [_known_block(block) for block in result["content"]]}
    return result


def _known_block(block: object) -> object:
    if _texts(block, "type").get("type") in _BLOCK_TYPES:
        return block
    return {"type": "text", "text": json.dumps(block, ensure_ascii=False)}


def _texts(given: object, *keys: str) -> dict[str, str]:
    fields = given if isinstance(given, dict) else {}
    return {key: fields[key] for key in keys if isinstance(fields.get(key), str)}


def _with_what_passes(tool: Json, given: Json, page: Json, version: str) -> Json:
    """A tool works without these, so each is kept only if the SDK takes it."""
    for key in given.keys() & {"outputSchema", "annotations"}:
        with suppress(ValueError):
            more = tool | {key: given[key]}
            validate_server_result("tools/list", version, page | {"tools": [more]})
            tool = more
    return tool
