"""Forgetting memories, correcting them, and deleting conversations."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass, field

from sqlalchemy import select
from temporalio.client import Client

from vagus.artifacts.service import Artifacts
from vagus.chat.store import answer_id
from vagus.configuration.live import LiveSettings
from vagus.core.chat import ConversationInfo, chat_workflow
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.errors import ConflictError, NotFoundError
from vagus.forgetting.histories import delete_histories, is_running
from vagus.forgetting.reach import Reach, person_behind
from vagus.forgetting.records import strings
from vagus.forgetting.sweep import Sweep
from vagus.forgetting.types import Copies, Erasure, Unwanted
from vagus.memory.keeper import no_such_memory
from vagus.memory.lineage import Lineage, Person, people_of
from vagus.memory.service import LongTermMemory
from vagus.memory.traces import Traces
from vagus.memory.types import MAX_BATCH, Memory
from vagus.mind.types import OWNER, person_of, without_impressions, without_thoughts
from vagus.store.erasures import tick
from vagus.store.store import Store
from vagus.tasks.service import TaskService
from vagus.temporal import task_workflow, try_signal
from vagus.triggers.store import triggers

WAIT_SECONDS = 30
MESSAGES_UNDER_WAY = 50
# The later ones find what was written while the first was reading.
MOST_SWEEPS = 3

_OF_SELF = {"vision", "goals", "strategic_goal", "traits", "values"}
_OF_PEOPLE = {"likes", "moments", "thoughts"}


@dataclass
class _Job:
    agent: str
    lineage: Lineage
    people: set[Person]
    is_guests: bool = False
    droppable: Collection[str] = ()
    deleted: str | None = None
    """The workflow of a conversation that goes altogether."""
    doer: str | None = None
    seen: dict[str, frozenset[int]] = field(default_factory=dict)
    thoughts: list[str] = field(default_factory=list)
    """What the agent had made of it, in its goals and its notes on people."""


@dataclass(frozen=True)
class Forgetting:
    store: Store
    live: LiveSettings
    memory: LongTermMemory
    artifacts: Artifacts
    tasks: TaskService
    _guests: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def forget(
        self,
        agent: str,
        unwanted: Unwanted,
        *,
        dry_run: bool = False,
        asker: Requester | None = None,
        within: Scope | None = None,
    ) -> Erasure:
        """`within` is the work that does it. The message behind that names it, so goes too."""
        is_guests = bool(asker and asker.kind != "owner")
        # Each reads much of the database, so guests take turns.
        async with self._guests if is_guests else nullcontext():
            job = await self._job(agent, unwanted, asker, within)
            return await self._erase(job, dry_run)

    async def _job(
        self, agent: str, unwanted: Unwanted, asker: Requester | None, within: Scope | None
    ) -> _Job:
        ids, is_guests = unwanted.memories, bool(asker and asker.kind != "owner")
        lineage = await self.memory.lineage(agent, ids)
        if asker:
            for id in ids:
                await self.require(agent, id, asker)
        files = set(unwanted.files)
        passages = [
            id
            for id, each in lineage.entries.items()
            if each.file in files and each.memory.kind == "document" and id not in ids
        ]
        asked_in = [within.message] if within and within.message else []
        await asyncio.to_thread(lineage.forget, ids, [*passages, *asked_in])
        people = {person_behind(asker)} if asker and is_guests else lineage.people
        if is_guests:
            lineage.gone = {id: m for id, m in lineage.gone.items() if people_of(m) == people}
        return _Job(agent, lineage, people, is_guests, passages, doer=within.id if within else None)

    async def delete_chat(self, chat: ConversationInfo, dry_run: bool = False) -> Erasure:
        agent, workflow = chat.place.agent, chat_workflow(chat.id)
        if not dry_run:
            await self._hush(chat.id)
        lineage = await self.memory.lineage(agent)
        own = (e for e in lineage.entries.values() if e.memory.conversation == chat.id)
        lineage.take([each.memory.id for each in own])
        people = lineage.people | {person_behind(chat.place.requester)}
        return await self._erase(_Job(agent, lineage, people, deleted=workflow), dry_run)

    async def correct(self, agent: str, id: str, text: str, within: Scope | None = None) -> Memory:
        """The old words stay in the conversation and among the replaced, but reach no model."""
        is_guests = bool(within and within.requester.kind != "owner")
        said_in = within.message if within else None
        new = await self.memory.correct(agent, id, text, is_guests, said_in)
        lineage = await self.memory.lineage(agent)
        await asyncio.to_thread(lineage.outdate, id, new)
        for each in lineage.gone.values():
            if each.kind == "idea":
                await self.memory.retract(each)
        job = _Job(agent, lineage, lineage.people, is_guests)
        await self._note_thoughts(job)
        await self._clear_mind(job)
        sweep = Sweep(self.store.database, await self._reach(job), {}, frozenset())
        await sweep.in_transcripts()
        if sweep.statements:
            await self.store.database.write(tick(job.is_guests), *sweep.statements)
        return new

    async def require(self, agent: str, id: str, asker: Requester) -> Memory:
        """From a chat, the owner reaches what is recalled for them, and a guest what they gave
        until the owner has accepted it."""
        if found := await self.memory.get(agent, id):
            people, person = people_of(found), person_behind(asker)
            if people == {person} or (asker.kind == "owner" and person in people):
                return found
        raise no_such_memory(id)

    async def _erase(self, job: _Job, dry_run: bool) -> Erasure:
        await self._note_thoughts(job)
        sweep = await self._sweep(job)
        if lessons := sweep.lessons & job.lineage.entries.keys() - job.lineage.gone.keys():
            job.lineage.take(lessons)
            sweep = await self._sweep(job)
        erasure = await self._account(job, sweep)
        if dry_run:
            return erasure
        if await self._stop(job, sweep):
            sweep = await self._sweep(job)
        # Until the memories go, the same command finds all this again after a crash.
        await self._clear_mind(job)
        await self.artifacts.erase(await self._files(job, sweep))
        await self._delete_histories(job, sweep)
        gone = list(job.lineage.gone.values())
        await self.memory.erase(
            job.agent, gone, job.droppable, [tick(job.is_guests), *sweep.statements]
        )
        deleted, job.deleted = job.deleted, None
        for _ in range(MOST_SWEEPS - 1):
            if not (statements := (await self._sweep(job)).statements):
                break
            await self.store.database.write(tick(job.is_guests), *statements)
        if deleted:
            await self._end_chat(deleted)
        # Rewriting the files stalls all work, so a guest's turn for that comes within the hour.
        await (self.store.erasures.empty_log() if job.is_guests else self.store.erasures.compact())
        return erasure

    def _turns(self, job: _Job) -> dict[str, str]:
        return {id: each.text for id, each in job.lineage.gone.items() if each.kind == "turn"}

    async def _reach(self, job: _Job) -> Reach:
        lineage = job.lineage

        def traced() -> Reach:
            copied = lineage.traces([*(m.text for m in lineage.gone.values()), *job.thoughts])
            return Reach(lineage.traces(lineage.stated), copied, lineage.rare_terms(), job.people)

        reach = await asyncio.to_thread(traced)
        await reach.load(self.store.database, job.agent)
        await reach.look(self.store.database, self._turns(job))
        for owner, terms in job.seen.items():
            if owner in reach:
                reach.seen[owner] |= terms
        job.seen = dict(reach.seen)
        return reach

    async def _sweep(self, job: _Job) -> Sweep:
        reach, gone = await self._reach(job), frozenset(job.lineage.gone)
        if job.deleted and job.deleted not in reach:
            raise NotFoundError("That conversation has just been deleted.")
        sweep = Sweep(self.store.database, reach, self._turns(job), gone)
        await sweep.everywhere(job.agent, job.deleted, job.is_guests)
        sweep.cancels -= {job.doer}
        return sweep

    async def _note_thoughts(self, job: _Job) -> None:
        minds, telling = self.store.minds, await self._telling(job)
        mind = await minds.get(job.agent)
        kept = [] if job.is_guests else [mind.model_dump(mode="json", include=_OF_SELF)]
        people = await minds.relationships(job.agent)
        kept += [known.model_dump(mode="json", include=_OF_PEOPLE) for known in people]
        job.thoughts = [text for text in strings(kept) if telling.found_in(text)]

    async def _telling(self, job: _Job) -> Traces:
        rare = await asyncio.to_thread(job.lineage.rare_terms)
        return Traces(tuple(each.text for each in job.lineage.gone.values()), rare)

    async def _clear_mind(self, job: _Job) -> None:
        """Notes on a person are drawn from all their facts, in any words, so they all go."""
        minds, thoughts = self.store.minds, set(job.thoughts)
        for body, name in job.people if job.lineage.gone else ():
            guest = Requester(kind="guest", name=name or "", bodies=(body or "",))
            person = (body and person_of(guest)) or OWNER
            if (known := await minds.relationship(job.agent, person)) != without_impressions(known):
                await minds.change_relationship(job.agent, person, without_impressions)
        if thoughts and not job.is_guests:
            await minds.change(job.agent, lambda mind: without_thoughts(mind, thoughts))

    async def _account(self, job: _Job, sweep: Sweep) -> Erasure:
        gone = tuple(job.lineage.gone.values())
        similar = await asyncio.to_thread(job.lineage.similar)
        erasure = Erasure(memories=gone[:MAX_BATCH], memory_count=len(gone))
        erasure = erasure.but(cancels=tuple(sorted(sweep.cancels)))
        if job.is_guests:
            return erasure.but(copies=Copies(messages=sweep.counts["messages"]))
        counts = {**sweep.counts, "files": len(await self._files(job, sweep))}
        counts["others"] = counts.get("others", 0) + len(job.thoughts)
        made = await self.store.database.rows(select(triggers.c.id, triggers.c.content))
        traces = sweep.reach.copied
        return erasure.but(
            copies=Copies.model_validate(counts),
            similar=tuple(similar[:MAX_BATCH]),
            triggers=tuple(t.id for t in made if any(map(traces.found_in, strings(t.content)))),
            backups=tuple(map(str, sorted(self.live.settings.home.glob("before-*/")))),
        )

    async def _files(self, job: _Job, sweep: Sweep) -> list[str]:
        views = (sweep.reach.tasks.get(owner) for owner in sweep.changed)
        families = {*sweep.changed, *(view.scope.family for view in views if view)}
        found = await self.artifacts.held_only_by(families)
        files = [each for each in found if each in sweep.files]
        return files + (await self.artifacts.held_only_by([job.deleted]) if job.deleted else [])

    async def _stop(self, job: _Job, sweep: Sweep) -> bool:
        """Work whose workflow holds the words would store them again. False if there is none."""
        chats = [
            sweep.reach.chats[owner].id for owner in sweep.changed if owner in sweep.reach.chats
        ]
        was_busy = [await self._hush(chat) for chat in chats]
        for task in sweep.cancels:
            await self.tasks.try_signal(task, "cancel")

        async def have_ended() -> bool:
            found = await self.store.tasks.named(tuple(sweep.cancels))
            open_ones = [
                await is_running(self._temporal, task_workflow(id)) for id in sweep.cancels
            ]
            return all(each.view.outcome for each in found) and not any(open_ones)

        if not await _within(WAIT_SECONDS, have_ended):
            raise ConflictError(
                f"Nothing was erased, as task {min(sweep.cancels)} holds the words and has not "
                "ended yet. Try again once `vagus tasks` shows that it has."
            )
        return any(was_busy) or bool(sweep.cancels)

    async def _hush(self, chat: str) -> bool:
        """Let a reply that is nearly there come, and stop any other. False if none is under way."""

        async def is_quiet() -> bool:
            latest = await self.store.conversations.latest(chat, MESSAGES_UNDER_WAY)
            answered = {each.id for each in latest}
            is_open = any(
                each.kind == "words" and each.text[:1] != "/" and answer_id(each.id) not in answered
                for each in latest
            )
            return not (is_open and await is_running(self._temporal, chat_workflow(chat)))

        if await is_quiet():
            return False
        if not await _within(WAIT_SECONDS / 10, is_quiet):
            await try_signal(self._temporal, chat_workflow(chat), "stop")
            await _within(WAIT_SECONDS / 3, is_quiet)
        return True

    async def _delete_histories(self, job: _Job, sweep: Sweep) -> None:
        for owner in sweep.changed:
            view = sweep.reach.tasks.get(owner)
            if view is None or view.outcome:
                await delete_histories(self._temporal, task_workflow(owner) if view else owner)

    async def _end_chat(self, workflow: str) -> None:
        """A run that was terminated would be taken up again, so it is asked to end."""
        await try_signal(self._temporal, workflow, "archive")

        async def has_ended() -> bool:
            return not await is_running(self._temporal, workflow)

        await _within(WAIT_SECONDS / 3, has_ended)
        await delete_histories(self._temporal, workflow, running_too=True)

    @property
    def _temporal(self) -> Client:
        return self.tasks.recovery.temporal


async def _within(seconds: float, holds: Callable[[], Awaitable[bool]]) -> bool:
    deadline = time.monotonic() + seconds
    while not await holds():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.1)
    return True
