"""The build backend: Hatchling, with the web app built before a wheel is.

An editable install skips that, to stay quick. `vagus open` builds the app there.
"""

import sys
from pathlib import Path
from typing import Any

from hatchling import build as hatchling
from hatchling.build import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

# What vagus.launch needs to fetch Node, where there is none. Vagus depends on them all anyway.
FETCHING = ["filelock", "httpx", "platformdirs", "py-rattler>=0.30", "pydantic", "python-dotenv"]


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    return [*hatchling.get_requires_for_build_wheel(config_settings), *FETCHING]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from vagus.errors import VagusError
    from vagus.launch.web_app import ensure_built
    from vagus.settings import load_settings

    try:
        ensure_built(load_settings().cache)
    except VagusError as error:
        sys.exit(str(error))
    return hatchling.build_wheel(wheel_directory, config_settings, metadata_directory)
