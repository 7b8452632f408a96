"""list_skills and load_skill."""

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from vagus.core.base import one_line
from vagus.core.tool_search import rank
from vagus.sdk.results import Attachment

SKILLS_LISTED = 15


@built_in(effect="read")
async def list_skills(context: BrainContext, query: str = "") -> str:
    """Find skills: instructions for particular kinds of work."""
    skills = {
        each.name: each
        for each in await context.services.library.available(context.scope.requester)
    }
    if not skills:
        return "There are no skills."
    about = {name: " ".join([each.description, *each.triggers]) for name, each in skills.items()}
    matching = [name for name, score in rank(query, about) if score]
    names = (matching or list(skills))[:SKILLS_LISTED]
    lines = [f"{name}: {one_line(skills[name].description, 180)}" for name in names]
    if query.strip() and not matching:
        lines.insert(0, "No skill has those words. There are these:")
    if more := len(matching or skills) - len(names):
        lines.append(f"There are {more} more. Narrow the query to see them.")
    context.unlocks.append("load_skill")
    return "\n".join(lines)


@built_in(effect="read")
async def load_skill(name: str, context: BrainContext, file: str = "") -> str | Attachment:
    """Read a skill's instructions, or one of its other files."""
    library = context.services.library
    skill = await library.get(context.scope.requester, name)
    if file.strip().lower() in ("", "skill.md"):
        return skill.instructions()
    data = await library.file(skill, file)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = ""
    # As an artifact too, so that a script or a template can be saved on a device.
    return Attachment(file, data, text=text)
