"""Forgetting memories, correcting them, and deleting conversations."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import select
from temporalio.client import Client

from vagus.artifacts.service import Artifacts
from vagus.chat.answering import work_on
from vagus.configuration.live import LiveSettings
from vagus.core.base import strings_in
from vagus.core.chat import ConversationInfo, chat_workflow
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.errors import ConflictError, NotFoundError
from vagus.forgetting.histories import delete_histories, is_running
from vagus.forgetting.reach import Reach, person_behind
from vagus.forgetting.reader import Reader
from vagus.forgetting.sweep import Sweep
from vagus.forgetting.types import Copies, Erasure, Unwanted
from vagus.instructions.memories import giving_away
from vagus.instructions.store import deleting
from vagus.instructions.types import Instruction
from vagus.memory.keeper import no_such_memory
from vagus.memory.lineage import Lineage, Person, people_of
from vagus.memory.service import LongTermMemory
from vagus.memory.statements import Terms, own_terms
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
    thoughts: list[str] = field(default_factory=list)
    """What the agent had made of it in its goals and traits."""
    notes: list[str] = field(default_factory=list)
    """And in its notes on people."""
    instructions: list[Instruction] = field(default_factory=list)

    @cached_property
    def rare(self) -> Terms:
        return self.lineage.rare_terms()

    @cached_property
    def reach(self) -> Reach:
        lineage = self.lineage
        copies = [*(each.text for each in lineage.gone.values()), *self.thoughts, *self.notes]
        copies += [each.text for each in self.instructions]
        return Reach(lineage.traces(lineage.stated), lineage.traces(copies), self.rare, self.people)

    def telling_of_it(self, thoughts: object) -> list[str]:
        """A document or a whole conversation has too many words for one of them to tell."""
        gone = self.lineage.gone.values()
        kinds = ("fact",) if self.deleted else ("fact", "turn")
        own = Terms().union(*(own_terms(each.text) for each in gone if each.kind in kinds))
        traces = Traces(tuple(each.text for each in gone), self.rare & own)
        return [text for text in strings_in(thoughts) if traces.found_in(text)]

    def take_too(self, ids: Collection[str]) -> None:
        self.lineage.take(ids)
        self.keep_to_own()
        del self.reach

    def keep_to_own(self) -> None:
        if self.is_guests:
            gone = self.lineage.gone.items()
            self.lineage.gone = {id: each for id, each in gone if people_of(each) == self.people}


@dataclass(frozen=True)
class Forgetting:
    store: Store
    live: LiveSettings
    memory: LongTermMemory
    artifacts: Artifacts
    tasks: TaskService
    _guests: asyncio.Lock = field(default_factory=asyncio.Lock)
    _owner: asyncio.Lock = field(default_factory=asyncio.Lock)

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
        async with self._in_turn(is_guests, dry_run):
            job = await self._job(agent, unwanted, asker, within)
            return await self._erase(job, dry_run)

    def _in_turn(self, is_guests: bool, dry_run: bool = False) -> AbstractAsyncContextManager[None]:
        """Two at once would spoil each other's statements. The owner waits for no guest."""
        return self._guests if is_guests else nullcontext() if dry_run else self._owner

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
        job = _Job(agent, lineage, people, is_guests, passages, doer=within.id if within else None)
        job.keep_to_own()
        if not is_guests and (None, None) in people:
            standing = await self.store.instructions.of(agent)
            job.instructions = giving_away(standing, lineage.traces(lineage.stated), ids)
        return job

    async def delete_chat(self, chat: ConversationInfo, dry_run: bool = False) -> Erasure:
        agent, workflow = chat.place.agent, chat_workflow(chat.id)
        if not dry_run:
            await self._hush(chat.id)
        async with self._in_turn(False, dry_run):
            lineage = await self.memory.lineage(agent)
            own = [id for id, e in lineage.entries.items() if e.memory.conversation == chat.id]
            await asyncio.to_thread(lineage.take, own)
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
        sweep = await self._search(job, Sweep.in_transcripts)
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
            await asyncio.to_thread(job.take_too, lessons)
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
        along = [tick(job.is_guests), *sweep.statements, deleting(job.instructions)]
        await self.memory.erase(job.agent, gone, job.droppable, along)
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

    async def _search(self, job: _Job, search: Callable[[Sweep], None]) -> Sweep:
        reader, lineage = Reader(self.store.database), job.lineage

        def run() -> Sweep:
            turns = {id: each.text for id, each in lineage.gone.items() if each.kind == "turn"}
            job.reach.look(reader, job.agent, turns)
            if job.deleted and job.deleted not in job.reach:
                raise NotFoundError("That conversation has just been deleted.")
            search(sweep := Sweep(reader, job.reach, turns, frozenset(lineage.gone)))
            return sweep

        return await asyncio.to_thread(run)

    async def _sweep(self, job: _Job) -> Sweep:
        sweep = await self._search(
            job, lambda s: s.everywhere(job.agent, job.deleted, job.is_guests)
        )
        sweep.cancels -= {job.doer}
        return sweep

    async def _note_thoughts(self, job: _Job) -> None:
        mind = await self.store.minds.get(job.agent)
        own = [] if job.is_guests else [mind.model_dump(mode="json", include=_OF_SELF)]
        people = await self.store.minds.relationships(job.agent)
        notes = [known.model_dump(mode="json", include=_OF_PEOPLE) for known in people]
        job.thoughts = await asyncio.to_thread(job.telling_of_it, own)
        job.notes = await asyncio.to_thread(job.telling_of_it, notes)

    async def _clear_mind(self, job: _Job) -> None:
        """Notes on a person are drawn from all their facts, in any words, so they all go."""
        minds, thoughts = self.store.minds, set(job.thoughts)
        is_personal = any(each.kind != "document" for each in job.lineage.gone.values())
        for body, name in job.people if is_personal or job.notes else ():
            guest = Requester(kind="guest", name=name or "", bodies=(body or "",))
            person = (body and person_of(guest)) or OWNER
            if (known := await minds.relationship(job.agent, person)) != without_impressions(known):
                await minds.change_relationship(job.agent, person, without_impressions)
        if thoughts and not job.is_guests:
            await minds.change(job.agent, lambda mind: without_thoughts(mind, thoughts))

    async def _account(self, job: _Job, sweep: Sweep) -> Erasure:
        gone = tuple(job.lineage.gone.values())
        erasure = Erasure(memories=gone[:MAX_BATCH], memory_count=len(gone))
        erasure = erasure.but(cancels=tuple(sorted(sweep.cancels)))
        if job.is_guests:
            return erasure.but(copies=Copies(messages=sweep.counts["messages"]))
        counts = {**sweep.counts, "files": len(await self._files(job, sweep))}
        counts["others"] = counts.get("others", 0) + len(job.notes)
        similar = await asyncio.to_thread(job.lineage.similar)
        made = await self.store.database.rows(select(triggers.c.id, triggers.c.content))
        traces = sweep.reach.copied
        return erasure.but(
            copies=Copies.model_validate(counts),
            thoughts=tuple(job.thoughts),
            instructions=tuple(each.text for each in job.instructions),
            staying_instructions=tuple(
                each.id
                for each in await self.store.instructions.of(job.agent)
                if each not in job.instructions
                if traces.found_in(each.text)
                or not job.lineage.gone.keys().isdisjoint(each.said_in)
            ),
            similar=tuple(similar[:MAX_BATCH]),
            triggers=tuple(t.id for t in made if any(map(traces.found_in, strings_in(t.content)))),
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
            words = (each for each in latest if each.kind == "words" and each.text[:1] != "/")
            is_open = any([await work_on(self.store, each.id) for each in words])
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
