"""The tools through which a model gives a structured answer. They act on no device."""

from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field, field_validator, model_validator

from vagus.core.base import Value
from vagus.core.expectations import Expected
from vagus.core.orders import Decision, DecisionKind, Text

MAX_PLANNED_STEPS = 200


class ModelTool(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    tool: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        # Models fill arguments that they do not need with null or "".
        if not isinstance(data, dict):
            return data
        needed = {name for name, field in cls.model_fields.items() if field.is_required()}
        return {key: value for key, value in data.items() if value or key in needed}


Files = Annotated[list[Annotated[Text, Field(max_length=1_000)]], Field(max_length=200)]


class MakeShortPlan(ModelTool):
    """Give the steps that carry out the order, and the files that it makes or changes."""

    tool = "plan"
    steps: Annotated[list[Text], Field(min_length=1, max_length=MAX_PLANNED_STEPS)]
    writes: Files = []

    @field_validator("writes", "removes", "exists", mode="before", check_fields=False)
    @classmethod
    def _as_list(cls, files: Any) -> Any:
        return [files] if isinstance(files, str) else files

    def expected(self) -> Expected:
        return Expected.model_validate(self.model_dump()).at_the_end()


class MakePlan(MakeShortPlan):
    """Give the steps that carry out the order, and what must hold at the end. Code checks that,
    so give only what is certain whatever the steps find. Files are paths or globs."""

    writes: Annotated[Files, Field(description="Files that were made or changed")] = []
    removes: Annotated[Files, Field(description="Files that are gone")] = []
    exists: Annotated[Files, Field(description="Files that are there, changed or not")] = []
    acts: Annotated[bool, Field(description="Something else was changed or sent")] = False


class StepDone(ModelTool):
    """The current step is finished. Say what came of it."""

    tool = "step_done"
    result: str


class RunStepDone(StepDone):
    """The current step is finished. Say what came of it."""

    quiet: Annotated[bool, Field(description="Tell nobody of this run")] = False


class StepFailed(ModelTool):
    """This attempt at the step did not work."""

    tool = "step_failed"
    reason: str


class AskForHelp(ModelTool):
    """The step cannot be done as it stands."""

    tool = "ask_for_help"
    reason: str


class AskPerson(ModelTool):
    """Ask whoever gave the order something that only they know, and wait for the reply."""

    tool = "ask_person"
    question: Text


class ReviseSteps(ModelTool):
    """Replace the steps that come after the current one."""

    tool = "revise_steps"
    steps: Annotated[list[Text], Field(max_length=MAX_PLANNED_STEPS)]


class Decide(ModelTool):
    """Answer a task's request for help."""

    tool = "decide"
    decision: DecisionKind
    steps: Annotated[list[Text], Field(max_length=MAX_PLANNED_STEPS)] = []
    goal: str = ""
    guidance: str = ""

    @model_validator(mode="after")
    def _complete(self) -> "Decide":
        self.as_decision()
        return self

    def as_decision(self) -> Decision:
        return Decision(
            decision=self.decision,
            steps=tuple(self.steps),
            goal=self.goal or None,
            guidance=self.guidance,
        )


class JudgeOrder(ModelTool):
    """Accept or refuse a guest's order, with a reply to them."""

    tool = "judge_order"
    accept: bool
    reply: str = ""


class Verdict(ModelTool):
    """Say whether the calls really carried out the order."""

    tool = "verdict"
    reason: str
    achieved: bool


STEP_TOOLS: tuple[type[ModelTool], ...] = (StepDone, StepFailed, AskForHelp, ReviseSteps)
# In a run of a schedule or a rule.
RUN_STEP_TOOLS: tuple[type[ModelTool], ...] = (RunStepDone, *STEP_TOOLS[1:])
