"""Renders prompts from their files, read afresh at each call. A broken edit changes nothing."""

import inspect
import logging
from contextlib import suppress
from pathlib import Path

from prompts import template
from prompts.registry import BUILT_IN, Variable, blame, load_variables
from vagus.core.views import PromptsInfo, TemplateInfo, VariableInfo
from vagus.documents import decode
from vagus.errors import VagusError
from vagus.mind.context import PromptContext

SHIPPED = Path(__file__).parent
# An edited template that lacks one of these gets the shipped paragraph that has it.
ALWAYS_SHOWN = frozenset({"STANDING_INSTRUCTIONS", "FOLDER_CONVENTIONS"})

log = logging.getLogger(__name__)


class Prompts:
    def __init__(self, home: Path, shipped: Path = SHIPPED) -> None:
        self._shipped = shipped
        self._overrides = home / "prompts"
        # On disk, so that the last good version outlasts a restart.
        self._last_good = home / "prompts-last-good"
        self._remembered: dict[str, str] = {}
        self._own_file = self._overrides / "variables.py"
        self._own_source: bytes | None = None
        self._variables = BUILT_IN
        self._errors: dict[str, str] = {}

    def render(self, name: str, context: PromptContext) -> str:
        """`name` is a file's path without `.md`, such as `mid/system`."""
        self._refresh_variables()
        text = self._completed(name, self._text(name))
        return template.fill(text, lambda variable: self._value(variable, context))

    def _completed(self, name: str, text: str) -> str:
        shipped = self._shipped / f"{name}.md"
        if not (missing := ALWAYS_SHOWN - template.names_in(text)) or not shipped.is_file():
            return text
        ours = template.paragraphs(shipped.read_text(encoding="utf-8-sig", errors="replace"))
        return "\n\n".join([text, *(each for each in ours if missing & template.names_in(each))])

    def describe(self) -> PromptsInfo:
        self._refresh_variables()
        names = list(_files(self._shipped))
        for name in names:
            with suppress(VagusError):
                self._text(name)
        strays = [
            f"{path} overrides nothing. Name it as one of the templates."
            for name, path in _files(self._overrides).items()
            if name not in names
        ]
        return PromptsInfo(
            variables=[self._about(name, function) for name, function in self._variables.items()],
            templates=[
                TemplateInfo(name=name, path=str(path), overridden=self._overrides in path.parents)
                for name in names
                if (path := self._path(name))
            ],
            errors=[*self._errors.values(), *strays],
        )

    def _about(self, name: str, function: Variable) -> VariableInfo:
        source = "built in" if function is BUILT_IN.get(name) else str(self._own_file)
        return VariableInfo(name=name, description=inspect.getdoc(function) or "", source=source)

    def _path(self, name: str) -> Path:
        return _files(self._overrides).get(name) or self._shipped / f"{name}.md"

    def _text(self, name: str) -> str:
        saved = self._last_good / f"{name}.md"
        try:
            text = self._read(self._path(name))
        except VagusError as error:
            self._complain(name, f"{error} The last good version stays in use.")
            with suppress(VagusError):
                return self._read(saved)
            return self._read(self._shipped / f"{name}.md")
        self._errors.pop(name, None)
        if self._remembered.get(name) != text:
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_text(text, encoding="utf-8")
            self._remembered[name] = text
        return text

    def _read(self, path: Path) -> str:
        try:
            text = decode(path.read_bytes(), str(path)).text.replace("\r\n", "\n")
        except OSError as error:
            raise VagusError(f"{path} cannot be read: {error.strerror}.") from None
        template.verify(text, str(path), self._variables)
        return text

    def _refresh_variables(self) -> None:
        source = self._own_file.read_bytes() if self._own_file.is_file() else None
        if source == self._own_source:
            return
        self._own_source = source
        self._errors = {key: error for key, error in self._errors.items() if key[0] != "$"}
        try:
            self._variables = BUILT_IN if source is None else load_variables(self._own_file)
        except VagusError as error:
            self._complain("$", f"{error}. The variables from before stay in use.")

    def _value(self, name: str, context: PromptContext) -> str:
        function = self._variables[name]
        if function is BUILT_IN.get(name):
            return str(function(context))
        try:
            value = function(context)
        except Exception as error:  # noqa: BLE001 - the user's code must not stop a task
            self._complain(f"${name}", f"{blame(self._own_file, error)}. ${name} is left empty.")
            return ""
        return "" if value is None else str(value)

    def _complain(self, about: str, error: str) -> None:
        if self._errors.get(about) != error:
            log.warning("%s", error)
        self._errors[about] = error


def _files(folder: Path) -> dict[str, Path]:
    found = sorted(folder.rglob("*.[mM][dD]"))
    return {path.relative_to(folder).with_suffix("").as_posix().lower(): path for path in found}
