"""The `${...}` in a server's definition."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values

from bodies.mcp.server import Definition
from vagus import VagusError

_REFERENCE = re.compile(
    r"\$\{(?:(?P<kind>env|input|command|config|workspaceFolder):(?!-))?"
    r"(?P<name>/|[A-Za-z_]\w*|(?<=:)[^{}:]+)(?::-(?P<default>(?:[^{}]|\{[^{}]*\})*))?\}"
)
_PROJECT = ("workspaceFolder", "workspaceRoot", "cwd", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR")


def input_variable(id: str) -> str:
    """The prefix keeps an input such as `path` from being answered by the system's variable."""
    return "MCP_" + re.sub(r"\W+", "_", id).upper()


def read_variables(path: Path) -> dict[str, str]:
    try:
        saved = dotenv_values(path, encoding="utf-8-sig")
    except (UnicodeDecodeError, OSError):
        raise VagusError(f"{path} cannot be read. Save it as UTF-8.") from None
    return {name: value for name, value in saved.items() if value is not None}


class Expander:
    """Fills texts in, and notes which variables that took."""

    def __init__(self, definition: Definition, variables: Mapping[str, str]) -> None:
        self.used: dict[str, str] = {}
        self.missing: dict[str, str] = {}
        """Each with the file's description of it, if there is one."""
        self._inputs, self._variables = definition.inputs, variables
        self._fixed = dict.fromkeys(_PROJECT, str(definition.folder)) | {
            "workspaceFolderBasename": definition.folder.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def __call__(self, text: str) -> str:
        return _REFERENCE.sub(self._value, text)

    def path(self, text: str) -> str:
        return self(re.sub(r"^~(?=[/\\]|$)", "${userHome}", text))

    def _value(self, found: re.Match[str]) -> str:
        kind, name, default, description = found["kind"], found["name"], found["default"], ""
        if kind not in (None, "env", "input"):
            raise VagusError(f"Only an editor can fill in {found[0]}. Write its value in the file.")
        if kind is None and name in self._fixed:
            return self._fixed[name]
        if kind == "input":
            if question := self._inputs.get(name):
                default, description = question.default, question.description
            name = input_variable(name)
        value = self._variables.get(name)
        if not value and default is not None:
            return self(default)
        if value is None:
            self.missing[name] = description
            return ""
        self.used[name] = value
        return value
