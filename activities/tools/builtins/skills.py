"""list_skills, load_skill and save_skill."""

import json
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated, TypedDict

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import Situation, built_in
from skills import revising
from skills.listing import matching
from vagus.core import masks
from vagus.core.base import Input, digest, one_line
from vagus.core.permission import INSTRUCTIONS
from vagus.core.skills import Skill
from vagus.documents import NotTextError, decode
from vagus.errors import VagusError
from vagus.sdk.context import NeedsApproval
from vagus.sdk.results import Attachment

SKILLS_LISTED = 15
_INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node"}


class Listed(TypedDict):
    name: str
    description: str


@built_in(effect="read", returns=list[Listed])
async def list_skills(context: BrainContext, query: str = "") -> str | list[Listed]:
    """Find skills: instructions for particular kinds of work."""
    skills = await context.services.library.available(context.scope.requester)
    found = matching(skills, query)
    if context.scripted:
        wanted = found if query.strip() else skills
        return [Listed(name=skill.name, description=skill.description) for skill in wanted]
    if not skills:
        return "There are no skills."
    shown = (found or skills)[:SKILLS_LISTED]
    lines = [f"{skill.name}: {one_line(skill.description, 180)}" for skill in shown]
    if query.strip() and not found:
        lines.insert(0, "No skill has those words. There are these:")
    if more := len(found or skills) - len(shown):
        lines.append(f"There are {more} more. Narrow the query to see them.")
    context.unlocks.append("load_skill")
    return "\n".join(lines)


@built_in(effect="read")
async def load_skill(name: str, context: BrainContext, file: str = "") -> str | Attachment:
    """Read a skill's instructions, or one of its other files."""
    library = context.services.library
    skill = await library.get(context.scope.requester, name)
    if file.strip().lower() in ("", "skill.md"):
        return skill.instructions(await _how_to_run(skill, context) if skill.files else "")
    data, text = await library.file(skill, file), ""
    with suppress(NotTextError):
        text = decode(data).text
    # As an artifact too, so that a script or a template can be saved on a device.
    return Attachment(file, data, text=text)


async def _how_to_run(skill: Skill, context: BrainContext) -> str:
    toolbox = await context.services.toolboxes.of(context.scope)
    online = {device.name for device in toolbox.devices if device.online}
    runners = [name for name, spec in toolbox.tools.items() if spec.skill and spec.command]
    if not runners:
        return "No device can run its scripts in place. Save on one those that you need."
    tool = max(runners, key=lambda name: (name.split("__")[0] in online, name in toolbox.at_hand))
    spec = toolbox.tools[tool]
    context.unlocks.append(tool)
    call = f"{tool}({spec.command}={_example(skill)!r}, {spec.skill}={json.dumps(skill.name)})"
    return (
        f"To run or use them, copy nothing. Call {call}. $SKILL_DIR is then the skill's folder, "
        "read-only: put it before each of the skill's paths below. The command starts in the "
        "usual folder."
    )


def _example(skill: Skill) -> str:
    paths = (PurePosixPath(path) for path in skill.files)
    scripts = [path for path in paths if path.suffix in _INTERPRETERS or "scripts" in path.parts]
    if not scripts:
        return 'ls "$SKILL_DIR"'
    script = max(scripts, key=lambda path: path.name in skill.text)
    return f'{_INTERPRETERS.get(script.suffix, "")} "$SKILL_DIR/{script}"'.lstrip()


class SkillFile(Input):
    path: str
    text: str


async def _draft(
    name: str,
    description: str,
    instructions: str,
    triggers: list[str] | None,
    files: list[SkillFile] | None,
    context: BrainContext,
) -> revising.Draft:
    if context.scope.requester.kind != "owner" or context.scope.confined:
        raise VagusError("A skill is saved only in work that the owner is known to have ordered.")
    written = {file.path.strip().removeprefix("./"): file.text for file in files or ()}
    if masks.refusal([description, instructions, *written.values()]):
        raise VagusError("It holds the mask of a secret. Say where the secret is kept instead.")
    library = context.services.library
    return await revising.draft(library, name, description, instructions, triggers, written)


async def _once_read(
    name: str,
    description: str,
    instructions: str,
    triggers: list[str] | None,
    files: list[SkillFile] | None,
    context: BrainContext,
) -> NeedsApproval:
    draft = await _draft(name, description, instructions, triggers, files, context)
    warning = "Outside text was read before this was written, so check that it is what you want. "
    # The answer "always" must cover no other text, and this one over no other version.
    change = digest(draft.change().model_dump(mode="json"))
    return NeedsApproval(
        (warning if context.tainted else "") + draft.account(),
        like=f"exactly this change to the skill {draft.skill.name} ({change})",
    )


async def _put_back(stored: dict[str, object], context: BrainContext) -> str:
    change = revising.Change.model_validate_json(json.dumps(stored)).reversed()
    await revising.apply(context.services.library, change)
    context.undo_data = change
    return f"The skill {change.key} is {'put back' if change.after else 'removed'}."


def _for_the_owner(asked: Situation) -> bool:
    return asked.scope.requester.kind == "owner"


@built_in(
    effect="write", group=INSTRUCTIONS, check=_once_read, undo=_put_back, offered=_for_the_owner
)
async def save_skill(
    name: str,
    context: BrainContext,
    description: Annotated[str, Field(description="What it does, and when to use it")] = "",
    instructions: Annotated[str, Field(description="The whole text, in Markdown")] = "",
    triggers: Annotated[list[str] | None, Field(description="Phrases that load it")] = None,
    files: Annotated[list[SkillFile] | None, Field(description="Such as scripts/x.py")] = None,
) -> str:
    """Save a way of working for next time, or improve a skill: what you leave out stays. It shows
    the owner the text and asks, so do not ask first."""
    draft = await _draft(name, description, instructions, triggers, files, context)
    change = draft.change()
    await revising.apply(context.services.library, change)
    context.undo_data = change
    context.deed = f"{'improve' if draft.earlier else 'save'} the skill {draft.skill.name}"
    return f"The skill {draft.skill.name} is {'improved' if draft.earlier else 'saved'}."
