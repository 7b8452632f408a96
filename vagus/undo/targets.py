"""What an id, or no id, stands for: the effects that belong together, and the tasks behind them."""

from dataclasses import dataclass, field

from vagus.core.base import one_line
from vagus.core.chat import chat_workflow
from vagus.core.receipts import Subject
from vagus.errors import NotFoundError
from vagus.store.store import Store
from vagus.tasks.effects import Effect
from vagus.tasks.service import TaskService
from vagus.tasks.store import StoredTask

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

    @property
    def standing(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.stands]

    @property
    def is_spent(self) -> bool:
        """It has been undone as far as it can be."""
        standing = self.standing
        return len(standing) < len(self.effects) and not any(each.undoable for each in standing)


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

    async def latest(self, conversation: str | None = None) -> Target | None:
        """Of the owner's that have standing effects, or of one conversation's."""
        makers = await self.store.effects.latest_makers(MAKERS_READ)
        named = await self.store.tasks.named(tuple(task for task, _ in makers))
        scopes = {task.view.scope.id: task.view.scope for task in named}
        for task, message in makers:
            scope = scopes.get(task)
            if scope and scope.requester.kind != "owner":
                continue
            is_its = conversation and (
                scope.conversation == conversation if scope else task == chat_workflow(conversation)
            )
            target = await self.behind(task, message) if is_its or not conversation else None
            if target and target.is_owners and not target.is_spent:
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
        )

    async def _turn(self, id: str) -> Target | None:
        words = await self.store.conversations.message(id)
        chat = await self.store.conversations.get(words.conversation) if words else None
        if not (words and chat and words.kind == "words"):
            return None
        open_tasks = await self.store.tasks.newest_open(chat.place.agent, OPEN_TASKS_READ)
        return Target(
            Subject(id=id, kind="turn", title=one_line(words.text, TITLE_CHARACTERS)),
            await self.store.effects.of_turn(id),
            [task for task in open_tasks if task.view.scope.message == id],
            None,
            chat.id,
            chat.place.requester.kind == "owner",
        )

    async def _undo(self, id: str) -> Target | None:
        if not (effects := await self.store.effects.of_undo(id)):
            return None
        first = await self.store.effects.get(effects[0].origin or "")
        undone = await self.behind(first.task, first.message) if first else None
        if undone is None:
            return Target(Subject(id=id, kind="undo"), effects)
        subject = Subject(id=id, kind="undo", title=undone.subject.title)
        return Target(subject, effects, [], undone.folder, undone.conversation)
