"""The tools of a request. They change only when they must, since that starts a new epoch."""

from collections.abc import Sequence

from activities.model.compaction import unlocked
from activities.model.context import subject
from activities.model.small.wishes import may_instruct
from activities.tools.builtins.offer import Situation, on_offer
from activities.tools.builtins.scripts import run_script, with_shapes
from activities.tools.builtins.triggers import with_likely_events
from activities.tools.toolbox import Toolbox
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.scope import Scope
from vagus.core.tool_search import words_of
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Cut, Row, Told, calls_in, in_view, is_warned, unfolded
from vagus.mind.context import PromptContext

ADDED_FOR_A_MESSAGE = 3


def tools_on_offer(
    scope: Scope, context: PromptContext, toolbox: Toolbox, chain: Sequence[Row]
) -> dict[str, ToolSpec]:
    """They are chosen by the words that the epoch began with. Later words can only add some."""
    told = [row.content for row in in_view(chain) if isinstance(row.content, Told)]
    first, *later = [each.text for each in told if each.role == "words"] or [subject(context)]
    corrections = [each.text for each in told if each.role == "correction"]
    words = " ".join([first, *later, *corrections])
    added = unlocked(chain)
    if toolbox.is_crowded:
        added += [name for text in (*later, *corrections) for name in _named(toolbox, text)]
    needed = [*added, *_needed(context, chain)] if toolbox.profile.small else []
    built_in = on_offer(Situation(toolbox, scope), words, needed)
    offered = toolbox.offered(first, words)
    offered |= {spec.name: with_likely_events(spec, first, toolbox) for spec in built_in}
    if run_script.__name__ in offered:
        offered[run_script.__name__] = with_shapes(offered[run_script.__name__], offered)
    return offered | {name: toolbox.tools[name] for name in added if name in toolbox.tools}


def _named(toolbox: Toolbox, text: str) -> list[str]:
    """Nearly any message shares a word with some description, so only names count."""
    found = toolbox.search(text, ADDED_FOR_A_MESSAGE)
    return [name for name in found if words_of(name) & words_of(text)]


def _needed(context: PromptContext, chain: Sequence[Row]) -> list[str]:
    """The built-in tools that a small model has come to have a use for."""
    has_started = any(made.call.tool == "start_task" for made in calls_in(chain))
    told = [row.content for row in unfolded(in_view(chain)) if isinstance(row.content, Told)]
    is_long = is_warned(chain) or isinstance(chain[0].content, Cut)
    uses = {
        "steer_task": bool(context.stack) or has_started,
        "load_artifact": any(ARTIFACT_ID.search(each.text) for each in told),
        "standing_instruction": any(
            may_instruct(each.text, bool(context.standing_instructions))
            for each in told
            if each.role == "words"
        ),
        "note": is_long and bool(context.goal),
    }
    return [name for name, has_use in uses.items() if has_use]
