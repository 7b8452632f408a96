"""The verdict, from what the bodies wrote down."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from benchmarks.chaos.jobs import Job, job_name
from benchmarks.chaos.timelines import Reset, Timelines
from tests.harness.recording_body import LoggedEffect
from vagus.core.base import Value
from vagus.core.views import ENDED, ApprovalInfo, TaskInfo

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
    effects: Iterable[LoggedEffect],
    timelines: Timelines,
    resets: Sequence[Reset],
    approved: Mapping[str, ApprovalInfo],
) -> Repeats:
    by_reset, by_approval, unasked = 0, 0, []
    seen: defaultdict[str, list[LoggedEffect]] = defaultdict(list)
    # A reset excuses one repeat of each effect. The one that ended first has the fewest uses.
    unused = defaultdict[str, list[Reset]](lambda: sorted(resets, key=lambda reset: reset.ended))
    for effect in sorted(effects, key=lambda effect: timelines.turn_of(effect.call).created):
        earlier, approval = seen[effect.label], approved.get(effect.call)
        calls = [each.call for each in earlier]
        if earlier and effect.call not in calls and approval and _asks_to_repeat(approval):
            by_approval += 1
        elif earlier and (reset := _excuse(effect, earlier, timelines, unused[effect.label])):
            unused[effect.label].remove(reset)
            by_reset += 1
        elif earlier:
            unasked.append(f"{effect.label} by call {effect.call}, after {', '.join(calls)}")
        earlier.append(effect)
    return Repeats(by_reset=by_reset, by_approval=by_approval, unasked=unasked)


def _excuse(
    effect: LoggedEffect,
    earlier: Sequence[LoggedEffect],
    timelines: Timelines,
    resets: Iterable[Reset],
) -> Reset | None:
    """The reset that abandoned the earlier call, so that this one came in its place."""
    if any(timelines.follows(effect.call, each.call) for each in earlier):
        return None
    turn = timelines.turn_of(effect.call)
    resets = [reset for reset in resets if reset.asked <= turn.created]
    if own := [each for each in earlier if timelines.turn_of(each.call).task == turn.task]:
        made = timelines.turn_of(own[-1].call).created
        fitting = (
            reset
            for reset in resets
            if reset.task == turn.task and reset.back_to <= own[-1].time and made <= reset.ended
        )
    else:
        # A second sub-task or replacement. A task names only its latest replacement.
        tasks = {turn.task, *(timelines.turn_of(each.call).task for each in earlier)}
        makers = {timelines.maker(task) for task in tasks}
        fitting = (reset for reset in resets if reset.task in makers)
    return next(fitting, None)


def _asks_to_repeat(approval: ApprovalInfo) -> bool:
    return ASKS_TO_REPEAT in approval.reason


def judge(
    jobs: Collection[Job],
    record: Sequence[LoggedEffect],
    tasks: Sequence[TaskInfo],
    standing: Collection[str],
    timelines: Timelines,
    resets: Sequence[Reset],
    approved: Mapping[str, ApprovalInfo],
) -> tuple[Repeats, Failures]:
    """`standing` holds the calls that the tasks show at the end."""
    effects = [entry for entry in record if entry.kind == "effect"]
    repeats = find_repeats(effects, timelines, resets, approved)
    done = {effect.label for effect in effects if effect.call in standing}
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
            while task.replaced_by in by_id:
                task = by_id[task.replaced_by]
            if task.status not in ENDED:
                continue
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
            if effect.tool == "blast" and effect.call not in approved
        ],
        skipped_effects=skipped,
        lost_orders=lost,
        lost_reports=unreported,
        wrong_endings=wrong,
        stuck_tasks=[f"{t.id} is {t.status}: {t.doing}" for t in tasks if t.status not in ENDED],
        left_on_stacks=[],
        quit_by_themselves=[],
    )
