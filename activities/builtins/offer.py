"""Which built-in tools are offered from the start."""

from activities.toolbox import Toolbox
from vagus.domain.base import one_line
from vagus.domain.tool_search import names, words_of
from vagus.domain.tools import ToolSpec

GENERAL = ("recall", "web_search", "list_skills", "load_skill")
ABOUT_EVENTS = ("on_event", "wait_for_event")
EVENTS_NAMED = 12

_OF_TIME = words_of("remind schedule every daily weekly tomorrow tonight 提醒 定时 每天 每周 明天")
_OF_EVENTS = words_of("when whenever until wait event 每当 每次 等到 时候")


def for_task(goal: str, toolbox: Toolbox) -> list[str]:
    """A small model does worse for each tool that it has no use for, so it gets those named."""
    return [
        *_general(goal, toolbox),
        *["schedule"] * (names(goal, "schedule") or names(goal, "remind")),
        *["wait_for_event"] * _may_mean_events(goal, toolbox),
    ]


def for_chat(words: str, toolbox: Toolbox, has_tasks: bool, has_errands: bool) -> list[str]:
    about_time = toolbox.roomy or bool(_OF_TIME & words_of(words))
    return [
        "start_task",
        *_general(words, toolbox),
        *["remember"] * toolbox.roomy,
        *["steer_task"] * has_tasks,
        *["schedule"] * about_time,
        *["on_event"] * _may_mean_events(words, toolbox),
        *["list_schedules"] * (has_errands and about_time),
    ]


def _general(words: str, toolbox: Toolbox) -> list[str]:
    return [tool for tool in GENERAL if toolbox.roomy or names(words, tool)]


def _may_mean_events(words: str, toolbox: Toolbox) -> bool:
    is_likely = toolbox.roomy or bool(_OF_EVENTS & words_of(words))
    has_events = bool(toolbox.catalogue.event_ranking.descriptions)
    return names(words, "webhook") or (is_likely and has_events)


def as_offered(spec: ToolSpec, subject: str, toolbox: Toolbox) -> ToolSpec:
    """A tool that takes an event is told the likeliest that there are."""
    if spec.name not in ABOUT_EVENTS:
        return spec
    kinds = toolbox.catalogue.event_ranking
    lines = [
        f"{name}: {one_line(kinds.descriptions[name], 250)}"
        for name in kinds.likeliest(subject, EVENTS_NAMED)
    ]
    listed = "\n".join([spec.description, "Source and event:", *lines, "webhook NAME"])
    return spec.but(description=listed)
