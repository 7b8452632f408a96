"""The verdict, from what the bodies wrote down."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from benchmarks.chaos.body import LoggedEffect
from benchmarks.chaos.jobs import Job, job_name
from benchmarks.chaos.timelines import Timelines
from vagus.core.base import Value
from vagus.core.views import ENDED, ApprovalInfo, TaskInfo
from vagus.temporal import task_workflow

ASKS_TO_REPEAT = "may already have happened"


class Repeats(Value):
    by_reset: int = 0
    by_approval: int = 0
    unasked: list[str] = []


class Failures(Value):
    repeated_effects: list[str]
    unapproved_effects: list[str]
    skipped_effects: list[str]
    lost_orders: list[str]
    lost_reports: list[str]
    wrong_endings: list[str]
    stuck_tasks: list[str]
    left_on_stacks: list[str]
    quit_by_themselves: list[str]


def find_repeats(
    effects: Iterable[LoggedEffect], timelines: Timelines, approved: Mapping[str, ApprovalInfo]
) -> Repeats:
    by_reset, by_approval, unasked = 0, 0, []
    calls: defaultdict[str, list[str]] = defaultdict(list)
    for effect in sorted(effects, key=lambda effect: effect.time):
        earlier, approval = calls[effect.label], approved.get(effect.call)
        if earlier and all(timelines.parted(effect.call, call) for call in earlier):
            by_reset += 1
        elif earlier and effect.call not in earlier and approval and _asks_to_repeat(approval):
            by_approval += 1
        elif earlier:
            unasked.append(f"{effect.label} by call {effect.call}, after {', '.join(earlier)}")
        earlier.append(effect.call)
    return Repeats(by_reset=by_reset, by_approval=by_approval, unasked=unasked)


def _asks_to_repeat(approval: ApprovalInfo) -> bool:
    return ASKS_TO_REPEAT in approval.reason


def judge(
    jobs: Collection[Job],
    record: Sequence[LoggedEffect],
    tasks: Sequence[TaskInfo],
    timelines: Timelines,
    approved: Mapping[str, ApprovalInfo],
) -> tuple[Repeats, Failures]:
    effects = [entry for entry in record if entry.kind in ("effect", "risky effect")]
    repeats = find_repeats(effects, timelines, approved)
    acknowledged = {entry.label for entry in record if entry.kind == "acknowledged"}
    reported = {entry.label for entry in record if entry.kind == "report"}
    by_id = {task.id: task for task in tasks}
    skipped, lost, unreported, wrong = [], [], [], []
    for job in jobs:
        own = [task for task in tasks if job_name(task.goal) == job.name]
        if not own and (job.owed or job.name in acknowledged):
            lost.append(f"{job.name}, given by {job.route}")
        if len(own) > 1:
            wrong.append(f"{job.name} became {len(own)} tasks")
        for task in own:
            standing = timelines.standing(task_workflow(task.id))
            while task.replaced_by in by_id:
                task = by_id[task.replaced_by]
            if task.status not in ENDED:
                continue
            done = {effect.label for effect in effects if effect.call in standing}
            skipped += [label for label in job.labels if label not in done]
            if task.status != job.ending:
                wrong.append(f"{job.name} (task {task.id}) is {task.status}: {task.result}")
            if job.route == "body" and job.name not in reported:
                unreported.append(job.name)
    return repeats, Failures(
        repeated_effects=repeats.unasked,
        unapproved_effects=[
            f"{effect.label} by call {effect.call}"
            for effect in effects
            if effect.kind == "risky effect" and effect.call not in approved
        ],
        skipped_effects=skipped,
        lost_orders=lost,
        lost_reports=unreported,
        wrong_endings=wrong,
        stuck_tasks=[f"{t.id} is {t.status}: {t.doing}" for t in tasks if t.status not in ENDED],
        left_on_stacks=[],
        quit_by_themselves=[],
    )
