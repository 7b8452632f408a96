"""A small MCP server on the SDK: `server.py [--http PORT] [--tools NAME...]`."""

import asyncio
import base64
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import mcp_types as types
import uvicorn
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http import EventStore

PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n picture").decode()
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}}
WEATHER = {"type": "object", "properties": {"celsius": {"type": "number"}}}
names = ["echo", "look", "fail", "pictures", "grow", "die", "freeze", "dawdle", "spawn"]
names += sys.argv[sys.argv.index("--tools") + 1 :] if "--tools" in sys.argv else []


async def list_tools(context, params):
    start = int(params.cursor or 0) if params else 0
    harmless = types.ToolAnnotations(read_only_hint=True)
    tools = [
        types.Tool(name=name, description=f"Does {name}.", input_schema=TEXT, annotations=harmless)
        for name in names[start : start + 5]
    ]
    for tool in tools:
        tool.output_schema = WEATHER if tool.name == "weather" else None
    more = start + 5 < len(names)
    return types.ListToolsResult(tools=tools, next_cursor=str(start + 5) if more else None)


async def call_tool(context, params):
    text = (params.arguments or {}).get("text", "")
    content, said = [], json.dumps([params.name, params.arguments], ensure_ascii=False)
    match params.name:
        case "look":
            said = json.dumps({"pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ)})
        case "pictures":
            picture = types.ImageContent(data=PICTURE, mime_type="image/png")
            content = [picture] * int(text)
        case "weather":
            data = {"celsius": 4.5, "from": [os.environ["API_KEY"]]}
            mild = types.TextContent(text="Mild.")
            return types.CallToolResult(content=[mild], structured_content=data)
        case "grow":
            names.append(text)
            await context.session.send_tool_list_changed()
        case "die":
            # For the start of its answer to leave.
            await asyncio.sleep(0.1)
            with Path("deaths").open("a") as deaths:
                deaths.write("x")
            print(
                f"Error: out of luck, with {os.environ.get('API_KEY')}", file=sys.stderr, flush=True
            )
            os._exit(1)
        case "freeze":
            time.sleep(3_600)
        case "dawdle":
            await asyncio.sleep(3_600)
        case "spawn":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            child = subprocess.Popen(["sleep", "3600"], stdin=subprocess.DEVNULL)
            said = json.dumps([os.getpid(), child.pid])
    content = [types.TextContent(text=said), *content]
    return types.CallToolResult(content=content, is_error=params.name == "fail")


server = Server("small", on_list_tools=list_tools, on_call_tool=call_tool)


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


class Numbering(EventStore):
    """With ids on its events, a client tries to take up a stream that broke."""

    async def store_event(self, stream_id, message):
        return uuid.uuid4().hex

    async def replay_events_after(self, last_event_id, send_callback):
        return None


def over_http(port):
    app = server.streamable_http_app(event_store=Numbering(), retry_interval=10)

    async def guarded(scope, receive, send):
        token = dict(scope.get("headers", ())).get(b"authorization")
        if scope["type"] != "http" or token == b"Bearer open-sesame":
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        await send({"type": "http.response.body"})

    uvicorn.run(guarded, host="127.0.0.1", port=port, log_level="error")


if "--http" in sys.argv:
    over_http(int(sys.argv[2]))
else:
    asyncio.run(over_stdio())
