"""Every activity, bound to its stub."""

from functools import partial

from activities.chat import Chat
from activities.declare import Activity, implement, joinable
from activities.lifecycle import Records
from activities.mind.contemplation import Contemplation
from activities.mind.facts import Facts
from activities.model.asking import ModelProfiles, Models
from activities.model.context import ContextBuilder
from activities.model.surroundings import Surroundings
from activities.model.turn import ModelTurn
from activities.planning import Planning
from activities.progress import ProgressBoard
from activities.rewinding import Rewinding
from activities.steps import Thinking
from activities.survey import Surveyor
from activities.tools.builtins.context import ToolServices
from activities.tools.calls import Calls
from activities.tools.dispatch import Dispatch
from activities.tools.results import Results
from activities.tools.toolbox import Toolboxes
from activities.triggers import Triggers
from prompts.renderer import Prompts
from skills.library import Library
from vagus.brain import Brain
from vagus.core import stubs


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
        library,
        toolboxes,
    )
    dispatch = partial(
        Dispatch, store, brain.router, brain.artifacts, profiles, toolboxes, results, services
    )
    records = Records(
        store,
        live,
        brain.router,
        brain.agents,
        brain.chats,
        brain.triggers,
        brain.approvals,
        toolboxes,
        builder,
    )
    surveyor = Surveyor(store, brain.temporal, records)
    planning = Planning(store, live, brain.router, profiles, models, builder)
    thinking = Thinking(store, live, turn, builder)
    calls = Calls(
        store,
        live,
        brain.router,
        brain.artifacts,
        brain.agents,
        brain.tasks,
        toolboxes,
        results,
        builder,
        dispatch,
    )
    chat = Chat(
        store,
        live,
        brain.artifacts,
        brain.memory,
        brain.agents,
        brain.chats,
        library,
        profiles,
        turn,
        builder,
    )
    facts = Facts(store, brain.memory, brain.chats, profiles, models, builder)
    contemplation = Contemplation(
        store, brain.temporal, brain.bus, brain.memory, brain.agents, brain.tasks, models, builder
    )
    rewinding = Rewinding(store, brain.temporal, brain.router, brain.tasks, brain.rewinds)
    triggers = Triggers(store, live, brain.artifacts, brain.tasks, records)
    board = ProgressBoard(brain.store.tasks)
    return [
        implement(stubs.LOAD_LIMITS, records.load_limits),
        implement(stubs.BEGIN, records.begin),
        implement(stubs.PUBLISH, records.publish),
        implement(stubs.REFUSE, records.refuse),
        implement(stubs.IS_ONLINE, records.is_online),
        implement(stubs.LOOK_AT_TASK, records.look_at),
        implement(stubs.LOOK_FOR_EVENT, triggers.look_for_event),
        implement(stubs.TEND_TRIGGER, triggers.tend),
        implement(stubs.START_AGENT, surveyor.start_agent),
        implement(stubs.SURVEY, surveyor.survey),
        implement(stubs.JUDGE, joinable(planning.judge)),
        implement(stubs.PLAN, joinable(planning.plan)),
        implement(stubs.REVISE, planning.revise),
        implement(stubs.DECIDE, joinable(planning.decide)),
        implement(stubs.CHECK, joinable(planning.check)),
        implement(stubs.OPEN_STEP, thinking.open_step),
        implement(stubs.THINK, board.showing(joinable(thinking.think))),
        implement(stubs.RUN_CALL, board.showing_first(calls.run)),
        implement(stubs.TRY_READ, board.showing(calls.try_read)),
        implement(stubs.STOP_CALL, calls.stop),
        implement(stubs.CLOSE_CALL, calls.close),
        implement(stubs.OPEN_TURN, chat.open_turn),
        implement(stubs.CONVERSE, joinable(chat.converse)),
        implement(stubs.HAND_OVER, calls.hand_over),
        implement(stubs.CLOSE_TURN, chat.close_turn),
        implement(stubs.DRAW_FACTS, joinable(facts.draw)),
        implement(stubs.USE_IDLE_TIME, contemplation.use_idle_time),
        implement(stubs.CONTEMPLATE, joinable(contemplation.contemplate)),
        implement(stubs.HALT, rewinding.halt),
        implement(stubs.UNDO, rewinding.undo),
        implement(stubs.RESET, rewinding.reset),
    ]
