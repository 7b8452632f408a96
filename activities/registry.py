"""Every activity, bound to its stub."""

from functools import partial

from activities.beginning import Beginning
from activities.chat import Chat
from activities.chat_opening import ChatOpening
from activities.declare import Activity, Work, implement, joinable
from activities.lifecycle import Lifecycle
from activities.mind.contemplation import Contemplation
from activities.mind.facts import Facts
from activities.model.asking import ModelProfiles, Models
from activities.model.context import ContextBuilder
from activities.model.surroundings import Surroundings
from activities.model.turn import ModelTurn
from activities.planning import Planning
from activities.repair import Repair
from activities.rewinding import Rewinding
from activities.steps import Thinking
from activities.tools.builtins.context import ToolServices
from activities.tools.calls import ToolCalls
from activities.tools.dispatch import Dispatch
from activities.tools.handing_over import HandingOver
from activities.tools.results import Results
from activities.tools.scripts.stepping import Scripts
from activities.tools.toolbox import Toolboxes
from activities.triggers import Triggers
from activities.undoing import Undoing
from activities.workers import Workers
from prompts.renderer import Prompts
from skills.library import Library
from vagus.brain import Brain
from vagus.core import stubs
from vagus.core.loop import CallEnd
from vagus.core.stubs import In, Out, Stub
from vagus.core.tools import ASK_MODEL


def models_of(brain: Brain) -> Models:
    store, live = brain.store, brain.live
    profiles = ModelProfiles(store, live)
    return Models(store, live, brain.router, brain.artifacts, brain.chats, profiles)


def all_activities(brain: Brain, prompts: Prompts) -> list[Activity]:
    store, live, models = brain.store, brain.live, models_of(brain)
    profiles, library = models.profiles, Library(store.skills, brain.bus)
    toolboxes = Toolboxes(store, brain.bus, profiles)
    results = Results(store, brain.artifacts, profiles)
    surroundings = Surroundings(store, brain.router)
    builder = ContextBuilder(
        store, live, brain.memory, library, profiles, toolboxes, surroundings, prompts
    )
    turn = ModelTurn(store, profiles, models, builder)
    services = ToolServices(
        store,
        live,
        brain.artifacts,
        brain.memory,
        brain.agents,
        brain.tasks,
        brain.triggers,
        brain.events,
        brain.undos,
        brain.chats,
        brain.forgetting,
        library,
        toolboxes,
        models,
    )
    dispatch = partial(
        Dispatch, store, brain.router, brain.artifacts, profiles, toolboxes, results, services
    )
    lifecycle = Lifecycle(
        store,
        live,
        brain.router,
        brain.chats,
        brain.triggers,
        brain.approvals,
        brain.undos,
        toolboxes,
        builder,
    )
    planning = Planning(store, live, brain.router, profiles, models, builder)
    thinking = Thinking(store, live, turn, builder)
    calls = ToolCalls(
        store,
        live,
        brain.router,
        brain.artifacts,
        toolboxes,
        results,
        builder,
        dispatch,
    )
    handing_over = HandingOver(
        store, live, brain.artifacts, brain.agents, brain.tasks, builder, calls
    )
    scripts = Scripts(store, live, toolboxes, builder, calls)
    beginning = Beginning(store, brain.agents, builder)
    opening = ChatOpening(
        store, live, brain.artifacts, brain.memory, brain.agents, profiles, builder, handing_over
    )
    chat = Chat(store, live, brain.memory, brain.chats, brain.undos, library, turn, builder)
    facts = Facts(store, brain.memory, brain.chats, profiles, models, builder)
    contemplation = Contemplation(
        store, brain.temporal, brain.bus, brain.memory, brain.agents, brain.tasks, models, builder
    )
    undoing = Undoing(store, brain.router, brain.tasks, brain.chats, brain.undos, services, builder)
    rewinding = Rewinding(store, brain.recovery, brain.tasks, brain.rewinds, undoing)
    triggers = Triggers(store, live, brain.artifacts, brain.tasks, lifecycle)

    afresh = store.erasures.again_if_overtaken

    ask_model = joinable(afresh(calls.run))

    async def run_call(request: stubs.RunCall) -> CallEnd:
        """The one tool that is a model call is run as those are."""
        return await (ask_model if request.call.tool == ASK_MODEL else calls.run)(request)

    def bind(stub: Stub[In, Out], work: Work[In, Out]) -> Activity:
        return implement(stub, work, lifecycle.save)

    return [
        bind(stubs.LOAD_LIMITS, lifecycle.load_limits),
        bind(stubs.BEGIN, afresh(beginning.begin)),
        bind(stubs.REPORT, lifecycle.report),
        bind(stubs.JUDGE, joinable(afresh(planning.judge))),
        bind(stubs.PLAN, joinable(afresh(planning.plan))),
        bind(stubs.REVISE, planning.revise),
        bind(stubs.OPEN_STEP, afresh(thinking.open_step)),
        bind(stubs.CHECK, joinable(afresh(planning.check))),
        bind(stubs.LOOK, lifecycle.look),
        bind(stubs.FIND_TASK, lifecycle.find),
        bind(stubs.THINK, joinable(afresh(thinking.think))),
        bind(stubs.CONVERSE, joinable(afresh(chat.converse))),
        bind(stubs.RUN_CALL, run_call),
        bind(stubs.TRY_READ, afresh(calls.try_read)),
        bind(stubs.JOIN, calls.join),
        bind(stubs.STOP_CALLS, calls.stop),
        bind(stubs.CLOSE_CALLS, calls.close),
        bind(stubs.STEP_SCRIPT, afresh(scripts.step)),
        bind(stubs.STOP_SCRIPT, afresh(scripts.stop)),
        bind(stubs.MUSTER, Workers(store).muster),
        bind(stubs.OPEN_MESSAGE, afresh(opening.open_message)),
        bind(stubs.HAND_OVER, handing_over.hand_over),
        bind(stubs.AWAIT_TASK, afresh(handing_over.await_task)),
        bind(stubs.SEND_ANSWER, afresh(chat.send_answer)),
        bind(stubs.DRAW_FACTS, joinable(facts.draw)),
        bind(stubs.REPAIR, Repair(store.tasks).missed),
        bind(stubs.REFUSE, lifecycle.refuse),
        bind(stubs.DECIDE, joinable(afresh(planning.decide))),
        bind(stubs.USE_IDLE_TIME, contemplation.use_idle_time),
        bind(stubs.CONTEMPLATE, joinable(afresh(contemplation.contemplate))),
        bind(stubs.TEND_TRIGGER, triggers.tend),
        bind(stubs.HALT, rewinding.halt),
        bind(stubs.UNDO_LATER, rewinding.undo),
        bind(stubs.RESTART, rewinding.restart),
        bind(stubs.RELEASE, rewinding.release),
        bind(stubs.STOP_WORK, undoing.stop),
        bind(stubs.TAKE_BACK, undoing.undo),
        bind(stubs.TELL_UNDONE, undoing.tell),
    ]
