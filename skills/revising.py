"""A skill that a model writes or improves: what would change, and making or undoing that."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import ConfigDict

from skills.library import Library
from skills.loader import MAX_DESCRIPTION_CHARACTERS, load
from vagus.core.base import Value, one_line, parse
from vagus.core.orders import Requester
from vagus.core.skills import BUILT_IN, USER, Skill, SkillPackage, key_of
from vagus.errors import ConflictError, VagusError
from vagus.store.skills import digest_of

_FRONT_MATTER = re.compile(r"\s*---+\s*\n(name|description):")
_PLAIN_PATH = re.compile(r"(\w[\w .+@-]*/)*\w[\w .+@-]*")
# Control characters, the marks that reorder text, and the tags that spell text invisibly.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e01ef]"
)


class Version(Value):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    skill: Skill
    digest: str
    files: dict[str, bytes]
    """Only those that the other side of its change lacks, or has otherwise."""


class Change(Value):
    """Of one of the user's skills. None stands for no such skill."""

    key: str
    before: Version | None
    after: Version | None

    def reversed(self) -> Self:
        return self.but(before=self.after, after=self.before)


@dataclass(frozen=True)
class Draft:
    skill: Skill
    files: dict[str, bytes]
    earlier: Skill | None
    earlier_files: dict[str, bytes]

    def change(self) -> Change:
        own = self.earlier if self.earlier and self.earlier.source == USER else None
        held = self.earlier_files if own else {}
        return Change(
            key=self.skill.key,
            before=_version(own, held, self.files) if own else None,
            after=_version(self.skill, self.files, held),
        )

    def account(self) -> str:
        """For the owner, who is shown the new text beside it."""
        name, earlier = self.skill.name, self.earlier
        if earlier is None:
            return f"It saves a new skill, {name}, which Vagus will follow from now on."
        if earlier.source == USER:
            said = [f"It replaces your skill {name}."]
        else:
            whose = "built-in" if earlier.source == BUILT_IN else "device's"
            said = [f"It replaces the {whose} skill {name} with a copy of your own."]
        said += _text_changes(earlier.text, self.skill.text)
        if self.skill.description != earlier.description:
            said.append(f'Its description was "{one_line(earlier.description, 100)}".')
        if self.skill.triggers != earlier.triggers:
            said.append(f"Its triggers were: {_some(earlier.triggers) or 'none'}.")
        changed = [path for path, data in self.earlier_files.items() if self.files[path] != data]
        if changed:
            said.append(f"It overwrites {_some(changed)}.")
        if len(self.earlier_files) > len(changed):
            said.append("Its other files stay.")
        return " ".join([*said, f"`vagus skills show {earlier.key}` prints it as it is now."])


async def draft(
    library: Library,
    name: str,
    description: str,
    text: str,
    triggers: Sequence[str] | None,
    written: Mapping[str, str],
) -> Draft:
    """What is left out stays as it was. Raises a VagusError that says what to mend."""
    _require_sound(name, description, text, triggers or (), written)
    known = await library.available(Requester())
    earlier = next((skill for skill in known if skill.key == key_of(name)), None)
    if not (earlier or (description.strip() and text.strip())):
        raise VagusError(
            f"There is no skill {one_line(name, 100)} yet, and a new one needs both a description "
            "and instructions."
        )
    old = earlier or Skill(name=name, description="", source=USER, text="")
    new = old.but(
        description=description.strip() or old.description,
        text=text.strip() or old.text,
        triggers=old.triggers if triggers is None else tuple(triggers),
    )
    held = await library.files(earlier) if earlier else {}
    files = held | {path: content.encode() for path, content in written.items()}
    if clash := next((p for p in files for other in files if other.startswith(f"{p}/")), None):
        raise VagusError(f"{clash} cannot be both a file and a folder.")
    package = parse(SkillPackage, {"text": new.markdown(), "files": files}, "The skill")
    skill = load(package, USER).skill
    if earlier and skill == earlier.but(source=USER) and files == held:
        raise VagusError(f"{skill.name} is like that already, so there is nothing to save.")
    return Draft(skill, files, earlier, held)


async def apply(library: Library, change: Change) -> None:
    """Safe to repeat. It refuses to overwrite what has been saved since."""
    store, before, after = library.store, change.before, change.after
    present = next((skill for skill in await store.of([USER]) if skill.key == change.key), None)
    files = await store.files(present) if present else {}
    state = digest_of(present, files) if present else None
    if state == (after.digest if after else None):
        return
    if state != (before.digest if before else None):
        raise ConflictError(
            f"The skill {change.key} has been {'changed' if present else 'removed'} since, so it "
            "is left as it is."
        )
    if after:
        files |= after.files
        await store.put(after.skill, {path: files[path] for path in after.skill.files})
    elif present:
        await store.remove(present)


def _require_sound(
    name: str, description: str, text: str, triggers: Sequence[str], written: Mapping[str, str]
) -> None:
    if not re.search(r"[^\W_]", name):
        raise VagusError("Name the skill in a few words, as in monthly-expenses.")
    if len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise VagusError("The description is too long. Say in a sentence or two when to use it.")
    if _FRONT_MATTER.match(text):
        raise VagusError(
            "Give the instructions without front matter. The name, description and triggers are "
            "arguments of their own."
        )
    for path in written:
        if not _PLAIN_PATH.fullmatch(path) or path.lower() == "skill.md":
            raise VagusError(
                f"{one_line(path, 100)!r} cannot be one of its files. Give a path within its "
                "folder, as in scripts/total.py. The text of SKILL.md goes in instructions."
            )
    if found := _UNSEEN.search("\n".join([name, description, text, *triggers, *written.values()])):
        raise VagusError(
            f"It holds U+{ord(found[0]):04X}, which the owner would not see. Take that out."
        )


def _version(skill: Skill, files: Mapping[str, bytes], others: Mapping[str, bytes]) -> Version:
    own = {path: data for path, data in files.items() if others.get(path) != data}
    return Version(skill=skill, digest=digest_of(skill, files), files=own)


def _text_changes(old: str, new: str) -> list[str]:
    if old == new:
        return ["Its instructions stay."]
    before, after = ([line for line in text.split("\n") if line.strip()] for text in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
    kept = {at for block in blocks for at in range(block.a, block.a + block.size)}
    gone = [line for at, line in enumerate(before) if at not in kept]
    counts = f"Lines: {len(kept)} kept, {len(after) - len(kept)} new, {len(gone)} dropped"
    return [f'{counts}: "{one_line(" / ".join(gone), 240)}".' if gone else f"{counts}."]


def _some(names: Sequence[str]) -> str:
    return one_line(", ".join(names), 100)
