"""What an id, or no id, stands for: the effects that belong together, and the tasks behind them."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from vagus.core.base import one_line
from vagus.core.receipts import Subject
from vagus.errors import NotFoundError
from vagus.store.store import Store
from vagus.tasks.effects import Effect
from vagus.tasks.service import TaskService
from vagus.tasks.store import StoredTask
from vagus.undo.lines import lines_of

MAKERS_READ = 500
OPEN_TASKS_READ = 1_000
TITLE_CHARACTERS = 60


@dataclass(frozen=True)
class Target:
    subject: Subject
    effects: list[Effect]
    """Oldest first, and undone or not."""
    open_tasks: list[StoredTask] = field(default_factory=list)
    folder: str | None = None
    conversation: str | None = None
    is_owners: bool = True
    tainted_by: str | None = None
    """Outside text, which the arguments of its calls may repeat."""

    @property
    def standing(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.stands]

    @property
    def last_acted(self) -> datetime:
        return self.standing[-1].created

    @property
    def is_reversal(self) -> bool:
        return any(effect.is_undo for effect in self.effects)

    @property
    def is_spent(self) -> bool:
        """It has come to nothing, or been undone as far as it can be."""
        standing = self.standing
        if len(standing) < len(self.effects) and not any(each.undoable for each in standing):
            return True
        return not lines_of(standing, None)


@dataclass(frozen=True)
class Targets:
    store: Store
    tasks: TaskService

    async def require(self, id: str) -> Target:
        id = id.strip()
        if found := await self._task(id) or await self._turn(id) or await self._undo(id):
            return found
        raise NotFoundError(
            f"There is no task, turn or undo {one_line(id, 80)}. "
            "A receipt gives the id, and `vagus tasks` lists those of tasks."
        )

    async def behind(self, task: str, message: str | None) -> Target | None:
        """The whole order, or else the turn, that an effect with these belongs to."""
        if stored := await self.store.tasks.get(task):
            return await self._task(stored.view.scope.family)
        return await self._turn(message) if message else None

    async def latest(self, other_than: str = "") -> Target | None:
        """Of the owner's that have standing effects."""
        for task, message in await self.store.effects.latest_makers(MAKERS_READ):
            stored = await self.store.tasks.get(task)
            if stored and stored.view.scope.requester.kind != "owner":
                continue
            target = await self.behind(task, message)
            if (
                target
                and target.is_owners
                and not target.is_spent
                and target.subject.id != other_than
            ):
                return target
        return None

    async def _task(self, id: str) -> Target | None:
        if not (members := await self.tasks.with_successors(id)):
            return None
        scope, title = members[0].view.scope, one_line(members[0].goal, TITLE_CHARACTERS)
        return Target(
            Subject(id=id, kind="task", title=title),
            await self.store.effects.of_tasks([member.view.scope.id for member in members]),
            [member for member in members if not member.view.outcome],
            scope.folder,
            scope.conversation,
            scope.requester.kind == "owner",
            next(filter(None, (member.view.scope.tainted_by for member in members)), None),
        )

    async def _turn(self, id: str) -> Target | None:
        words = await self.store.conversations.message(id)
        if words is None:
            return await self._turn_of_deleted_chat(id)
        if words.kind != "words":
            return None
        chat, saved = await self.store.conversations.resume(words.conversation)
        effects = await self.store.effects.of_turn(id)
        started = await self.store.tasks.named(tuple({effect.task for effect in effects}))
        taints = [saved.tainted_by, *(task.view.scope.tainted_by for task in started)]
        open_tasks = await self.store.tasks.newest_open(
            chat.place.agent, OPEN_TASKS_READ, workers=True
        )
        return Target(
            Subject(id=id, kind="turn", title=one_line(words.text, TITLE_CHARACTERS)),
            effects,
            [task for task in open_tasks if task.view.scope.message == id],
            None,
            chat.id,
            chat.place.requester.kind == "owner",
            next(filter(None, taints), None),
        )

    async def _turn_of_deleted_chat(self, id: str) -> Target | None:
        """Whose it was is no longer known, so only its id reaches it."""
        effects = await self.store.effects.of_turn(id)
        return Target(Subject(id=id, kind="turn"), effects, is_owners=False) if effects else None

    async def _undo(self, id: str) -> Target | None:
        if not (effects := await self.store.effects.of_undo(id)):
            return None
        first = await self.store.effects.get(effects[0].origin or "")
        undone = await self.behind(first.task, first.message) if first else None
        if undone is None:
            return Target(Subject(id=id, kind="undo"), effects)
        subject = Subject(id=id, kind="undo", title=undone.subject.title)
        return replace(undone, subject=subject, effects=effects, open_tasks=[])
