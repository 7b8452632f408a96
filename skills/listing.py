"""The skills' names and descriptions, as a model has them in view.

The list goes in an order or a chat's background, which are appended. In the system text, each new
skill would begin a new epoch.
"""

from collections.abc import Iterable, Sequence

from vagus.core.base import one_line
from vagus.core.skills import USER, Skill
from vagus.core.tool_search import WordIndex
from vagus.core.weight import weight
from vagus.models.profile import ModelProfile

MOST_WEIGHT = 12_000
SHORTEST_DESCRIPTION, LONGEST_DESCRIPTION = 160, 600
LIKELY_SHOWN = 5

_HEADING = "Skills (this list holds until another comes):"
_HOW = "If one fits the work, call load_skill(name) first, and follow it."
_LIKELY = "Other skills that may fit:"


def listing(skills: Sequence[Skill], words: str, profile: ModelProfile) -> str:
    """A paragraph that changes only with the skills. If that cannot describe them all, a second
    has those of the rest that best match the words."""
    if profile.small or not skills:
        return ""
    room = min(MOST_WEIGHT, profile.window // 4)
    length = max(SHORTEST_DESCRIPTION, min(LONGEST_DESCRIPTION, room // len(skills) - 40))
    # The few that are built in or a body's would otherwise be crowded out.
    ordered = sorted(skills, key=lambda skill: skill.source == USER)
    lines = _within(room, (_line(skill, length) for skill in ordered))
    if not (rest := ordered[len(lines) :]):
        return "\n".join([_HEADING, *lines, _HOW])
    if names := _within(room // 3, (skill.name for skill in rest)):
        lines.append(f"Also: {', '.join(names)}.")
    more = f"There are {left:,} more. " if (left := len(rest) - len(names)) else ""
    lines.append(f"{more}list_skills(query) searches all {len(skills):,}.")
    fixed = "\n".join([_HEADING, *lines, _HOW])
    likely = [_line(skill, length) for skill in matching(rest, words)[:LIKELY_SHOWN]]
    return "\n".join([fixed, "", _LIKELY, *likely]) if likely else fixed


def unseen(listed: str, earlier: Iterable[str]) -> str:
    """What a `listing` adds to the texts that are already in view, oldest first."""
    fixed, _, likely = listed.partition("\n\n")
    shown = [text for text in earlier if _HEADING in text]
    return likely if shown and fixed in shown[-1] else listed


def matching(skills: Sequence[Skill], words: str) -> list[Skill]:
    """Best first."""
    about = {skill.name: " ".join([skill.description, *skill.triggers]) for skill in skills}
    scores = WordIndex(about).scores(words)
    return sorted((s for s in skills if s.name in scores), key=lambda skill: -scores[skill.name])


def _line(skill: Skill, length: int) -> str:
    return f"- {skill.name}: {one_line(skill.description, length)}"


def _within(room: int, texts: Iterable[str]) -> list[str]:
    kept = []
    for text in texts:
        if (room := room - weight(text) - 2) < 0:
            break
        kept.append(text)
    return kept
