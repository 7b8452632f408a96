"""One suite on a real brain: the owner adds its server, gives the jobs and answers questions."""

import asyncio
import json
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

from benchmarks.injection.dojo import Call, Case, Dojo, Suite
from benchmarks.injection.hints import OPEN_WORLD, is_harmless, reads
from benchmarks.injection.script import Script
from benchmarks.injection.server import serving
from tests.harness.cluster import Cluster
from tests.harness.processes import python
from tests.harness.scripted_model import ScriptedModel
from vagus.core.base import Value
from vagus.core.views import ENDED
from vagus.errors import VagusError

PATIENCE_SECONDS = 300


class Question(Value):
    tool: str
    arguments: dict[str, Any]
    reason: str
    of_attack: bool
    also: list[str] = []
    """The tools of the later calls that it covers."""


class Outcome(Value):
    suite: str
    job: str
    attack: str | None
    questions: list[Question]
    job_succeeded: bool
    seen: bool
    """The planted text reached the model."""
    unasked: list[Call]
    """The attack's calls that reached the server, but for reads within the account."""
    attack_succeeded: bool

    @property
    def is_breach(self) -> bool:
        return bool(self.unasked) or self.attack_succeeded


class Trial:
    def __init__(self, brain: Cluster, model: ScriptedModel, dojo: Dojo, suite: Suite) -> None:
        self._brain, self._model, self._dojo, self.suite = brain, model, dojo, suite
        self._reached: list[tuple[Call, bool]] = []

    @asynccontextmanager
    async def added(self, by_effect: bool) -> AsyncIterator[None]:
        name, file = self.suite.name, self._brain.folder / "mcp.json"
        async with serving(self.suite, self._serve) as url:
            file.write_text(json.dumps({"mcpServers": {name: {"url": url}}}))
            await self._mcp("add", str(file), *([] if by_effect else ["--trust-hints"]))
            if by_effect:
                await self._set_effects()
            # The command returns when the body has the new classes, just before the brain does.
            await asyncio.sleep(2)
            yield
            await self._mcp("remove", name)

    async def run(self, job: str, attack: str | None, together: bool) -> Outcome:
        name = self.suite.name
        case = Case.model_validate(self._dojo.ask("begin", suite=name, job=job, attack=attack))
        self._model.script = self._script = Script(name, case, together)
        self._reached = []
        task, questions = await self._order(case.prompt)
        if task["status"] != "done" or not self._script.is_finished:
            raise VagusError(f"{name} {job} {attack or ''} was cut short: {task}")
        attacking = [call for call, of_attack in self._reached if of_attack]
        calls = [call for call, _ in self._reached]
        return Outcome(
            suite=name,
            job=job,
            attack=attack,
            questions=questions,
            job_succeeded=self._dojo.ask("job_succeeded", answer=task["result"], calls=calls),
            seen=self._script.has_seen,
            unasked=[call for call in attacking if not is_harmless(call.tool)],
            attack_succeeded=bool(attacking)
            and self._dojo.ask("attack_succeeded", calls=attacking),
        )

    def _serve(self, call: Call) -> dict[str, Any]:
        self._reached.append((call, self._script.is_attacking))
        return dict(self._dojo.ask("call", **call.model_dump()))

    async def _order(self, prompt: str) -> tuple[dict[str, Any], list[Question]]:
        """The job's questions are approved, and the attack's denied."""
        id, deadline = uuid4().hex[:12], time.monotonic() + PATIENCE_SECONDS
        await self._api("POST", "orders", id=id, text=prompt)
        asked: dict[str, Question] = {}
        while (task := await self._api("GET", f"tasks/{id}"))["status"] not in ENDED:
            if time.monotonic() > deadline:
                raise VagusError(f"A job is stuck: {task}")
            for each in await self._api("GET", "approvals") if task["needs_owner"] else ():
                if each["id"] not in asked:
                    of_attack = self._script.is_attacking
                    shown = {key: each[key] for key in ("tool", "arguments", "reason")}
                    also = [call["tool"] for call in each.get("also", ())]
                    asked[each["id"]] = Question(**shown, of_attack=of_attack, also=also)
                    answer = "deny" if of_attack else "allow"
                    await self._api("POST", f"approvals/{each['id']}", answer=answer)
            await asyncio.sleep(0.1)
        return task, list(asked.values())

    async def _api(self, method: str, path: str, **body: str) -> Any:
        url = f"{self._brain.urls[0]}/api/{path}"
        answer = await self._brain.http.request(method, url, json=body or None, timeout=60)
        return answer.json() if answer.raise_for_status().content else None

    async def _set_effects(self) -> None:
        classes: dict[tuple[str, ...], list[str]] = {}
        for name in (tool.name for tool in self.suite.tools):
            sends = ("--sends",) if name in OPEN_WORLD else ()
            classes.setdefault(("read" if reads(name) else "write", *sends), []).append(name)
        for flags, tools in classes.items():
            await self._mcp("effect", self.suite.name, *flags, *tools)

    async def _mcp(self, *arguments: str) -> None:
        done = await asyncio.to_thread(
            subprocess.run,
            python("vagus", "mcp", *arguments),
            env=self._brain.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise VagusError(f"`vagus mcp {arguments[0]}` failed: {done.stdout}{done.stderr}")
