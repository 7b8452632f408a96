"""The prompt variables. Each public function here is one: `goal` is `$GOAL`."""

import json

from vagus.core.avatars import SUMMARY_CHARACTERS
from vagus.core.base import one_line
from vagus.memory.types import Memory
from vagus.mind.context import PromptContext
from vagus.mind.types import Relationship

STEPS_AROUND = 15
SKILLS_SHOWN = 10
MEMORY_CHARACTERS = 900
KEPT_CHARACTERS = 1_500


def name(context: PromptContext) -> str:
    """The agent's name."""
    return context.agent.capitalize()


def now(context: PromptContext) -> str:
    """The local date and time. In a system prompt it would spoil the provider's cache."""
    return context.now.strftime("%A %Y-%m-%d %H:%M")


def goal(context: PromptContext) -> str:
    """The order, in the words it was given in."""
    return context.goal


def requester(context: PromptContext) -> str:
    """Whom the task acts for."""
    who = context.requester
    return {"owner": "the owner", "guest": f"the guest {who.name}", "agent": "yourself"}[who.kind]


def folder(context: PromptContext) -> str:
    """The folder that the order was given in, if any."""
    return context.folder or ""


def standing_instructions(context: PromptContext) -> str:
    """The owner's, oldest first. Empty for guests, confined tasks and the agent's own goals."""
    return "\n".join("- " + text.replace("\n", "\n  ") for text in context.standing_instructions)


def folder_conventions(context: PromptContext) -> str:
    """What the folder's own files say about working in it. Only when planning and deciding."""
    return context.conventions


def devices(context: PromptContext) -> str:
    """The devices, whether each is online, and which the owner used last."""
    first = sorted(context.devices, key=lambda device: (not device.used_last, not device.online))
    return "; ".join(
        device.name
        + (f' "{device.display_name}"' if device.display_name != device.name else "")
        + (" (online" if device.online else " (offline")
        + (", the owner used it last)" if device.used_last else ")")
        for device in first
    )


def tools(context: PromptContext) -> str:
    """The devices' tools that are offered, a line each."""
    return "\n".join(f"- {tool.name}: {tool.description}" for tool in context.tools)


def surroundings(context: PromptContext) -> str:
    """What the ordering device sees, such as its folder. Only when planning and opening a step."""
    return context.surroundings


def steps(context: PromptContext) -> str:
    """The plan, numbered, with the current step marked. Empty for a plan of one step."""
    if len(context.steps) < 2:
        return ""
    first = max(0, context.step - STEPS_AROUND)
    return "\n".join(
        f"{at + 1}. {text}" + (" (done)" if at < context.step else " (now)" * (at == context.step))
        for at, text in enumerate(context.steps[first : context.step + STEPS_AROUND], first)
    )


def step(context: PromptContext) -> str:
    """The current step's number and text."""
    return f"{context.step + 1}. {context.steps[context.step]}" if context.steps else ""


def active_task(context: PromptContext) -> str:
    """The order in hand and its current step; in a chat, the task on top."""
    if context.goal:
        return f"{context.goal} (step {step(context)})" if context.steps else context.goal
    return next((task.goal for task in context.stack if task.status == "active"), "")


def errors(context: PromptContext) -> str:
    """Why the earlier attempts at this step failed, oldest first."""
    return "\n".join(f"- {error}" for error in context.errors)


def task_stack(context: PromptContext) -> str:
    """The open tasks, top first. In a chat, a help request, a judgement, and an avatar's work."""
    return "\n".join(
        f"- {task.id + ': ' if task.id else ''}{task.goal} "
        f"({task.status}{': ' + task.doing if task.doing else ''})"
        for task in context.stack
    )


def work(context: PromptContext) -> str:
    """The calls made so far and their results. Only when checking, deciding and summarising."""
    return context.work


def detail(context: PromptContext) -> str:
    """In a note, what the note is about: an error, a reason or a report."""
    return context.detail


def memories(context: PromptContext) -> str:
    """Remembered facts, words, ideas and passages that bear on the order or the message."""
    return "\n".join(
        f"- [{_whence(memory)}] {one_line(memory.text, MEMORY_CHARACTERS)}"
        for memory in context.memories
        if memory.kind != "lesson"
    )


def _whence(memory: Memory) -> str:
    if memory.kind == "document" and memory.source:
        return one_line(memory.source)
    said = f"{memory.speaker or 'the owner'} said" if memory.kind == "turn" else memory.kind
    return f"{said}, {memory.time:%Y-%m-%d}"


def past_work(context: PromptContext) -> str:
    """Ended tasks and earlier changes that bear on the order or the message."""
    return "\n".join(context.past_work)


def learned_experience(context: PromptContext) -> str:
    """Lessons from earlier orders like this one."""
    return "\n".join(f"- {memory.text}" for memory in context.memories if memory.kind == "lesson")


def skills(context: PromptContext) -> str:
    """The skills' names and descriptions, and the instructions of those loaded or set off."""
    return "\n\n".join(filter(None, [context.skill_list, *context.skills]))


def personality(context: PromptContext) -> str:
    """The agent's traits."""
    return ", ".join(context.mind.traits)


def values(context: PromptContext) -> str:
    """What the agent holds to."""
    return ", ".join(context.mind.values)


def mood(context: PromptContext) -> str:
    """One word, from how its latest tasks ended."""
    return context.mind.mood.word(context.now)


def life_vision(context: PromptContext) -> str:
    """What the agent lives for."""
    return context.mind.vision


def life_goals(context: PromptContext) -> str:
    """Its long-term goals, with their milestones."""
    return "\n".join(
        f"- {goal.text}"
        + "".join(f"\n  [{'x' if mark.reached else ' '}] {mark.text}" for mark in goal.milestones)
        for goal in context.mind.goals
    )


def current_goal(context: PromptContext) -> str:
    """The strategic goal that it works towards now."""
    return context.mind.strategic_goal


def skill_summary(context: PromptContext) -> str:
    """How its tasks, and the calls of the tools that it used last, have really ended."""
    records = [("tasks", context.mind.tasks), *list(context.mind.skills.items())[-SKILLS_SHOWN:]]
    return "; ".join(
        f"{name}: {record.worked} of {record.worked + record.failed} worked"
        for name, record in records
        if record.worked or record.failed
    )


def relationship(context: PromptContext) -> str:
    """Trust in the person at hand, what they like, and moments that mattered."""
    known = context.relationship
    if known is None or (context.requester.kind == "owner" and not known.thoughts):
        return ""
    return _impression(known)


def _impression(known: Relationship) -> str:
    parts = {
        "Trust": f"{known.trust:.0%}, after {known.dealings} dealings",
        "Your thoughts": known.thoughts,
        "They like": ", ".join(known.likes),
        "Moments": "; ".join(known.moments[-3:]),
    }
    return " ".join(f"{label}: {text.rstrip('.')}." for label, text in parts.items() if text)


def experiences(context: PromptContext) -> str:
    """What has lately happened. Only when contemplating and setting a goal."""
    return "\n".join(
        f"- {event.kind}: {' -> '.join(filter(None, [event.goal, event.text]))}"
        + "".join(f"\n  Error: {error}" for error in event.errors)
        for event in context.experiences
    )


def sight(context: PromptContext) -> str:
    """What an avatar's body says of itself and its surroundings. Empty in a system prompt."""
    lines = (
        f"{name.replace('_', ' ').capitalize()}: {text}"
        for name, text in context.sight.sections.items()
        if text
    )
    return context.sight.summary or "\n".join(lines)[:SUMMARY_CHARACTERS]


def chat_context(context: PromptContext) -> str:
    """The latest public words in an avatar's world. Left out of the owner's work."""
    return context.sight.chat


def code_docs(context: PromptContext) -> str:
    """The functions that code for an avatar may call."""
    return context.code_docs


def kept_code(context: PromptContext) -> str:
    """An avatar's calls that worked for steps like this one."""
    return "\n".join(
        f"- {call.text}: {json.dumps(call.arguments, ensure_ascii=False)[:KEPT_CHARACTERS]}"
        for call in context.kept
    )


def short_term_memory(context: PromptContext) -> str:
    """How an avatar's last few tasks ended, and what its reflexes last did."""
    events = [(e.time, f"{e.kind}: {e.goal} -> {one_line(e.text, 120)}") for e in context.lately]
    events += [(e.time, f"reflex: {one_line(e.text, 120)}") for e in context.reflexes]
    return "\n".join(f"- {text}" for _, text in sorted(events))


def player_relationships(context: PromptContext) -> str:
    """What an avatar thinks of the players that it knows; for a player, of them alone."""
    return "\n".join(
        f"- {known.person.rpartition('@')[0]}: {_impression(known)}" for known in context.players
    )
