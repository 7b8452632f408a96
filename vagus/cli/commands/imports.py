"""`vagus import`."""

import sys
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import click

from vagus import plugins
from vagus.cli.importer import Claim, Importer, ImportReport, Progress
from vagus.cli.job import brain
from vagus.core.orders import DEFAULT_AGENT
from vagus.errors import VagusError
from vagus.memory.importing import formats
from vagus.memory.types import Tally
from vagus.terminal import json_option, note, safe_line, show, show_json

PROBLEMS_SHOWN = 20
IMPORTERS = plugins.modules("importer").values()


@dataclass
class Documents:
    """How the documents among the paths fared."""

    found: formats.Found
    problems: list[str] = field(default_factory=list)
    loaded: int = 0
    tally: Tally = field(default_factory=Tally)


@click.command("import", epilog="\n\n".join(str(body.__doc__) for body in IMPORTERS))
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=Path)
@click.option("--no-wait", is_flag=True, help="Return once keywords find it; embed afterwards.")
@click.option("--agent", metavar="NAME", help="Whose memory; for an agent's files, its name.")
@json_option
def import_(paths: tuple[Path, ...], no_wait: bool, agent: str | None, as_json: bool) -> None:
    """Add documents and chat logs to memory, or move an agent in.

    It reads Markdown, text, PDF, Word, Excel, CSV, PowerPoint, HTML, mail, ChatGPT's export (the
    .zip or conversations.json), and logs in JSON Lines: {id, conversation, speaker, text, time}.
    Importing again updates what changed and adds nothing twice.

    What cannot be read is named, and the rest loads. The exit code is 1 if nothing could be read.
    """
    paths = tuple(path.expanduser().resolve() for path in paths)
    for path in paths:
        if not path.exists():
            raise VagusError(f"{path} does not exist. Give a file or a folder.")
    claims: list[Claim] = []
    for body in IMPORTERS:
        claim, paths = body.claim(paths, agent)
        claims += [claim] if claim else []
    documents, progress = Documents(_find(paths, alone=not claims)), Progress()
    needs_brain = [claim.prepare() for claim in claims]
    try:
        with brain() if paths or any(needs_brain) else nullcontext() as client:
            for claim in claims:
                claim.run(client, progress, not no_wait)
            if client and paths:
                importer = Importer(client, agent or DEFAULT_AGENT, progress)
                _take_documents(documents, paths, importer, progress, not no_wait)
    finally:
        for claim in [] if as_json else claims:
            claim.show()
    _conclude(documents, [report for claim in claims for report in claim.reports()], as_json)


def _take_documents(
    documents: Documents,
    paths: tuple[Path, ...],
    importer: Importer,
    progress: Progress,
    wait: bool,
) -> None:
    found = documents.found
    documents.problems += found.problems
    for problem in found.problems:
        note(safe_line(problem, 1_000))
    for number, (path, format) in enumerate(found.files.items(), 1):
        progress.show(f"Reading {number:,} of {len(found.files):,}: {path.name}")
        try:
            reading = formats.read(path, format)
        except VagusError as error:
            faults = [f"{path}: {error}"]
        else:
            importer.send(path, reading)
            faults = [_placed(path, problem) for problem in reading.problems]
            documents.loaded += bool(reading.entries or not faults)
        progress.clear()
        _report(path, faults)
        documents.problems += faults
    for folder in filter(Path.is_dir, paths):
        importer.drop_deleted(folder)
    if wait and (trouble := importer.await_embeddings()):
        progress.clear()
        note(f"Keywords find it all, but embedding must wait. {trouble}")
    progress.clear()
    documents.tally = importer.tally


def _placed(path: Path, problem: str) -> str:
    """A problem starts with its place, such as `line 3`, or with a sentence about the whole."""
    return f"{path}{':' if problem[:1].isupper() else ','} {problem}"


def _conclude(documents: Documents, reports: list[ImportReport], as_json: bool) -> None:
    loaded, tally = documents.loaded, documents.tally
    files = loaded + sum(report.files for report in reports)
    problems = documents.problems + [each for report in reports for each in report.problems]
    if as_json:
        moved = {"moved_in": reports} if reports else {}
        show_json({"files": files, **tally.model_dump(), "problems": problems, **moved})
    elif loaded or tally.removed:
        show(_summary(loaded, tally, documents.found.others, len(documents.problems)))
    elif reports and documents.found.others:
        show(f"Files of other kinds passed over: {documents.found.others:,}.")
    if not files and not tally.removed:
        if not problems:
            raise VagusError(f"There is nothing to import. Vagus reads {formats.KNOWN}.")
        sys.exit(1)


def _find(paths: tuple[Path, ...], alone: bool) -> formats.Found:
    found = formats.Found()
    for path in paths:
        found.look_at(path)
    if alone and not found.files and not any(path.is_dir() for path in paths):
        known = [f"{formats.KNOWN}, by their endings", *(body.FILES for body in IMPORTERS)]
        unknown = f"{paths[0]} cannot be imported. Vagus reads {', and '.join(known)}."
        if paths[0].suffix.lower() in (".json", ".js") and not paths[0].stat().st_size:
            unknown = f"{paths[0]}: It is empty. Restore it from a copy, and import again."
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
