"""Fetches the programs that the checks need, and prints their folders as a PATH."""

import os

from bodies.desktop.sandbox.bubblewrap import PACKAGE
from vagus.launch.programs import conda_environment, temporal_program
from vagus.launch.web_app import NODE
from vagus.settings import load_settings

settings = load_settings()
temporal_program(settings)
conda_environment(settings.cache, "bubblewrap", PACKAGE)
prefixes = (
    conda_environment(settings.cache, "checks", ["shellcheck", "docker-compose"]),
    conda_environment(settings.cache, "node", NODE),
)
print(os.pathsep.join(str(prefix / "bin") for prefix in prefixes))
