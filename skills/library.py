"""The skills of all three sources, as one requester may see them."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skills.loader import Loaded, load
from vagus.core.base import one_line
from vagus.core.orders import Requester
from vagus.core.skills import (
    BUILT_IN,
    USER,
    AddedSkill,
    Skill,
    SkillPackage,
    body_source,
    folded,
    key_of,
    mentions,
)
from vagus.devices.bus import Bus
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.skill_files import find_skills, pack
from vagus.store.skills import Skills

__all__ = ["Library", "Skill"]


@cache
def _built_in() -> dict[str, Loaded]:
    found = (load(pack(path), BUILT_IN) for path in find_skills(Path(__file__).parent / "builtin"))
    return {loaded.skill.key: loaded for loaded in found}


@dataclass(frozen=True)
class Library:
    store: Skills
    bus: Bus

    async def available(self, requester: Requester) -> list[Skill]:
        """The user's skill replaces a built-in one of its name; a body's replaces none."""
        bodies = await self.store.bodies() if requester.kind == "owner" else requester.bodies
        sources = [body_source(body) for body in await self.bus.online(bodies)]
        skills: dict[str, Skill] = {}
        if requester.kind != "guest":
            skills = {key: loaded.skill for key, loaded in _built_in().items()}
            sources.append(USER)
        for skill in sorted(await self.store.of(sources), key=lambda each: each.source != USER):
            if skill.source != USER and skill.key in skills:
                skill = skill.but(name=f"{skill.source.partition(':')[2]}:{skill.name}")
            if skill.source == USER or skill.key not in skills:
                skills[skill.key] = skill
        return [skills[key] for key in sorted(skills)]

    async def get(self, requester: Requester, name: str) -> Skill:
        skills = {skill.key: skill for skill in await self.available(requester)}
        if skill := skills.get(key_of(name)):
            return skill
        near = [skills[key].name for key in _near(key_of(name), list(skills))]
        known = one_line(", ".join(skill.name for skill in skills.values()), 300) or "none"
        hint = f"Did you mean {' or '.join(near)}?" if near else f"The skills are: {known}."
        raise NotFoundError(f"There is no skill {one_line(name, 100)}. {hint}")

    async def triggered(self, requester: Requester, text: str) -> list[Skill]:
        words = folded(text)
        return [
            skill
            for skill in await self.available(requester)
            if any(mentions(words, folded(trigger)) for trigger in skill.triggers)
        ]

    async def file(self, skill: Skill, path: str) -> bytes:
        """One of a skill's other files."""
        names = {name.casefold(): name for name in skill.files}
        wanted = path.strip().replace("\\", "/").removeprefix("./")
        name = wanted if wanted in skill.files else names.get(wanted.casefold(), "")
        if skill.source == BUILT_IN:
            data = _built_in()[skill.key].files.get(name)
        else:
            data = await self.store.file(skill, name)
        if data is None:
            known = one_line(", ".join(_near(wanted, skill.files) or skill.files), 300) or "none"
            raise NotFoundError(f"{skill.name} has no file {one_line(path, 100)}. It has: {known}.")
        return data

    async def files(self, skill: Skill) -> dict[str, bytes]:
        if skill.source == BUILT_IN:
            return _built_in()[skill.key].files
        return await self.store.files(skill)

    async def add(self, package: SkillPackage) -> AddedSkill:
        """Add one of the user's, in place of any with its name."""
        loaded = load(package, USER)
        replaced = any(skill.key == loaded.skill.key for skill in await self.store.of([USER]))
        await self.store.put(loaded.skill, loaded.files)
        return AddedSkill(skill=loaded.skill, replaced=replaced, warnings=loaded.warnings)

    async def remove(self, name: str) -> None:
        skill = await self.get(Requester(), name)
        if skill.source == BUILT_IN:
            raise ConflictError(f"{skill.name} is built in. Add one of that name to replace it.")
        if skill.source != USER:
            raise ConflictError(f"{skill.name} comes from {skill.source}, and goes when that does.")
        await self.store.remove(skill)

    async def register(self, body: str, packages: Sequence[SkillPackage]) -> list[str]:
        """Take these as all of a body's skills. Returns what is wrong with the broken ones."""
        source, problems = body_source(body), []
        kept: dict[str, Loaded] = {}
        for package in packages:
            try:
                loaded = load(package, source)
            except VagusError as error:
                problems.append(str(error))
            else:
                kept[loaded.skill.key] = loaded
        await self.store.replace_all(source, [(each.skill, each.files) for each in kept.values()])
        return problems


def _near(wanted: str, names: Sequence[str]) -> list[str]:
    holding = [name for name in names if wanted and wanted in name]
    return list(dict.fromkeys([*holding, *difflib.get_close_matches(wanted[:200], names)]))[:3]
