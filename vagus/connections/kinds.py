"""The kinds of body that have a form."""

import json
from importlib import import_module
from pathlib import Path

from vagus import plugins
from vagus.connections.types import BodyKind
from vagus.core.base import one_line
from vagus.errors import NotFoundError
from vagus.sdk.form import Form


def all_kinds() -> list[BodyKind]:
    """Chat channels first."""
    kinds = filter(None, map(_load, plugins.files("__init__.py")))
    return sorted(kinds, key=lambda each: (each.form.role == "tools", each.form.title))


def find_kind(written: str) -> BodyKind:
    kind = written.strip().lower().replace("-", "_")
    if kind in plugins.files("__init__.py") and (found := _load(kind)):
        return found
    known = ", ".join(spelt(each.kind) for each in all_kinds())
    raise NotFoundError(f"{one_line(written, 40)} cannot be connected. These can: {known}.")


def spelt(name: str) -> str:
    """A kind or a setting, as it is typed in a command."""
    return name.replace("_", "-")


def command_for(verb: str, kind: BodyKind, name: str) -> str:
    return f"vagus {verb} {spelt(kind.kind)}" + (f" --name {name}" if name != kind.name else "")


def with_name(problem: str, kind: BodyKind, name: str) -> str:
    """Without --name, the mend for a second account would change the first."""
    usual = command_for("connect", kind, kind.name)
    return problem.replace(f"`{usual}`", f"`{command_for('connect', kind, name)}`")


def forget_secrets(kind: str, folder: Path) -> None:
    """Those that the body keeps by itself."""
    if kind in plugins.files("__init__.py"):
        forget = getattr(import_module(f"bodies.{kind}"), "forget", None)
        if forget and folder.is_dir():
            forget(folder)


def _load(kind: str) -> BodyKind | None:
    form: Form | None = getattr(import_module(f"bodies.{kind}"), "FORM", None)
    if not form:
        return None
    file = plugins.files("chinese.json").get(kind)
    chinese = json.loads(file.read_bytes()) if file else {}
    return BodyKind(kind=kind, name=form.name or kind, form=form, chinese=chinese)
