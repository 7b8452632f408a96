"""`vagus import`."""

import sys
from pathlib import Path

import click

from vagus.cli.commands.memory import agent_option, brain
from vagus.cli.importer import Importer, Progress
from vagus.cli.text import json_option, note, safe_line, show, show_json
from vagus.domain.memory import Tally
from vagus.errors import VagusError
from vagus.importing import formats

PROBLEMS_SHOWN = 20


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=Path)
@click.option("--no-wait", is_flag=True, help="Return once keywords find it; embed afterwards.")
@agent_option
@json_option
def import_(paths: tuple[Path, ...], no_wait: bool, agent: str, as_json: bool) -> None:
    """Add files, folders and chat logs to memory.

    It reads Markdown, text, PDF, Word (.docx), HTML, and logs in JSON Lines: {id, conversation,
    speaker, text, time}. Importing again updates what changed and adds nothing twice.

    What cannot be read is named, and the rest loads. The exit code is 1 if nothing could be read.
    """
    paths = tuple(path.expanduser().resolve() for path in paths)
    found = _find(paths)
    progress, problems, loaded = Progress(), list(found.problems), 0
    for problem in problems:
        note(safe_line(problem, 1_000))
    with brain() as client:
        importer = Importer(client, agent, progress)
        for number, (path, format) in enumerate(found.files.items(), 1):
            progress.show(f"Reading {number:,} of {len(found.files):,}: {path.name}")
            try:
                reading = formats.read(path, format)
            except VagusError as error:
                faults = [f"{path}: {error}"]
            else:
                importer.send(path, reading)
                faults = [f"{path}, {problem}" for problem in reading.problems]
                loaded += bool(reading.entries or not faults)
            progress.clear()
            _report(path, faults)
            problems += faults
        for folder in filter(Path.is_dir, paths):
            importer.drop_deleted(folder)
        if not no_wait and (trouble := importer.await_embeddings()):
            progress.clear()
            note(f"Keywords find it all, but embedding must wait. {trouble}")
        progress.clear()
    if as_json:
        show_json({"files": loaded, **importer.tally.model_dump(), "problems": problems})
    elif loaded or importer.tally.removed:
        show(_summary(loaded, importer.tally, found.others, len(problems)))
    if not loaded and not importer.tally.removed:
        if not problems:
            raise VagusError(f"There is nothing to import. Vagus reads {formats.KNOWN}.")
        sys.exit(1)


def _find(paths: tuple[Path, ...]) -> formats.Found:
    found = formats.Found()
    for path in paths:
        if not path.exists():
            raise VagusError(f"{path} does not exist. Give a file or a folder.")
        found.look_at(path)
    if not found.files and not any(path.is_dir() for path in paths):
        unknown = f"{paths[0]} cannot be imported. Vagus reads {formats.KNOWN}, by their endings."
        raise VagusError(found.problems[0] if found.problems else unknown)
    return found


def _report(path: Path, faults: list[str]) -> None:
    for fault in faults[:PROBLEMS_SHOWN]:
        note(safe_line(fault, 1_000))
    if len(faults) > PROBLEMS_SHOWN:
        note(safe_line(f"{path}: {len(faults) - PROBLEMS_SHOWN:,} more; --json lists all.", 1_000))


def _summary(files: int, tally: Tally, others: int, problems: int) -> str:
    counts = {
        "changed": tally.changed,
        "unchanged": tally.unchanged,
        "removed": tally.removed,
        "left out as forgotten or corrected": tally.forgotten,
        "given a longer id as theirs was taken": tally.renamed,
        "unreadable": problems,
    }
    parts = [f"{tally.added:,} added", *(f"{n:,} {what}" for what, n in counts.items() if n)]
    passed = f" Files of other kinds passed over: {others:,}." if others else ""
    return f"Read {files:,} file{'s' * (files != 1)}: {', '.join(parts)}.{passed}"
