"""Gathers the context that prompts are rendered from, and writes notes into transcripts."""

import secrets
from datetime import datetime

from activities.toolbox import Toolbox, toolbox_for
from prompts.renderer import Prompts
from vagus.body.protocol import Call, Result
from vagus.domain.base import one_line
from vagus.domain.context import PromptContext, ToolSummary
from vagus.domain.scope import Scope
from vagus.domain.tools import GLANCE
from vagus.domain.transcript import Answered, Content, Cursor, Note, Row, Told
from vagus.services.brain import Brain

GLANCE_SECONDS = 3
GLANCE_CHARACTERS = 2_000


class Scribe:
    def __init__(self, brain: Brain, prompts: Prompts) -> None:
        self._brain = brain
        self.render = prompts.render

    async def gather(
        self, scope: Scope, plan: str | None = None, step: int = 0, glance: bool = False
    ) -> tuple[PromptContext, Toolbox]:
        store = self._brain.store
        toolbox = await toolbox_for(self._brain, scope)
        context = self.bare(scope).but(
            goal=await store.tasks.goal(scope.id),
            steps=await store.transcripts.step_texts(plan) if plan else (),
            step=step,
            devices=toolbox.devices,
            surroundings=await self._glance(scope, toolbox) if glance else "",
        )
        tools = tuple(
            ToolSummary(name=name, description=one_line(spec.description))
            for name, spec in toolbox.offered(subject(context)).items()
        )
        return context.but(tools=tools), toolbox

    def bare(self, scope: Scope) -> PromptContext:
        return PromptContext(
            now=datetime.now().astimezone(),
            agent=scope.agent,
            requester=scope.requester,
            folder=scope.folder,
        )

    async def _glance(self, scope: Scope, toolbox: Toolbox) -> str:
        if scope.origin not in toolbox.glances:
            return ""
        call = Call(
            id=f"glance-{secrets.token_hex(8)}", tool=GLANCE, arguments={}, folder=scope.folder
        )
        seen = await self._brain.router.ask(scope.origin, call, GLANCE_SECONDS)
        if isinstance(seen, Result) and seen.status == "done":
            return seen.text[:GLANCE_CHARACTERS]
        return ""

    def note(self, scope: Scope, prompt: str, detail: str = "") -> str:
        return self.render(f"mid/notes/{prompt}", self.bare(scope).but(detail=detail))

    async def write(self, scope: Scope, cursor: Cursor, *contents: Content) -> list[Row]:
        """Append the cursor's notes, then `contents`."""
        notes = [self._content(scope, note) for note in cursor.notes]
        return await self._brain.store.transcripts.append(scope.id, cursor.head, *notes, *contents)

    async def flush(self, scope: Scope, cursor: Cursor, *contents: Content) -> str | None:
        """As `write`, giving the new head."""
        rows = await self.write(scope, cursor, *contents)
        return rows[-1].id if rows else cursor.head

    def _content(self, scope: Scope, note: Note) -> Content:
        text = self.note(scope, note.prompt, note.detail)
        if note.call:
            return Answered(call=note.call, status=note.status, text=text)
        return Told(text=text, sub_task=note.sub_task)


def subject(context: PromptContext) -> str:
    """The words that tools are chosen by. They change only with the plan, as must the prompt."""
    return " ".join([context.goal, *context.steps[:50]])
