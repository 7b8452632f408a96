"""All the calls of a task, with those that its scripts made."""

from collections.abc import Sequence

from vagus.core.transcript import MadeCall, calls_in
from vagus.tasks.transcripts import Transcripts


async def with_scripts(transcripts: Transcripts, calls: Sequence[MadeCall]) -> list[MadeCall]:
    """A script's calls follow the one that ran it."""
    found = []
    for made in calls:
        found.append(made)
        if made.answer and made.answer.script:
            found += calls_in(await transcripts.of_script(made.answer.script))
    return found
