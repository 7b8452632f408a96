"""What a person sees in Temporal's Web UI."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from temporalio import workflow
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from vagus.core import status
from vagus.core.agent import AgentState
from vagus.core.base import one_line
from vagus.core.stack import Slot
from vagus.core.task import Delegating, TaskState
from vagus.temporal import (
    WORKFLOW_TASK_TIMEOUT,
    agent_workflow,
    keyword,
    plain,
    shown_as,
    task_workflow,
)

STEPS_AROUND = 8
ENTRIES_SHOWN = 30


async def start_task(task: TaskState) -> bool:
    """Start a task as a child workflow. False if its id has been used."""
    shown = shown_as(task)
    try:
        child = await workflow.start_child_workflow(
            shown.type,
            task,
            id=shown.id,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            parent_close_policy=workflow.ParentClosePolicy.ABANDON,
            cancellation_type=workflow.ChildWorkflowCancellationType.ABANDON,
            task_timeout=WORKFLOW_TASK_TIMEOUT,
            static_summary=shown.summary,
            search_attributes=shown.attributes,
        )
    except WorkflowAlreadyStartedError:
        return False
    # Nobody awaits it, and asyncio would complain of the error that a reset or a termination gives.
    child.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
    return True


def current_step(task: TaskState, labels: tuple[str, ...]) -> str:
    at = task.step.index
    return keyword(f"{at + 1}/{len(labels)} {labels[at]}") if labels[at:] else "Not planned yet"


def task_details(task: TaskState, labels: tuple[str, ...]) -> str:
    view, step = status.view_of(task), task.step.index
    lines = [f"**{plain(one_line(task.goal))}**", ""]
    said = task.outcome.text if task.outcome else view.doing
    label = "" if task.workers and not task.paused else f"{view.status.capitalize()}: "
    lines += [label + plain(one_line(said, 600)), ""]
    first = max(0, step - STEPS_AROUND)
    for at, label in enumerate(labels[first : step + STEPS_AROUND], first):
        mark = "✓" if at < step or view.status == "done" else "▶" if at == step else "○"
        lines.append(f"{at + 1}. {mark} {plain(label)}")
    links = [_link(f"Agent {task.scope.agent}", agent_workflow(task.scope.agent))]
    if task.parent:
        links.append(_link("Parent task", task_workflow(task.parent)))
    if isinstance(task.at, Delegating):
        links.append(_link(task.at.goal, task_workflow(task.at.child)))
    if task.workers:
        lines += ["", "**Workers that are running**", ""]
        lines += [f"- {_link(f'Worker {id}', task_workflow(id))}" for id in task.workers.running]
        links += _its_workers(task)
    return "\n".join([*lines, "", " · ".join(links), *_refusals(task.refused_signals)])


def _its_workers(task: TaskState) -> list[str]:
    """Relationships shows only the children of this run."""
    its = f'ParentWorkflowId="{task_workflow(task.id)}"'
    failed = f'{its} AND TaskStatus="failed"'
    return [_search("All its workers", its), _search("Those that failed", failed)]


def agent_details(agent: AgentState) -> str:
    lines = [] if agent.stacks else ["Idle: no open task.", ""]
    room = ENTRIES_SHOWN
    for name, stack in list(agent.stacks.items())[:ENTRIES_SHOWN]:
        shown = _as_tree(stack)[: max(room, 1)]
        room -= len(shown)
        lines += [f"**Stack {plain(name)}**: {len(stack)} open, top first", ""]
        lines += [*(_entry(slot, depth, agent) for depth, slot in shown), ""]
    lines.append(_search("All its tasks", f'AgentId="{agent.name}"'))
    return "\n".join([*lines, *_refusals(agent.refused_signals)])


def _as_tree(stack: Sequence[Slot]) -> list[tuple[int, Slot]]:
    """Top first, with each task's workers under it."""
    slots = {slot.task: slot for slot in stack}
    workers = {id for slot in stack for id in slot.workers}

    def branch(slot: Slot, depth: int) -> Iterator[tuple[int, Slot]]:
        yield depth, slot
        for id in slot.workers:
            yield from branch(slots[id], depth + 1) if id in slots else ()

    tops = (slot for slot in reversed(stack) if slot.task not in workers)
    return [each for slot in tops for each in branch(slot, 0)]


def _entry(slot: Slot, depth: int, agent: AgentState) -> str:
    if slot.task in agent.helps:
        standing = "asks for help"
    elif slot.holds:
        standing = "running"
    elif slot.parked:
        standing = "parked"
    elif slot.workers:
        standing = "waits for its workers"
    else:
        standing = "waits for its sub-task" if slot.child else "waits for its turn"
    # The Web UI runs the items of a nested list together.
    indent = "\u2003" * depth + "↳ " if depth else ""
    return f"- {indent}{_link(slot.goal or slot.task, task_workflow(slot.task))}: {standing}"


def _link(text: str, workflow_id: str) -> str:
    return f"[{plain(one_line(text, 80))}]({_workflows()}/{quote(workflow_id, safe='')})"


def _search(text: str, query: str) -> str:
    return f"[{text}]({_workflows()}?query={quote(query)})"


def _workflows() -> str:
    return f"/namespaces/{quote(workflow.info().namespace)}/workflows"


def _refusals(refusals: tuple[str, ...]) -> list[str]:
    return [f"\n⚠ {plain(refusal)}" for refusal in refusals]
