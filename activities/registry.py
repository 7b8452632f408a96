"""Every activity, bound to its stub."""

from activities.calls import Calls
from activities.declare import Activity, implement
from activities.judgement import Judgement
from activities.models import Models
from activities.records import Records
from activities.rewinding import Rewinding
from activities.scribe import Scribe
from activities.survey import Surveyor
from activities.thinking import Thinking
from prompts.renderer import Prompts
from vagus.domain import stubs
from vagus.services.brain import Brain


def all_activities(brain: Brain, prompts: Prompts) -> list[Activity]:
    models, scribe = Models(brain), Scribe(brain, prompts)
    records = Records(brain, scribe)
    surveyor = Surveyor(brain, records)
    judgement = Judgement(brain, models, scribe)
    thinking = Thinking(brain, models, scribe)
    calls = Calls(brain, scribe)
    rewinding = Rewinding(brain)
    return [
        implement(stubs.LOAD_LIMITS, records.load_limits),
        implement(stubs.BEGIN, records.begin),
        implement(stubs.PUBLISH, records.publish),
        implement(stubs.REFUSE, records.refuse),
        implement(stubs.IS_ONLINE, records.is_online),
        implement(stubs.LOOK_AT_TASK, records.look_at),
        implement(stubs.START_AGENT, surveyor.start_agent),
        implement(stubs.SURVEY, surveyor.survey),
        implement(stubs.JUDGE, judgement.judge),
        implement(stubs.PLAN, judgement.plan),
        implement(stubs.REVISE, judgement.revise),
        implement(stubs.DECIDE, judgement.decide),
        implement(stubs.CHECK, judgement.check),
        implement(stubs.OPEN_STEP, thinking.open_step),
        implement(stubs.THINK, thinking.think),
        implement(stubs.RUN_CALL, calls.run),
        implement(stubs.STOP_CALL, calls.stop),
        implement(stubs.CLOSE_CALL, calls.close),
        implement(stubs.HALT, rewinding.halt),
        implement(stubs.UNDO, rewinding.undo),
        implement(stubs.RESET, rewinding.reset),
    ]
