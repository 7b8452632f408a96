"""`vagus memory`."""

import json
from pathlib import Path
from typing import get_args

import click

from vagus.cli.erasing import erasure_options, may_erase
from vagus.cli.job import brain
from vagus.client import Client
from vagus.core.base import parse
from vagus.core.orders import DEFAULT_AGENT
from vagus.errors import NotFoundError
from vagus.forgetting.types import Erasure, Unwanted
from vagus.memory.types import MAX_BATCH, Choice, Correction, Kind, Memory, MemoryStatus, Page
from vagus.terminal import json_option, local_time, note, safe_line, show, show_json

agent_option = click.option("--agent", default=DEFAULT_AGENT, metavar="NAME", help="Whose memory.")
kind_option = click.option("--kind", type=click.Choice(get_args(Kind), case_sensitive=False))
limit_option = click.option("--limit", type=click.IntRange(1, MAX_BATCH), default=10, metavar="N")


@click.group()
def memory() -> None:
    """Search, list, correct, forget and export memories."""


@memory.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@kind_option
@limit_option
@agent_option
@json_option
def search(words: tuple[str, ...], kind: str | None, limit: int, agent: str, as_json: bool) -> None:
    """Find memories by their words and their meaning, best first."""
    query = " ".join(words)
    with brain() as client:
        found = client.get(
            list[Memory], "memory", "search", q=query, kind=kind, limit=limit, agent=agent
        )
    _show_memories(found, as_json, "Nothing matches.")


@memory.command("list")
@kind_option
@limit_option
@click.option("--replaced", is_flag=True, help="List those that newer ones have replaced.")
@agent_option
@json_option
def list_(kind: str | None, limit: int, replaced: bool, agent: str, as_json: bool) -> None:
    """List the latest memories."""
    with brain() as client:
        found = client.get(
            list[Memory], "memory", kind=kind, limit=limit, replaced=replaced, agent=agent
        )
    _show_memories(found, as_json, "There are none.")


@memory.command()
@click.argument("id")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@agent_option
def correct(id: str, words: tuple[str, ...], agent: str) -> None:
    """Put your own words in the place of a memory."""
    correction = parse(Correction, {"id": id, "text": " ".join(words)}, "The correction")
    with brain() as client:
        corrected = client.post(
            Memory, "memory", "correct", body=correction, timeout=None, agent=agent
        )
    show(f"Corrected. Its id is now {corrected.id}.")


@memory.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--file", type=Path, metavar="PATH", help="Drop an imported document or folder.")
@erasure_options
@agent_option
def forget(ids: tuple[str, ...], file: Path | None, yes: bool, dry_run: bool, agent: str) -> None:
    """Erase memories for good, with all that was derived from them and every copy of their words.

    In a terminal it first lists what goes, and asks. No import brings them back, but a document
    dropped with --file can be imported again.
    """
    if bool(ids) == bool(file):
        raise click.UsageError("Give ids or --file.")
    unwanted = parse(Unwanted, {"ids": ids}, "The id") if ids else None
    with brain() as client:
        if unwanted is None:
            assert file
            unwanted = Unwanted(files=_documents_in(client, file.expanduser().resolve(), agent))
        erasure = client.post(
            Erasure, "memory", "erasure", body=unwanted, timeout=None, agent=agent
        )
        if not may_erase(erasure, yes, dry_run):
            return
        client.send("memory", "forget", body=unwanted, timeout=None, agent=agent)
    for id in unwanted.ids:
        show(f"Forgot {id}.")
    for each in unwanted.files:
        show(f"Dropped {each}.")
    note(erasure.outcome())


def _documents_in(client: Client, place: Path, agent: str) -> tuple[str, ...]:
    known = client.get(list[str], "memory", "documents", agent=agent)
    if not (files := tuple(file for file in known if Path(file).is_relative_to(place))):
        raise NotFoundError(f"No document was imported from {place}. Search results name theirs.")
    return files


@memory.command()
@click.argument("id")
@agent_option
def accept(id: str, agent: str) -> None:
    """Let what a guest said be recalled for you too."""
    with brain() as client:
        client.send("memory", "accept", body=parse(Choice, {"id": id}, "The id"), agent=agent)
    show("Accepted.")


@memory.command()
@agent_option
def export(agent: str) -> None:
    """Print every memory as JSON Lines, which `vagus import` reads."""
    with brain() as client:
        after: int | None = 0
        while after is not None:
            page = client.get(Page, "memory", "export", after=after, agent=agent)
            for each in page.memories:
                show(json.dumps(each.model_dump(mode="json"), ensure_ascii=False))
            after = page.after


@memory.command()
@agent_option
@json_option
def status(agent: str, as_json: bool) -> None:
    """Show how much is remembered, and how far it is embedded."""
    with brain() as client:
        found = client.get(MemoryStatus, "memory", "status", agent=agent)
    if as_json:
        show_json(found)
        return
    show(f"Memories    {found.memories:,}")
    show(f"Embeddings  {found.model or 'off, so keywords answer alone'}")
    if found.model:
        show(f"Vectors in  {found.vectors}")
        show(f"To embed    {found.unembedded:,}")
    if remark := found.trouble or found.doing:
        note(remark)


def _show_memories(found: list[Memory], as_json: bool, if_none: str) -> None:
    if as_json:
        show_json(found)
        return
    for each in found:
        about = [each.id, each.kind, local_time(each.time), each.speaker, each.source]
        if each.origin:
            about.append(
                f"from a guest on {each.origin}, {'' if each.accepted else 'not '}accepted"
            )
        show(safe_line(" · ".join(filter(None, about)), 1_000), "cyan")
        show(f"  {safe_line(each.text, 1_000)}")
    if not found:
        note(if_none)
