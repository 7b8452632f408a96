"""What a body that needs only settings asks for, and what it is started with."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vagus.core.base import Value
from vagus.core.tools import Role
from vagus.sdk.pairing import body_folder
from vagus.sdk.status import StatusFile


class Setting(Value):
    name: str
    """`api_url` is the option `--api-url`."""
    label: str
    help: str = ""
    kind: Literal["text", "secret", "address", "flag"] = "text"
    """A secret is no option, and is never shown again. An address decides where secrets go, so
    they must be given again when it changes. A flag's value is "yes" or ""."""
    variable: str | None = None
    """The environment variable that may give it."""
    default: str = ""
    required: bool = False
    advanced: bool = False
    """Most people leave it alone, so it is not asked for."""


class Form(Value):
    """A body's `FORM`. Its module `run` has `verify(start)` and `serve(start)`."""

    title: str
    about: str
    """What it gives, in a sentence."""
    steps: tuple[str, ...] = ()
    """What to do at the service beforehand."""
    name: str = ""
    """The body's usual name, if that is not its kind."""
    role: Role = "tools"
    extra: str | None = None
    """The extra of pyproject.toml that `run` imports."""
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Start:
    name: str
    home: Path
    values: Mapping[str, str]
    """One for each setting, by its name."""
    url: str | None = None
    token: str | None = None
    """The brain's, if it is elsewhere."""

    @property
    def folder(self) -> Path:
        return body_folder(self.home, self.name)

    @property
    def status(self) -> StatusFile:
        return StatusFile(self.folder)
