"""`vagus skills`."""

from pathlib import Path

import click

from vagus.cli.job import brain
from vagus.client import UnreachableError
from vagus.core.base import one_line
from vagus.core.skills import AddedSkill, Skill, SkillInfo, key_of
from vagus.errors import VagusError
from vagus.skill_files import find_skills, pack
from vagus.terminal import json_option, note, safe_line, show, show_json, show_table


@click.group()
def skills() -> None:
    """Add, list, read and remove skills."""


@skills.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
def add(paths: tuple[str, ...]) -> int:
    """Add a skill's file or folder, or a folder of skills.

    A skill replaces any of yours with its name. A broken one is named, the rest are added, and
    the exit code is 1.
    """
    found = [skill for path in paths for skill in find_skills(Path(path))]
    broken = 0
    with brain() as client:
        for path in found:
            try:
                added = client.post(AddedSkill, "skills", body=pack(path))
            except UnreachableError:
                raise
            except VagusError as error:
                broken += 1
                note(f"Not added: {safe_line(str(error), 2_000)}", "red")
            else:
                show(f"{'Replaced' if added.replaced else 'Added'} {added.skill.name}.")
                for warning in added.warnings:
                    note(f"Warning: {safe_line(warning, 2_000)}", "yellow")
    return 1 if broken else 0


@skills.command("list")
@json_option
def list_skills(as_json: bool) -> None:
    """List the built-in skills, yours, and those of online bodies."""
    with brain() as client:
        known = client.get(list[SkillInfo], "skills")
    if as_json:
        show_json(known)
    else:
        rows = ([each.name, each.source, one_line(each.description, 70)] for each in known)
        show_table(["Name", "From", "Description"], rows)


@skills.command("show")
@click.argument("name")
@json_option
def show_skill(name: str, as_json: bool) -> None:
    """Print a skill."""
    with brain() as client:
        skill = client.get(Skill, "skills", key_of(name))
    if as_json:
        show_json(skill)
        return
    show(f"{skill.name} ({skill.source}): {skill.description}")
    for label, items in (("Triggers", skill.triggers), ("Files", skill.files)):
        if items:
            show(f"{label}: {', '.join(items)}")
    show(f"\n{skill.text}")


@skills.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove one of your skills."""
    with brain() as client:
        client.delete("skills", key_of(name))
    show(f"Removed {name}.")
