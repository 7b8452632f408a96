"""Fetches the programs that the checks need, and prints the prefix of those that `run` calls."""

from vagus.launch.programs import conda_environment, temporal_program
from vagus.settings import load_settings

settings = load_settings()
temporal_program(settings)
print(conda_environment(settings.cache, "checks", ["shellcheck", "docker-compose"]))
