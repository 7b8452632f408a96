"""mind_state.json: the stack, goals, self and mood."""

from pathlib import Path
from typing import Any

from bodies.minecraft.importer.bot import Bot
from bodies.minecraft.importer.files import Saved, fields_of, read_object
from bodies.minecraft.importer.people import read_relationships
from bodies.minecraft.importer.records import (
    Needed,
    Phrases,
    Share,
    Word,
    Words,
    in_words,
    labelled,
    short,
)
from bodies.minecraft.importer.stack import read_stack
from vagus.host import Goal, Milestone, latest
from vagus.sdk import one_line

GOALS_KEPT = 20
MILESTONES_KEPT = 30
ABOUT_ITSELF = "notes on itself"


class LongTermGoal(Saved):
    goal: Needed
    milestones: Phrases = []
    current_milestone: int = 0
    notes: Words = ""
    status: Word = "active"


class LifeEvent(Saved):
    event: Needed
    day: Words = ""
    significance: Words = ""


class Identity(Saved):
    personality_traits: Phrases = []
    values: Phrases = []
    self_description: Words = ""


class Feelings(Saved):
    satisfaction: Share = 0.5
    stress: Share = 0


def read_mind_state(bot: Bot, path: Path) -> None:
    state = fields_of(read_object(path))
    read_stack(bot, path, state.get("task_stack"))
    _strategy(bot, state.get("strategic_goal"))
    for name, read in (("goal_hierarchy", _goals), ("self_awareness", _self)):
        read(bot, path, fields_of(bot.notes.part(dict, state.get(name), path, name)))
    mental = fields_of(state.get("mental_state"))
    if mood := bot.notes.part(Feelings, mental.get("mood"), path, "mood"):
        spirits = max(2 * mood.satisfaction - 1 - mood.stress, -1)
        bot.character = bot.character.but(spirits=round(spirits, 2))
    if in_words(mental.get("focus")):
        bot.notes.leave(path, "Its focus", "the stack says what it attends to.")


def _strategy(bot: Bot, saved: Any) -> None:
    fields = fields_of(saved) if isinstance(saved, dict) else {"goal": saved}
    if goal := in_words(fields.get("goal")):
        bot.character = bot.character.but(strategic_goal=one_line(goal, 500))
        if guidance := in_words(fields.get("strategic_guidance")):
            bot.remember(ABOUT_ITSELF, "fact", f'On "{one_line(goal)}": {guidance}')


def _goals(bot: Bot, path: Path, saved: dict[str, Any]) -> None:
    vision = saved.get("life_vision")
    vision = fields_of(vision).get("vision") if isinstance(vision, dict) else vision
    goals = []
    for each in bot.notes.each(LongTermGoal, saved.get("long_term_goals"), path, "goal"):
        if each.status in ("completed", "abandoned"):
            text = labelled((f"A goal that I {each.status}", each.goal), ("Notes", each.notes))
            bot.remember(ABOUT_ITSELF, "fact", text)
            continue
        milestones = (
            Milestone(text=one_line(text), reached=at < each.current_milestone)
            for at, text in enumerate(each.milestones[:MILESTONES_KEPT])
        )
        goals.append(Goal(text=one_line(each.goal, 500), milestones=tuple(milestones)))
        if each.notes:
            bot.remember(ABOUT_ITSELF, "fact", f'On "{one_line(each.goal)}": {each.notes}')
    why = f"an agent moves in with at most {GOALS_KEPT} goals."
    bot.notes.leave(path, [goal.text for goal in goals[GOALS_KEPT:]], why)
    bot.character = bot.character.but(
        vision=one_line(in_words(vision), 1_000), goals=tuple(goals[:GOALS_KEPT])
    )
    for event in bot.notes.each(LifeEvent, saved.get("life_events"), path, "life event"):
        day = event.day and f"On day {event.day}"
        text = labelled((day, event.event), ("Significance", event.significance))
        bot.remember("life events", "fact", text)
    if in_words(fields_of(saved.get("task_plan")).get("steps")):
        bot.notes.leave(path, "task_plan", "BrainCraft runs the task stack, and never this.")


def _self(bot: Bot, path: Path, saved: dict[str, Any]) -> None:
    if identity := bot.notes.part(Identity, saved.get("identity"), path, "identity"):
        bot.character = bot.character.but(
            traits=latest(short(identity.personality_traits, 60)),
            values=latest(short(identity.values, 60)),
        )
        text = labelled(("How I see myself", identity.self_description))
        bot.remember(ABOUT_ITSELF, "fact", text, "self")
    skills = fields_of(saved.get("skill_assessment"))
    for skill, assessment in skills.items():
        if notes := in_words(fields_of(assessment).get("notes")):
            bot.remember(ABOUT_ITSELF, "fact", f"My skill at {in_words(skill)}: {notes}", skill)
    if skills:
        bot.notes.leave(path, "Skill levels", "Vagus counts how its calls really end.")
    read_relationships(bot, path, saved.get("relationships"))
