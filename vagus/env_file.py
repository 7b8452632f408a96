"""The home's `.env`, which joins the environment, and can do so again after it has changed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from dotenv.variables import parse_variables

from vagus.core.base import digest
from vagus.errors import VagusError

# Marks what came from the file. A child process would otherwise take it for the user's
# environment, which wins over the file, and so miss a later change.
_MARKS = "_VAGUS_FROM_FILE"


def variables_from_file() -> list[str]:
    """Those that `.env` put into this process's environment, or into its parent's."""
    marks = json.loads(os.environ.get(_MARKS) or "{}")
    return [name for name, mark in marks.items() if digest(os.environ.get(name)) == mark]


def own_environment() -> dict[str, str]:
    left_out = {_MARKS, *variables_from_file()}
    if os.name == "nt":
        left_out = {name.upper() for name in left_out}
    return {name: value for name, value in os.environ.items() if name not in left_out}


def read_env_file(home: Path) -> dict[str, str]:
    path, own = home / ".env", own_environment()
    try:
        written = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except (UnicodeDecodeError, OSError) as error:
        raise VagusError(f"{path} cannot be read ({error}). Save it as UTF-8.") from None
    values: dict[str, str] = {}
    for name, value in written.items():
        if value is not None:
            if "\0" in name + value:
                raise VagusError(f"{path} cannot be read. Save it as UTF-8.")
            values[name] = "".join(part.resolve(values | own) for part in parse_variables(value))
    return values


def join_environment(saved: Mapping[str, str]) -> None:
    """In place of what the file gave before."""
    own = own_environment()
    # Windows keeps the names of variables in capitals.
    joining = {n: v for n, v in saved.items() if (n.upper() if os.name == "nt" else n) not in own}
    for name in set(variables_from_file()) - joining.keys():
        del os.environ[name]
    os.environ.update(joining)
    os.environ[_MARKS] = json.dumps({name: digest(value) for name, value in joining.items()})
