"""What a scenario does to a brain: all of it through the REST API and the body SDK."""

import asyncio
import io
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
from PIL import Image

from tests.harness.scripted_model import Answer, Call, Request, call
from tests.stand_ins import StandIn
from vagus import Body
from vagus.core.views import ENDED

PATIENCE_SECONDS = 300


class ScenarioError(Exception):
    """A request was refused, or the scenario did not go as it was written."""


def expect(holds: object, what: str) -> None:
    if not holds:
        raise ScenarioError(f"Expected {what}")


def picture(shade: int) -> bytes:
    Image.new("RGB", (640, 480), (shade % 256, 120, 90)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def if_offered(request: Request, wanted: Call) -> Answer:
    """As a model must, it searches for a tool that it has not been offered."""
    if wanted.tool in request.tools:
        return wanted
    if "find_tools" in request.tools:
        return call("find_tools", query=wanted.tool.replace("_", " "))
    return f"I have no tool named {wanted.tool}."


def aside(request: Request) -> Answer:
    """The answer to a request that is of no transcript: a plan, a last check or a summary."""
    if "plan" in request.tools:
        return call("plan", steps=["Do as the order says"])
    if "verdict" in request.tools:
        return call("verdict", reason="The calls show it.", achieved=True)
    return "So far, all that was asked has been done, and nothing has gone wrong."


class Owner:
    def __init__(self, http: httpx.AsyncClient, folder: Path, providers: Sequence[StandIn]) -> None:
        self._http, self._folder, self._providers = http, folder, providers

    async def get(self, path: str) -> Any:
        return (await self._http.get(f"/api/{path}")).raise_for_status().json()

    async def post(self, path: str, /, **body: object) -> Any:
        response = await self._http.post(f"/api/{path}", json=body or None)
        expect(response.is_success, f"{path} to succeed: {response.text}")
        return response.json() if response.content else None

    async def upload(self, name: str, content: bytes) -> str:
        response = await self._http.post("/api/artifacts", params={"name": name}, content=content)
        return str(response.raise_for_status().json()["artifact_id"])

    async def until(self, probe: Callable[[], Awaitable[Any]], what: str) -> Any:
        """The probe's first true value. Any refusal ends the wait."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            value = None
            # The brain may be dead just now.
            with suppress(httpx.TransportError):
                value = await probe()
            for provider in self._providers:
                expect(
                    not provider.refusals, f"no refusal by {provider.model}: {provider.refusals}"
                )
            if value:
                return value
            expect(time.monotonic() < deadline, f"{what} within {PATIENCE_SECONDS} s")
            await asyncio.sleep(0.1)

    async def say(self, conversation: str, text: str, artifacts: Sequence[str] = ()) -> str:
        """Gives the model's reply, after allowing whatever asks."""
        path = f"conversations/{conversation}/messages"
        sent = (await self.post(path, text=text, artifacts=artifacts))["message"]["id"]

        async def answer() -> Any:
            for asked in await self.get("approvals"):
                await self.post(f"approvals/{asked['id']}", answer="allow")
            replies = (m for m in await self.get(f"{path}?limit=5") if m["answers"] == sent)
            return next((reply for reply in replies if not reply["asks"]), None)

        return str((await self.until(answer, f"an answer to {text!r}"))["text"])

    async def finished(self, goal: str) -> None:
        async def ended() -> Any:
            tasks = (task for task in await self.get("tasks") if task["goal"] == goal)
            return next((task for task in tasks if task["status"] in ENDED), None)

        task = await self.until(ended, f"the end of {goal!r}")
        expect(task["status"] == "done", f"the task to be done: {task}")

    async def online(self, name: str) -> None:
        async def has_joined() -> bool:
            bodies = await self.get("bodies")
            return any(b["name"] == name and b["online"] and b["tools"] for b in bodies)

        await self.until(has_joined, f"{name} to join")

    @asynccontextmanager
    async def body(
        self, name: str, reads: Sequence[Any] = (), writes: Sequence[Any] = ()
    ) -> AsyncIterator[None]:
        token = (await self.post("bodies", name=name))["token"]
        url = str(self._http.base_url).rstrip("/")
        body = Body(name, url=url, token=token, home=self._folder / "bodies")
        for tool in reads:
            body.tool(tool, effect="read")
        for tool in writes:
            body.tool(tool, effect="write")
        serving = asyncio.create_task(body.serve())
        try:
            await self.online(name)
            yield
        finally:
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)
