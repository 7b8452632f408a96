"""`vagus skills`."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from vagus.cli.git_address import address_in
from vagus.cli.git_checkout import check_out
from vagus.cli.job import brain
from vagus.client import UnreachableError
from vagus.core.base import one_line
from vagus.core.skills import AddedSkill, Skill, SkillInfo, key_of
from vagus.errors import VagusError
from vagus.skill_files import find_in_repository, find_skills, pack
from vagus.terminal import json_option, note, safe_line, show, show_json, show_table


@click.group()
def skills() -> None:
    """Add, list, read and remove skills."""


@skills.command()
@click.argument("sources", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--ref", default="", metavar="REF", help="A repository's branch, tag or commit.")
@click.option("--skill", "names", multiple=True, metavar="NAME", help="Add only this one.")
def add(sources: tuple[str, ...], ref: str, names: tuple[str, ...]) -> int:
    """Add a skill's file or folder, a folder of skills, or those of a Git repository.

    A link to a folder or a file on GitHub will do. A skill replaces any of yours with its name.
    A broken one is named, the rest are added, and the exit code is 1.
    """
    with tempfile.TemporaryDirectory(prefix="vagus-skills-", ignore_cleanup_errors=True) as made:
        scratch = Path(made).resolve()

        def plainly(text: object) -> str:
            """A repository's files go by their paths within it."""
            return re.sub(rf"{re.escape(str(scratch))}.\d+.files.", "", str(text))

        try:
            found = [
                path
                for number, source in enumerate(sources)
                for path in _find(source, ref, scratch / str(number))
            ]
        except VagusError as error:
            raise VagusError(plainly(error)) from None
        return _add_all(_chosen(found, names) if names else found, plainly)


def _find(source: str, ref: str, scratch: Path) -> list[Path]:
    if address := address_in(source):
        note(f"Fetching {address.shown}…")
        return find_in_repository(check_out(address, ref, scratch))
    if ref:
        raise VagusError(f"--ref goes with a repository's URL, and {source} is a path.")
    return find_skills(Path(source))


def _chosen(found: list[Path], names: tuple[str, ...]) -> list[Path]:
    known = {path: _names_of(path) for path in found}
    for name in names:
        if not any(key_of(name) in keys for keys in known.values()):
            there = one_line(", ".join(keys[-1] for keys in known.values()), 1_000)
            raise VagusError(f"There is no skill {name} there. The skills are: {there}.")
    return [path for path, keys in known.items() if set(keys) & set(map(key_of, names))]


def _names_of(path: Path) -> list[str]:
    """That of its folder or file, and the one that it gives itself."""
    names = [path.name.removesuffix(".md")]
    with suppress(VagusError):
        names += re.findall(r"""(?m)^name:[ \t"']*([^"'\r\n]+)""", pack(path).text)[:1]
    return list(map(key_of, names))


def _add_all(found: list[Path], plainly: Callable[[object], str]) -> int:
    broken = 0
    with brain() as client:
        for path in found:
            try:
                added = client.post(AddedSkill, "skills", body=pack(path))
            except UnreachableError:
                raise
            except VagusError as error:
                broken += 1
                note(f"Not added: {safe_line(plainly(error), 2_000)}", "red")
            else:
                show(f"{'Replaced' if added.replaced else 'Added'} {added.skill.name}.")
                for warning in added.warnings:
                    note(f"Warning: {safe_line(plainly(warning), 2_000)}", "yellow")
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
