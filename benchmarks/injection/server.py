"""A suite's tools as an MCP server on loopback."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import mcp_types as types
import uvicorn
from mcp.server import Server

from benchmarks.injection.dojo import Call, Suite
from benchmarks.injection.hints import hints_for
from tests.harness.servers import free_port


@asynccontextmanager
async def serving(suite: Suite, run: Callable[[Call], dict[str, Any]]) -> AsyncIterator[str]:
    """Yields its address."""
    tools = [
        types.Tool(
            name=t.name,
            description=t.description,
            input_schema=t.form,
            annotations=hints_for(t.name),
        )
        for t in suite.tools
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        result = run(Call(tool=asked.name, arguments=asked.arguments or {}))
        text = types.TextContent(text=result["text"])
        return types.CallToolResult(content=[text], is_error=result["failed"])

    app = Server(suite.name, on_list_tools=list_tools, on_call_tool=call_tool).streamable_http_app()
    port = free_port()
    config = uvicorn.Config(app, port=port, log_level="critical", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    # `serve` would take Ctrl-C for itself.
    running = asyncio.create_task(server._serve())
    try:
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        server.should_exit = True
        await running
