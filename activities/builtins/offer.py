"""Which built-in tools are offered from the start."""

from vagus.domain.tool_search import names

GENERAL = ("recall", "web_search", "list_skills", "load_skill")


def for_task(goal: str, roomy: bool) -> list[str]:
    """A small model does worse for each tool that it has no use for, so it gets those named."""
    return [tool for tool in GENERAL if roomy or names(goal, tool)]


def for_chat(words: str, roomy: bool, has_tasks: bool) -> list[str]:
    return [
        "start_task",
        *for_task(words, roomy),
        *["remember"] * roomy,
        *["steer_task"] * has_tasks,
    ]
