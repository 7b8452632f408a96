"""What an agent has missed, by the database: its tasks' latest claims, and orders."""

from dataclasses import dataclass

from vagus.core import status, stubs
from vagus.core.stack import Claim
from vagus.core.task import TaskState
from vagus.recovery import migrations
from vagus.tasks.store import Tasks

# An answer must fit one message to Temporal, so a big one comes in parts.
MOST_TASKS = 200
MOST_ORDER_CHARACTERS = 200_000


@dataclass(frozen=True)
class Repair:
    tasks: Tasks

    async def missed(self, request: stubs.Repair) -> stubs.Missed:
        stacks = {task: name for name, slots in request.stamps.items() for task in slots}
        known = {task: stamp for slots in request.stamps.values() for task, stamp in slots.items()}
        stamps = await self.tasks.stamps(request.agent)

        newer = [task for task, stamp in stamps.items() if stamp > known.get(task, 0)]
        newer.sort(key=lambda task: task in known)
        saved = await self.tasks.checkpoints(newer[:MOST_TASKS])
        claims = [
            status.claim_of(migrations.state(TaskState, saved[task]["state"])).but(
                stamp=saved[task]["stamp"]
            )
            for task in newer
            if task in saved
        ]
        # A task that is new to the agent may claim a sub-task that has ended since.
        has_more = any(claim.task not in known for claim in claims) or len(saved) == MOST_TASKS

        closed = tuple(task for task in known if task not in stamps)
        rows = {task.view.scope.id: task for task in await self.tasks.named(closed)}
        for task in closed:
            row = rows.get(task)
            outcome = row.view.outcome if row else None
            # One with no row has yet to begin, unless it has claimed.
            if outcome or (row is None and known[task]):
                child = outcome.replaced_by if outcome else None
                stamp = max(known[task], row.stamp if row else 0)
                claims.append(
                    Claim(task=task, stack=stacks[task], ended=True, child=child, stamp=stamp)
                )

        heard = {*known, *request.unread}
        unheard = tuple(task for task, stamp in stamps.items() if not stamp and task not in heard)
        orders, size = [], 0
        for row in await self.tasks.named(unheard[:MOST_TASKS]):
            if row.view.order and size < MOST_ORDER_CHARACTERS:
                orders.append(row.view.order)
                size += len(row.view.order.model_dump_json())
        has_more = has_more or 0 < len(orders) < len(unheard)
        return stubs.Missed(claims=tuple(claims), orders=tuple(orders), has_more=has_more)
