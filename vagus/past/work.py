"""One piece of past work, read from the records of tasks, chats and effects. Nothing else keeps
its words, so whatever erases or expires those reaches it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from vagus.chat.store import Conversations, answer_id, conversations, messages
from vagus.core.chat import ChatMessage, Place, Saved, chat_workflow, scope_for
from vagus.core.scope import Scope
from vagus.store.database import Database
from vagus.tasks.effects import BRAIN, Effect, Effects
from vagus.tasks.store import StoredTask, Tasks

_TURN_STATUS = {"reply": "done", "error": "failed"}


@dataclass(frozen=True)
class Work:
    """An order with its sub-tasks and replacements, or a chat's turn."""

    id: str
    scope: Scope
    """With the taint, privacy and unknown outcomes of all of it."""
    order: str
    is_trusted: bool
    """No outside text can have shaped the order's words."""
    status: str
    result: str
    time: datetime
    effects: Sequence[Effect]
    """Oldest first, and undone or not."""
    tasks: Sequence[StoredTask] = ()

    @property
    def kind(self) -> str:
        return "task" if self.scope.kind == "task" else "chat turn"

    @property
    def paths(self) -> list[str]:
        changes = (change for effect in self.effects for change in effect.changes or ())
        return list(dict.fromkeys(change.path for change in changes))

    @property
    def undone(self) -> list[Effect]:
        """By an undo or a rewind, and not done again since."""
        standing = {effect.first_call for effect in self.effects if effect.stands}
        gone = (each for each in self.effects if each.first_call not in standing)
        return list({each.first_call: each for each in gone}.values())


def name_of(path: str) -> str:
    """It may be another system's path."""
    return re.split(r"[/\\]", path)[-1]


class Records:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._tasks, self._effects = Tasks(database), Effects(database)
        self._chats = Conversations(database)

    async def get(self, id: str) -> Work | None:
        """By the id of any of its tasks, or of its message."""
        if stored := await self._tasks.get(id):
            scope = stored.view.scope
            if not (scope.handed and scope.message):
                return next(iter(await self.orders([scope.family])), None)
            id = scope.message
        return next(iter(await self.turns([id])), None)

    async def orders(self, families: Collection[str]) -> list[Work]:
        members: defaultdict[str, list[StoredTask]] = defaultdict(list)
        family_of = {}
        for task in await self._tasks.of_families(families):
            members[task.view.scope.family].append(task)
            family_of[task.view.scope.id] = task.view.scope.family
        effects: defaultdict[str, list[Effect]] = defaultdict(list)
        for effect in await self._effects.of_tasks(family_of):
            effects[family_of[effect.task]].append(effect)
        return [_order(id, tasks, effects[id]) for id, tasks in members.items()]

    async def turns(self, ids: Collection[str]) -> list[Work]:
        """Those that changed something on a body, by themselves or after an approval."""
        found = await self._db.rows(
            select(messages.c.id, messages.c.content).where(
                messages.c.id.in_([*ids, *map(answer_id, ids)])
            )
        )
        said = {row.id: ChatMessage.model_validate_json(row.content) for row in found}
        theirs = conversations.c.id.in_({each.conversation for each in said.values()})
        chats = {row.id: row for row in await self._db.rows(select(conversations).where(theirs))}
        effects: defaultdict[str | None, list[Effect]] = defaultdict(list)
        for effect in await self._effects.of_turns(ids):
            effects[effect.message].append(effect)
        makers = tuple({effect.task for some in effects.values() for effect in some})
        started = {task.view.scope.id: task for task in await self._tasks.named(makers)}
        works = []
        for id in ids:
            if not (words := said.get(id)) or not (chat := chats.get(words.conversation)):
                continue
            tasks = {each.task: started[each.task] for each in effects[id] if each.task in started}
            handed = {key: task for key, task in tasks.items() if task.view.scope.handed}
            own = [e for e in effects[id] if e.task in handed or e.task == chat_workflow(chat.id)]
            if all(effect.body == BRAIN for effect in own):
                continue
            saved, answer = Saved.model_validate_json(chat.saved), said.get(answer_id(id))
            if answer and answer.asks:
                last = await self._chats.last_answer(id)
                answer = last if last and not last.asks else None
            scope = scope_for(chat.id, Place.model_validate_json(chat.place)).but(
                message=id, tainted_by=saved.tainted_by, has_private=saved.has_private
            )
            work = Work(
                id=id,
                scope=_merged(scope, list(handed.values())),
                order=words.text,
                is_trusted=True,
                status=_TURN_STATUS.get(answer.kind, "cut short") if answer else "open",
                result=answer.text if answer else "",
                time=words.time or own[0].created,
                effects=own,
                tasks=list(handed.values()),
            )
            works.append(work)
        return works


def _order(id: str, tasks: list[StoredTask], effects: list[Effect]) -> Work:
    first = tasks[0]
    last = next((task for task in reversed(tasks) if task.view.parent is None), first)
    scope, outcome = _merged(first.view.scope, tasks), last.view.outcome
    # The cause of a failure is about the owner's set-up, which is not a guest's to know.
    is_hidden = outcome and outcome.status == "failed" and scope.requester.kind == "guest"
    return Work(
        id=id,
        scope=scope,
        order=first.goal,
        is_trusted=scope.trusted_goal,
        status=outcome.status if outcome else "open",
        result=outcome.text if outcome and not is_hidden else "",
        time=last.updated,
        effects=effects,
        tasks=tasks,
    )


def _merged(scope: Scope, tasks: Sequence[StoredTask]) -> Scope:
    scopes = [scope, *(task.view.scope for task in tasks)]
    return scope.but(
        tainted_by=next((each.tainted_by for each in scopes if each.tainted_by), None),
        has_private=any(each.has_private for each in scopes),
        unknown_outcomes=tuple(dict.fromkeys(c for each in scopes for c in each.unknown_outcomes)),
    )
