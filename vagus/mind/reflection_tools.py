"""The tools through which a model answers when it draws out facts and contemplates."""

from typing import Annotated, Literal

from pydantic import Field

from vagus.core.model_tools import ModelTool
from vagus.core.orders import Text


class Fact(ModelTool):
    fact: str
    replaces: int | None = Field(None, description="The number of a known fact now untrue")


class KeepFacts(ModelTool):
    """Keep the facts that will still matter in a month. The list may be empty."""

    tool = "keep_facts"
    facts: Annotated[list[Fact], Field(max_length=50)]


class KeepLesson(ModelTool):
    """Keep one lesson for the next order of this kind."""

    tool = "keep_lesson"
    lesson: Text


class ThinkOfPerson(ModelTool):
    """Keep what you now think of this person."""

    tool = "think_of_person"
    thoughts: Text
    likes: list[str] = []
    moment: str = Field("", description="A recent moment with them that mattered")
    trust: Literal["less", "same", "more"] = "same"


class GoalDraft(ModelTool):
    goal: Text
    milestones_reached: list[str] = []
    milestones_ahead: list[str] = []


class ReviewGoals(ModelTool):
    """Keep your vision, your long-term goals and the one to work towards now."""

    tool = "review_goals"
    vision: Text
    goals: Annotated[list[GoalDraft], Field(min_length=1, max_length=10)]
    strategic_goal: Text


class KeepIdea(ModelTool):
    """Keep one useful idea that joins the memories."""

    tool = "keep_idea"
    idea: Text


class DescribeSelf(ModelTool):
    """Keep your traits and your values, each in a word or a few."""

    tool = "describe_self"
    traits: Annotated[list[Text], Field(min_length=1)]
    values: Annotated[list[Text], Field(min_length=1)]


class SetGoal(ModelTool):
    """Set yourself one thing to do now."""

    tool = "set_goal"
    goal: Text
