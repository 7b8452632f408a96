"""Reads a skill's Markdown, leniently."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

from skills.front_matter import BrokenSkillError, FrontMatter, split
from vagus.core.base import one_line
from vagus.core.skills import Skill, SkillPackage
from vagus.errors import VagusError
from vagus.sdk.results import whole_characters
from vagus.skill_files import MAIN_FILE

MAX_NAME_CHARACTERS = 100
MAX_DESCRIPTION_CHARACTERS = 2_000

# A heading, a rule, a table, a fence, a comment, an image or a label such as **Command:**.
_NOT_PROSE = re.compile(r"#|[-=*_]{3}|\||```|<|\[?!\[|\*\*[^*]+(:\*\*|\*\*:)")


@dataclass(frozen=True)
class Loaded:
    skill: Skill
    files: dict[str, bytes]
    warnings: tuple[str, ...]


def load(package: SkillPackage, source: str) -> Loaded:
    """Raises a VagusError with the path, the line and the reason."""
    try:
        return _load(package, source)
    except BrokenSkillError as error:
        raise VagusError(f"{package.path}, {error}.") from None


def _load(package: SkillPackage, source: str) -> Loaded:
    # A CRLF file that is converted again ends its lines in CR CR LF.
    whole = re.sub(r"\r\r?\n|\r", "\n", package.text.removeprefix("\ufeff"))
    if (nul := whole.find("\0")) >= 0:
        raise BrokenSkillError(
            whole.count("\n", 0, nul) + 1, "this is not text: it holds a NUL. Save it as UTF-8"
        )
    matter, text = split(whole)
    text = text.strip()
    if not (name := _words(matter, "name")):
        name = _name_from(package.path)
        matter.warnings.append(f"line 1: it has no name, so it is called {name}")
    if len(name) > MAX_NAME_CHARACTERS or not re.search(r"[^\W_]", name):
        reason = f"a name needs a letter or digit, and at most {MAX_NAME_CHARACTERS} characters"
        raise BrokenSkillError(matter.lines.get("name", 1), reason)
    if not (description := _words(matter, "description")):
        if not text:
            raise BrokenSkillError(1, "the skill is empty. Write a description and instructions")
        description = one_line(_first_paragraph(text), 300)
        matter.warnings.append("line 1: it has no description, so its first paragraph is used")
    skill = Skill(
        name=name,
        description=one_line(description, MAX_DESCRIPTION_CHARACTERS),
        source=source,
        triggers=_triggers(matter),
        text=text,
        files=tuple(sorted(package.files)),
    )
    return Loaded(skill, package.files, tuple(f"{package.path}, {w}." for w in matter.warnings))


def _tidy(text: str) -> str:
    # YAML's escapes can spell a NUL, or half a character.
    return " ".join(whole_characters(text).replace("\0", " ").split())


def _words(matter: FrontMatter, key: str) -> str:
    value = matter.values.get(key, "")
    if not isinstance(value, str):
        raise BrokenSkillError(matter.lines.get(key, 1), f"{key} must be text")
    return _tidy(value)


def _name_from(written: str) -> str:
    # This kind of path splits at both sorts of slash.
    path = PureWindowsPath(written)
    return _tidy(path.parent.name if path.name.lower() == MAIN_FILE else path.stem)


def _first_paragraph(text: str) -> str:
    unheaded = re.sub(r"(?m)^#.*$", "", text)
    paragraphs = (paragraph.strip() for paragraph in unheaded.split("\n\n"))
    return next((each for each in paragraphs if each and not _NOT_PROSE.match(each)), text)


def _triggers(matter: FrontMatter) -> tuple[str, ...]:
    given = matter.values.get("triggers", [])
    if isinstance(given, str):
        given = [] if given in ("null", "~") else re.split(r"[,，、;；\n]", given)
    if not isinstance(given, list) or not all(isinstance(each, str) for each in given):
        reason = "triggers must be a list of words. Write it as [one, two]"
        raise BrokenSkillError(matter.lines.get("triggers", 1), reason)
    return tuple(dict.fromkeys(filter(None, map(_tidy, given))))
