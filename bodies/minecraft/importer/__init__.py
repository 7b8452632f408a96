"""From BrainCraft or Mindcraft it takes a bot's folder, a profile, keys.json, settings.js or the
whole project, and says what it took and what it left.
"""

from pathlib import Path

from bodies.minecraft.importer.finding import sort_out
from bodies.minecraft.importer.household import read_household
from bodies.minecraft.importer.move import Move
from vagus.host import Claim
from vagus.sdk import load_settings

FILES = "the files of BrainCraft and Mindcraft"


def claim(paths: tuple[Path, ...], agent: str | None) -> tuple[Claim | None, tuple[Path, ...]]:
    """What `vagus import` is to do with the bots' files among the paths, and the other paths."""
    belongings, others = sort_out(paths)
    households = [read_household(files, agent) for files in belongings]
    return Move(load_settings().home, households) if households else None, others
