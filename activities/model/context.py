"""Gathers the context that prompts are rendered from, and writes notes into transcripts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from activities.model import conventions
from activities.model.asking import ModelProfiles
from activities.model.surroundings import Surroundings
from activities.tools.toolbox import Toolbox, Toolboxes
from prompts.renderer import Prompts
from skills.library import Library, Skill
from skills.listing import listing
from vagus.configuration.live import LiveSettings
from vagus.core.base import one_line
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.core.transcript import Answered, Content, Cursor, Note, Row, Told
from vagus.instructions.types import apply_to
from vagus.memory.service import LongTermMemory
from vagus.memory.types import MAX_QUERY_CHARACTERS, Kind
from vagus.mind.context import PromptContext, ToolSummary
from vagus.mind.types import as_seen_by, person_of
from vagus.store.store import Store
from vagus.triggers.service import owners_zone

MEMORIES_RECALLED = 5
SKILLS_TRIGGERED = 2
TASK_MEMORIES: tuple[Kind, ...] = ("fact", "lesson", "idea")


@dataclass(eq=False)
class ContextBuilder:
    store: Store
    live: LiveSettings
    memory: LongTermMemory
    library: Library
    profiles: ModelProfiles
    toolboxes: Toolboxes
    surroundings: Surroundings
    prompts: Prompts

    def __post_init__(self) -> None:
        self.render = self.prompts.render

    async def gather(
        self, scope: Scope, plan: str | None = None, step: int = 0, glance: bool = False
    ) -> tuple[PromptContext, Toolbox]:
        store = self.store
        toolbox = await self.toolboxes.of(scope)
        mind = await store.minds.get(scope.agent)
        at_hand = (scope.body, *scope.requester.bodies, *mind.profile.bodies)
        avatar = next(filter(toolbox.is_avatar, at_hand), None)
        context = self.bare(scope).but(
            goal=await store.tasks.goal(scope.id) if scope.kind == "task" else "",
            mind=as_seen_by(mind, scope.requester),
            standing_instructions=await self.standing_instructions(scope),
            steps=await store.transcripts.step_texts(plan) if plan else (),
            step=step,
            devices=toolbox.devices,
            avatar=avatar,
            code_docs=toolbox.manuals(avatar) if avatar else "",
        )
        if glance:
            context = await self.surroundings.glance(scope, context, toolbox)
        tools = tuple(
            ToolSummary(name=name, description=one_line(spec.description))
            for name, spec in toolbox.offered(subject(context)).items()
        )
        return context.but(tools=tools), toolbox

    async def standing_instructions(self, scope: Scope) -> tuple[str, ...]:
        found = await self.store.instructions.of(scope.agent) if apply_to(scope) else []
        return tuple(each.text for each in found)

    async def new_conventions(self, scope: Scope, head: str | None) -> conventions.Shown:
        """Those of the work's folder, unless the transcript shows the same already."""
        if not apply_to(scope) or not (folder := await self._folder_of(scope)):
            return conventions.Shown()
        toolbox = await self.toolboxes.of(scope)
        if scope.given_at not in toolbox.catalogue.conventions:
            return conventions.Shown()
        router, mask = self.surroundings.router, self.live.redact.mask_keys
        if (files := await conventions.read(router, scope.given_at, folder, mask)) is None:
            return conventions.Shown()
        earlier = conventions.last_shown(await self.store.transcripts.since_cut(head))
        if files:
            detail = conventions.fitted(files, toolbox.profile.window)
            text = self.render(
                "mid/notes/conventions", self.bare(scope).but(folder=folder, detail=detail)
            )
        elif earlier and earlier.text:
            text = self.note(scope, "no_conventions", folder)
        else:
            # No model sees this row. It keeps a task from looking again at each turn.
            text = ""
        if earlier and earlier.text == text:
            return conventions.Shown()
        told = Told(text=text, role="conventions")
        return conventions.Shown(told=(told,), tainted_by=conventions.source_of(files))

    async def _folder_of(self, scope: Scope) -> str | None:
        """That of a chat's message counts for the tasks that it leads to as well."""
        if scope.folder or not scope.message:
            return scope.folder
        words = await self.store.conversations.message(scope.message)
        return words.folder if words else None

    async def recollect(
        self, scope: Scope, context: PromptContext, words: str, kinds: Collection[Kind]
    ) -> PromptContext:
        """Add what bears on these words: memories, skills that they set off, and the person."""
        if scope.confined:
            return context
        requester = scope.requester
        query = words[:MAX_QUERY_CHARACTERS]
        found = await self.memory.search(
            scope.agent, requester, query, 3 * MEMORIES_RECALLED, kinds, relevant_only=True
        )
        if context.avatar and requester.kind == "guest" and "lesson" in kinds:
            # What it learnt by itself at this body is about that world, and none of the owner's.
            itself = Requester(kind="agent", name=scope.agent, bodies=requester.bodies)
            found += await self.memory.search(
                scope.agent, itself, query, MEMORIES_RECALLED, ["lesson"], relevant_only=True
            )
        # The window holds this conversation's own words already.
        memories = [m for m in found if m.kind != "turn" or m.conversation != scope.conversation]
        skills = (await self.library.triggered(requester, words))[:SKILLS_TRIGGERED]
        person = person_of(requester)
        known = await self.store.minds.relationship(scope.agent, person) if person else None
        profile = await self.profiles.of(scope, "mid")
        return context.but(
            memories=tuple(memories[:MEMORIES_RECALLED]),
            skills=await self.instructions(scope, skills),
            skill_list=listing(await self.library.available(requester), words, profile),
            relationship=known,
            past_work=await self.store.past.reminders(scope, words, context.now, profile.small),
        )

    async def instructions(self, scope: Scope, skills: Sequence[Skill]) -> tuple[str, ...]:
        """Together they get at most a third of the window."""
        room = (await self.profiles.of(scope, "mid")).window // len(skills) if skills else 0
        return tuple(skill.instructions()[:room] for skill in skills)

    def bare(self, scope: Scope) -> PromptContext:
        return PromptContext(
            now=datetime.now(owners_zone(self.live.settings)),
            agent=scope.agent,
            requester=scope.requester,
            folder=scope.folder,
        )

    def note(self, scope: Scope, prompt: str, detail: str = "") -> str:
        return self.render(f"mid/notes/{prompt}", self.bare(scope).but(detail=detail))

    def warning(self, scope: Scope) -> Told:
        return Told(text=self.note(scope, "filling_up"), role="warning")

    async def write(self, scope: Scope, cursor: Cursor, *contents: Content) -> list[Row]:
        """Append the cursor's notes, then `contents`."""
        notes = [self._content(scope, note) for note in cursor.notes]
        return await self.store.transcripts.append(scope.id, cursor.head, *notes, *contents)

    async def flush(self, scope: Scope, cursor: Cursor, *contents: Content) -> str | None:
        """As `write`, giving the new head."""
        rows = await self.write(scope, cursor, *contents)
        return rows[-1].id if rows else cursor.head

    def _content(self, scope: Scope, note: Note) -> Content:
        text = self.note(scope, note.prompt, note.detail)
        if note.call:
            untouched = note.prompt == "not_run"
            return Answered(call=note.call, status=note.status, text=text, untouched=untouched)
        if note.prompt == "correction":
            return Told(text=text, role="correction")
        return Told(text=text, sub_task=note.sub_task)


def subject(context: PromptContext) -> str:
    """The words that tools are chosen by. They change only with the plan, as must the prompt."""
    return " ".join([context.goal, *context.steps[:50]])


def taint_of(context: PromptContext) -> str | None:
    """Where recalled text that others wrote came from, if there is any."""
    return next((one_line(memory.source) for memory in context.memories if memory.source), None)
