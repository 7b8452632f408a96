"""Lessons, short-term memory and the memory graph."""

from pathlib import Path
from typing import Any

from bodies.minecraft.importer.bot import Bot
from bodies.minecraft.importer.files import (
    Saved,
    children,
    fields_of,
    read_json,
    read_object,
    read_source,
)
from bodies.minecraft.importer.records import Needed, When, Word, Words, in_words, labelled
from vagus import VagusError
from vagus.sdk import one_line

LATELY = "short-term memories"
LESSON_NODES = ("pattern", "reflection")
EDGES_KEPT = 12


class Insight(Saved):
    timestamp: When = None
    summary: Needed
    details: Any = None


class Lesson(Saved):
    timestamp: When = None
    lesson: Needed
    context: Words = ""


class Event(Saved):
    timestamp: When = None
    content: Words = ""
    detail: Words = ""


class Node(Saved):
    id: Needed
    type: Word = ""
    content: Needed
    metadata: Words = ""
    created_at: When = None


class Edge(Saved):
    source: Words
    target: Words
    relation: Word = "related_to"


def read_experience(bot: Bot, path: Path) -> None:
    saved = fields_of(read_object(path))
    for insight in bot.notes.each(Insight, saved.get("insights"), path, "insight"):
        # The goal is part of it, so that the next order like that one recalls it.
        goal = one_line(in_words(fields_of(insight.details).get("goal")))
        text = labelled((goal and f'From "{goal}"', insight.summary))
        bot.remember("insights", "lesson", text, time=insight.timestamp)
    for each in bot.notes.each(Lesson, saved.get("lessons_learned"), path, "lesson"):
        text = labelled((each.context and f'From "{one_line(each.context)}"', each.lesson))
        bot.remember("lessons", "lesson", text, time=each.timestamp)


def read_short_term(bot: Bot, path: Path) -> None:
    """Mindcraft has a file of the same name."""
    saved = fields_of(read_object(path))
    _events(bot, path, saved.get("short_term"))
    bot.remember(LATELY, "fact", in_words(saved.get("memory")), "summary")
    if goal := in_words(saved.get("self_prompt")):
        bot.character = bot.character.but(strategic_goal=one_line(goal, 500))
    if saved.get("turns"):
        bot.notes.leave(path, "Its last turns", "they are in Mindcraft's own commands.")


def read_working_memory(bot: Bot, path: Path) -> None:
    _events(bot, path, fields_of(read_object(path)).get("timeline"))


def read_working_summary(bot: Bot, path: Path) -> None:
    bot.remember(LATELY, "fact", in_words(read_source(path)))


def _events(bot: Bot, path: Path, saved: object) -> None:
    for event in bot.notes.each(Event, saved, path, "memory"):
        text = labelled(("", event.content), ("", event.detail))
        bot.remember(LATELY, "fact", text, time=event.timestamp)


def read_graph(bot: Bot, folder: Path) -> None:
    """Each node becomes a memory, which says in words where its edges lead."""
    inside = children(folder)
    nodes: dict[str, Node] = {}
    leads: dict[str, list[str]] = {}
    for path, saved in _lists(bot, inside.get("nodes")):
        nodes |= {node.id: node for node in bot.notes.each(Node, saved, path, "node")}
    for path, saved in _lists(bot, inside.get("edges")):
        for edge in bot.notes.each(Edge, saved, path, "edge"):
            if target := nodes.get(edge.target):
                relation = edge.relation.replace("_", " ").capitalize()
                leads.setdefault(edge.source, []).append(f"{relation}: {one_line(target.content)}")
    for node in nodes.values():
        lines = [node.content, node.metadata, *leads.get(node.id, [])[:EDGES_KEPT]]
        bot.remember(
            "nodes of its memory graph",
            "lesson" if node.type in LESSON_NODES else "fact",
            "\n".join(filter(None, lines)),
            node.id,
            node.created_at,
        )
    if vectors := inside.get("embeddings.json"):
        bot.notes.leave(vectors, "Vectors", "Vagus makes its own.")


def _lists(bot: Bot, folder: Path | None) -> list[tuple[Path, Any]]:
    found = []
    for name, path in children(folder).items():
        try:
            if name.endswith(".json"):
                found.append((path, read_json(path)))
        except VagusError as error:
            bot.notes.fault(path, error)
    return found
