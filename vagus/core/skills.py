"""A skill: Markdown that tells the model how to do something, and the files that go with it."""

import json
import re
import unicodedata
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from vagus.core.base import Value, one_line

BUILT_IN, USER = "builtin", "user"

MAX_TEXT_BYTES = 256 * 2**10
MAX_FILES = 500
MAX_SKILL_BYTES = 10 * 2**20

# Chinese, Japanese and Thai put no space between words, and Korean none before its endings.
_SPACED_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"


class SkillPackage(Value):
    """A skill as it was found on disk, on its way to the brain."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: Annotated[str, Field(max_length=4_096)] = "SKILL.md"
    """Errors name it, and a skill with no name takes one from it."""
    text: str
    files: dict[Annotated[str, Field(max_length=255, pattern=r"^[^\x00]+$")], bytes] = {}

    @property
    def size(self) -> int:
        return len(self.text.encode()) + sum(map(len, self.files.values()))

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if len(self.text.encode()) > MAX_TEXT_BYTES:
            raise ValueError(f"a skill's text holds at most {MAX_TEXT_BYTES:,} bytes")
        if len(self.files) > MAX_FILES or self.size > MAX_SKILL_BYTES:
            raise ValueError(f"a skill holds at most {MAX_FILES} files, {MAX_SKILL_BYTES:,} bytes")
        return self


class SkillInfo(Value):
    name: str
    description: str
    source: str
    """`builtin`, `user` or `body:NAME`."""
    triggers: tuple[str, ...] = ()


class Skill(SkillInfo):
    text: str
    """The Markdown after the front matter."""
    files: tuple[str, ...] = ()
    """The paths of its other files, within its folder."""

    @property
    def key(self) -> str:
        return key_of(self.name)

    def instructions(self, running: str = "load_skill(name) tells how to run its scripts.") -> str:
        """The skill as the model reads it. Its files come first, as a long text may be cut."""
        parts = [f"# Skill: {self.name}"]
        if self.files:
            names = one_line(", ".join(self.files), 1_500)
            parts.append(f"(Its other files, for load_skill(name, file): {names}\n{running})")
        return "\n\n".join([*parts, self.text or self.description])

    def markdown(self) -> str:
        """The skill as a SKILL.md."""
        fields = {"name": self.name, "description": self.description, "triggers": self.triggers}
        lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
        return "\n".join(["---", *lines, "---", self.text, ""])


class AddedSkill(Value):
    skill: SkillInfo
    replaced: bool
    warnings: tuple[str, ...] = ()


def body_source(body: str) -> str:
    return f"body:{body}"


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def key_of(name: str) -> str:
    """The same for "Trip Planner", `trip_planner` and `trip-planner`."""
    return re.sub(r"[\s_/\\-]+", "-", folded(name)).strip("-")


def mentions(text: str, trigger: str) -> bool:
    """Whether the trigger stands in the text as whole words. Both are `folded`."""
    if trigger not in text:
        return False
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, trigger[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, trigger[-1]) else ""
    return bool(re.search(before + re.escape(trigger) + after, text))
