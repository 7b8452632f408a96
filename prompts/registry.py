"""Finds the variables: ours, the bodies' sections, and the home's `prompts/variables.py`."""

import inspect
import runpy
import tomllib
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

from prompts import variables
from vagus import plugins
from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.mind.context import PromptContext

Variable = Callable[[PromptContext], object]


def _declared(namespace: Mapping[str, object]) -> dict[str, Variable]:
    return {
        name.upper(): member
        for name, member in namespace.items()
        if inspect.isfunction(member)
        and member.__module__ == namespace["__name__"]
        and not name.startswith("_")
    }


def _section(name: str, description: str) -> Variable:
    def text(context: PromptContext) -> str:
        return context.sight.sections.get(name, "")

    text.__doc__ = description
    return text


# From files, so that a template which names one is valid before its body has ever joined.
BUILT_IN = _declared(vars(variables)) | {
    name.upper(): _section(name, description)
    for path in plugins.files("prompts/sections.toml").values()
    for name, description in tomllib.loads(path.read_text("utf-8")).items()
}


def load_variables(path: Path) -> dict[str, Variable]:
    try:
        return BUILT_IN | _declared(runpy.run_path(str(path)))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code can raise anything
        raise blame(path, error) from None


def blame(path: Path, error: BaseException) -> VagusError:
    """An error in the user's variables, with the line that it came from."""
    lines = [
        at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == str(path)
    ]
    line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else 1
    return VagusError(f"{path}:{line}: {type(error).__name__}: {one_line(str(error))}")
