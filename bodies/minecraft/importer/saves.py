"""A bot's folder: which files it has, and the reader of each."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from bodies.minecraft.importer import memories, people
from bodies.minecraft.importer.bot import Bot
from bodies.minecraft.importer.files import children, mentions
from bodies.minecraft.importer.mind_state import read_mind_state
from vagus import VagusError
from vagus.host import Found

# Where two speak of the same thing, the later one is believed.
READERS: dict[str, Callable[[Bot, Path], None]] = {
    "mind_state.json": read_mind_state,
    "learned_experience.json": memories.read_experience,
    "players.json": people.read_players,
    "chat_history.json": people.read_chat_history,
    "memory.json": memories.read_short_term,
    "working_memory_raw.json": memories.read_working_memory,
    "working_memory_summary.md": memories.read_working_summary,
    "memory_graph": memories.read_graph,
}
OWN_NAMES = ("mind_state.json", "learned_experience.json", "working_memory_raw.json")
# Anyone may have files of these names, so they count only with these words in them.
SIGNS = {
    "players.json": r"first_met",
    "chat_history.json": r"player_message",
    "memory.json": r"\b(short_term|self_prompt\w*)\W?\s*:",
}


def is_save(path: Path) -> bool:
    name = path.name.lower()
    if name == "memory_graph":
        return {"nodes", "edges"} <= children(path).keys()
    return name in OWN_NAMES or (name in SIGNS and mentions(path, SIGNS[name]))


def is_bot_folder(folder: Path) -> bool:
    """One stray save among documents does not make a folder of notes a bot's."""
    saves = sum(map(is_save, children(folder).values()))
    if saves != 1 or folder.parent.name.lower() == "bots":
        return bool(saves)
    return not has_documents(folder, but_in=[folder / "logs", folder / "prompts"])


def has_documents(path: Path, but_in: Collection[Path] = ()) -> bool:
    found = Found()
    found.look_at(path)
    return any(set(but_in).isdisjoint(file.parents) for file in found.files)


def read_saves(bot: Bot, paths: Iterable[Path]) -> None:
    named = {path.name.lower(): path for path in paths}
    for name, read in READERS.items():
        if path := named.pop(name, None):
            try:
                read(bot, path)
            except VagusError as error:
                bot.notes.fault(path, error)
            else:
                bot.notes.files += 1
                bot.has_files = True
    if named:
        others = ", ".join(path.name for path in named.values())
        bot.notes.left.append(f"{others[:500]}: not among the files that a bot resumes from.")
