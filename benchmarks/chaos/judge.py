"""The verdict, from what the bodies wrote down."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from benchmarks.chaos.jobs import Job, job_behind, job_name
from benchmarks.chaos.timelines import Reset, Timelines
from tests.harness.big_steps import STAMP, big_step
from tests.harness.recording_body import LoggedEffect
from vagus.core.base import Value
from vagus.core.transcript import call_place
from vagus.core.views import ENDED, ApprovalInfo, AskedCall, CallInfo, TaskInfo

ASKS_TO_REPEAT = "may already have happened"


class Repeats(Value):
    by_reset: int = 0
    by_approval: int = 0
    unasked: list[str] = []


class Failures(Value):
    repeated_effects: list[str]
    unapproved_effects: list[str]
    skipped_effects: list[str]
    incomplete_results: list[str]
    wrong_undos: list[str]
    orders_out_of_turn: list[str]
    lost_orders: list[str]
    lost_reports: list[str]
    wrong_endings: list[str]
    stuck_tasks: list[str]
    left_on_stacks: list[str]
    quit_by_themselves: list[str]


def name_of(effect: LoggedEffect) -> str:
    """A script that ran twice would stamp the same effect differently."""
    return effect.label.partition(STAMP)[0]


def find_repeats(
    effects: Iterable[LoggedEffect],
    timelines: Timelines,
    resets: Sequence[Reset],
    approved: Mapping[str, AskedCall],
) -> Repeats:
    by_reset, by_approval, unasked = 0, 0, []
    seen: defaultdict[str, list[LoggedEffect]] = defaultdict(list)
    # A reset excuses one repeat of each effect. The one that ended first has the fewest uses.
    unused = defaultdict[str, list[Reset]](lambda: sorted(resets, key=lambda reset: reset.ended))
    for effect in sorted(effects, key=lambda effect: timelines.turn_of(effect.call).created):
        name = name_of(effect)
        earlier, approval = seen[name], approved.get(effect.call)
        calls = [each.call for each in earlier]
        if earlier and effect.call not in calls and approval and _asks_to_repeat(approval):
            by_approval += 1
        elif earlier and (reset := _excuse(effect, earlier, timelines, unused[name])):
            unused[name].remove(reset)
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
        # A second worker, sub-task or replacement, made by the nearest task that is above both.
        others = {timelines.turn_of(each.call).task for each in earlier}
        above = {task for other in others for task in timelines.lineage(other)}
        shared = [task for task in timelines.lineage(turn.task) if task in above]
        # An earlier replacement of format 1 has no known maker.
        makers = shared[:1] or {timelines.maker(task) for task in (turn.task, *others)}
        fitting = (reset for reset in resets if reset.task in makers)
    return next(fitting, None)


def _asks_to_repeat(approval: AskedCall) -> bool:
    return ASKS_TO_REPEAT in approval.reason


def by_call(
    approvals: Mapping[str, ApprovalInfo], effects: Iterable[LoggedEffect]
) -> dict[str, AskedCall]:
    """One answer covers the later calls of its turn that the question showed."""
    shown = {
        (call_place(id)[0], asked.arguments["label"]): asked
        for id, approval in approvals.items()
        for asked in approval.also
    }
    places = {effect.call: (call_place(effect.call)[0], effect.label) for effect in effects}
    return {call: shown[place] for call, place in places.items() if place in shown} | {**approvals}


def find_incomplete(job: Job, calls: Sequence[CallInfo]) -> list[str]:
    """Its scripts and teams of workers whose results do not show all their work done."""
    found = []
    for step in job.big_steps:
        big = big_step(step)
        results = [call.result or "" for call in calls if call.arguments == big.arguments]
        if len(results) != 1 or not big.is_whole(results[0]):
            found.append(f"{step} gave {results}")
    return found


def find_wrong_undos(
    jobs: Collection[Job], record: Sequence[LoggedEffect], completed: Collection[str]
) -> list[str]:
    """Marks that were undone more often than made, or that an undo passed over."""
    before = {job.name: job.undone_before for job in jobs}
    marks = [entry for entry in record if entry.tool == "mark"]
    made = Counter(mark.label for mark in marks)
    due = Counter(
        mark.label
        for mark in marks
        if mark.call in completed and mark.time < before[job_behind(mark.label)]
    )
    undone = Counter(entry.label for entry in record if entry.kind == "undo")
    return [
        f"{label} was made {made[label]} times and undone {undone[label]} times"
        for label in made
        if not due[label] <= undone[label] <= made[label]
    ]


def judge(
    jobs: Collection[Job],
    record: Sequence[LoggedEffect],
    tasks: Sequence[TaskInfo],
    calls: Mapping[str, Sequence[CallInfo]],
    standing: Collection[str],
    timelines: Timelines,
    resets: Sequence[Reset],
    approvals: Mapping[str, ApprovalInfo],
) -> tuple[Repeats, Failures]:
    """`calls` are those that each task shows at the end, and `standing` the rows behind them."""
    effects = [entry for entry in record if entry.kind == "effect"]
    approved = by_call(approvals, effects)
    repeats = find_repeats(effects, timelines, resets, approved)
    done = {name_of(effect) for effect in effects if call_place(effect.call)[0] in standing}
    acknowledged = {entry.label for entry in record if entry.kind == "acknowledged"}
    reported = {entry.label for entry in record if entry.kind == "report"}
    by_id = {task.id: task for task in tasks}
    skipped, incomplete, lost, unreported, wrong = [], [], [], [], []
    for job in jobs:
        own = [task for task in tasks if job_name(task.goal) == job.name]
        if not own and (job.owed or job.name in acknowledged):
            lost.append(f"{job.name}, given by {job.route}")
        if len(own) > 1:
            wrong.append(f"{job.name} became {len(own)} tasks")
        for task in own:
            own_calls = calls[task.id]
            while task.replaced_by in by_id:
                task = by_id[task.replaced_by]
            if task.status not in ENDED:
                continue
            if not job.stopped:
                skipped += [label for label in job.labels if label not in done]
                incomplete += find_incomplete(job, own_calls)
            if task.status != job.ending and not (job.stopped and task.status == "cancelled"):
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
        incomplete_results=incomplete,
        wrong_undos=find_wrong_undos(jobs, record, timelines.completed()),
        orders_out_of_turn=[],
        lost_orders=lost,
        lost_reports=unreported,
        wrong_endings=wrong,
        stuck_tasks=[f"{t.id} is {t.status}: {t.doing}" for t in tasks if t.status not in ENDED],
        left_on_stacks=[],
        quit_by_themselves=[],
    )
