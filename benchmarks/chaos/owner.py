"""The owner, who gives orders, pauses tasks and answers approvals while the faults come."""

import asyncio
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle

import httpx
from pydantic import TypeAdapter
from temporalio.client import Client
from temporalio.service import RPCError

from benchmarks.chaos.jobs import Job, invent_job, job_name
from tests.harness.big_steps import KINDS
from tests.harness.cluster import Cluster
from tests.harness.device import Device
from vagus.core.orders import DEFAULT_AGENT, Answer
from vagus.core.views import ENDED, ApprovalInfo, TaskInfo
from vagus.temporal import agent_workflow

TICK_SECONDS = 0.5
JOBS_UNDER_WAY = 5
# An older job may be stuck, and must not keep new ones from being given.
FRESH_SECONDS = 300
LISTED_SECONDS = 30
PAUSE_SECONDS = 3
RECENTLY_ENDED = 8

_TASKS = TypeAdapter(list[TaskInfo])
_APPROVALS = TypeAdapter(list[ApprovalInfo])


class Owner:
    def __init__(
        self, cluster: Cluster, temporal: Client, devices: Sequence[Device], rng: random.Random
    ) -> None:
        self.jobs: dict[str, Job] = {}
        self.tasks: list[TaskInfo] = []
        """As last listed: the open ones, and a few that have ended."""
        self.approved: dict[str, ApprovalInfo] = {}
        self.retries = 0
        self.to_resume: dict[str, float] = {}
        self.busy = True
        """While this holds it gives orders."""
        self.gives_big_jobs = True
        self._cluster, self._temporal, self._devices, self._rng = cluster, temporal, devices, rng
        self._job_rng = random.Random(rng.random())
        self._kinds = cycle((*KINDS, None))
        self._given: dict[str, float] = {}
        self._listed: set[str] = set()
        self._ended: set[str] = set()

    async def keep_going(self) -> None:
        while True:
            if (tasks := await self.list_tasks(RECENTLY_ENDED)) is not None:
                self._take_in(tasks)
                if self.busy and self._under_way() < JOBS_UNDER_WAY:
                    await self._give_order()
                await self._approve()
                await self._retry()
                await self._resume()
            await asyncio.sleep(TICK_SECONDS)

    async def ask(
        self, method: str, path: str, body: object = None, seconds: float = 5
    ) -> httpx.Response | None:
        """None if the brain could not answer."""
        url = self._rng.choice(self._cluster.urls)
        with suppress(httpx.TransportError):
            response = await self._cluster.http.request(
                method, f"{url}/api/{path}", json=body, timeout=seconds
            )
            return None if response.is_server_error else response
        return None

    async def list_tasks(self, ended: int) -> list[TaskInfo] | None:
        response = await self.ask("GET", f"tasks?ended={ended}")
        return _TASKS.validate_json(response.content) if response else None

    def withdraw_unread_signals(self) -> None:
        """An agent's reset that excludes signals is the owner's word to drop these orders."""
        for job in self.jobs.values():
            if job.route == "signal" and job.name not in self._listed:
                job.owed = False

    def _under_way(self) -> int:
        fresh = time.monotonic() - FRESH_SECONDS
        given = {name for name, at in self._given.items() if at > fresh}
        # One that a body or a reset has dropped is never listed.
        recent = {
            name for name, at in self._given.items() if at > time.monotonic() - LISTED_SECONDS
        }
        return len((given & self._listed | recent) - self._ended)

    def _take_in(self, tasks: list[TaskInfo]) -> None:
        self.tasks = tasks
        self._listed |= {job_name(task.goal) for task in tasks}
        self._ended |= {job_name(task.goal) for task in tasks if task.status in ENDED}

    async def _give_order(self) -> None:
        # In turn, so that a short run has each kind too.
        big = next(self._kinds) if self.gives_big_jobs else None
        job = invent_job(f"j{len(self.jobs) + 1}", self._job_rng, big)
        self.jobs[job.name] = job
        # The release refuses the fields that came after it.
        order = job.order.model_dump(exclude_defaults=True)
        if job.route == "body":
            self._rng.choice(self._devices).speak(job.order)
        elif job.route == "rest":
            response = await self.ask("POST", "orders", order)
            job.owed = bool(response and response.raise_for_status())
        else:
            agent = agent_workflow(DEFAULT_AGENT)
            with suppress(RPCError, httpx.HTTPError):
                await self._cluster.signal(self._temporal, agent, "order", order)
                job.owed = True
        if job.owed or job.route == "body":
            self._given[job.name] = time.monotonic()

    async def _approve(self) -> None:
        asking = any(task.waits_for == "approval" for task in self.tasks)
        response = await self.ask("GET", "approvals") if asking else None
        for approval in _APPROVALS.validate_json(response.content) if response else ():
            # It dawdles, so that faults find approvals open.
            if self.busy and self._rng.random() < 0.5:
                continue
            self.approved[approval.id] = approval
            if self._rng.random() < 0.5:
                self._rng.choice(self._devices).speak(Answer(call=approval.id))
            else:
                await self.ask("POST", f"approvals/{approval.id}", {"answer": "allow"})

    async def pause(self, task: str) -> bool:
        """It is resumed a little later."""
        response = await self.ask("POST", f"tasks/{task}/pause")
        # A pause that was not answered may yet arrive, and the resume must come after it.
        seconds = self._rng.uniform(0.5, PAUSE_SECONDS) if response else 10 * PAUSE_SECONDS
        self.to_resume[task] = max(time.monotonic() + seconds, self.to_resume.get(task, 0))
        return bool(response and response.is_success)

    async def _retry(self) -> None:
        """Faults can use up a task's attempts and its help."""
        for task in self.tasks:
            if task.waits_for == "decision":
                response = await self.ask("POST", f"tasks/{task.id}/retry")
                self.retries += bool(response and response.is_success)

    async def _resume(self) -> None:
        for task, due in list(self.to_resume.items()):
            if time.monotonic() >= due and await self.ask("POST", f"tasks/{task}/resume"):
                del self.to_resume[task]
