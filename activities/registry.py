"""Every activity, bound to its stub."""

from activities.chat import Chat
from activities.declare import Activity, implement, joinable
from activities.lifecycle import Records
from activities.mind.contemplation import Contemplation
from activities.mind.facts import Facts
from activities.model.asking import Models
from activities.model.context import ContextBuilder
from activities.planning import Planning
from activities.progress import ProgressBoard
from activities.rewinding import Rewinding
from activities.steps import Thinking
from activities.survey import Surveyor
from activities.tools.calls import Calls
from activities.triggers import Triggers
from prompts.renderer import Prompts
from vagus.brain import Brain
from vagus.core import stubs


def all_activities(brain: Brain, prompts: Prompts) -> list[Activity]:
    models, builder = Models(brain), ContextBuilder(brain, prompts)
    records = Records(brain, builder)
    surveyor = Surveyor(brain, records)
    planning = Planning(brain, models, builder)
    thinking = Thinking(brain, models, builder)
    calls = Calls(brain, builder)
    chat = Chat(brain, models, builder)
    facts = Facts(brain, models, builder)
    contemplation = Contemplation(brain, models, builder)
    rewinding = Rewinding(brain)
    triggers = Triggers(brain, records)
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
