"""`vagus chat` and `vagus chats`."""

import sys
from contextlib import suppress
from itertools import chain

import click

from vagus.cli.asking import ask
from vagus.cli.commands.mind import agent_option
from vagus.cli.effects import note_receipt
from vagus.cli.erasing import erasure_options, may_erase
from vagus.cli.following import explain
from vagus.cli.job import Job, brain, job
from vagus.cli.setup.first_run import offer_setup
from vagus.cli.talk import Talk
from vagus.cli.tree import Board
from vagus.client import Client
from vagus.core.base import parse
from vagus.core.chat import ChatMessage, ConversationInfo, Draft, Words
from vagus.core.views import ApprovalInfo
from vagus.errors import VagusError
from vagus.forgetting.types import Erasure
from vagus.terminal import (
    INTERRUPTED,
    can_ask,
    json_option,
    local_time,
    note,
    show,
    show_json,
    show_table,
)


@click.command()
@click.argument("text", nargs=-1, metavar="[TEXT]")
@click.option("--image", "--file", "files", multiple=True, metavar="PATH", help="Send a file too.")
@agent_option
def chat(text: tuple[str, ...], files: tuple[str, ...], agent: str) -> None:
    """Talk with Vagus.

    With TEXT, it is one turn in the current conversation, and the reply goes to standard output.
    Without, it opens a chat in the terminal, or takes each line of standard input as a turn.

    In a chat: /new, /image PATH, /skill NAME, /tasks, /forget WORDS, /undo, /redo, /diff and /stop.
    """
    if text:
        parse(Words, {"text": " ".join(text)}, "The message")
    offer_setup()
    with job("", new=True) as current:
        talk = Talk(current.client, agent)
        for path in files:
            talk.attach(path)
        if not text and can_ask():
            from vagus.cli.chat_screen import ChatScreen

            ChatScreen(talk).run()
            return
        lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
        try:
            for line in [" ".join(text)] if text else filter(str.strip, lines):
                _print(current.client, _seen_through(current, talk, talk.turn(line)))
        except KeyboardInterrupt:
            talk.stop()
            sys.exit(INTERRUPTED)


def _seen_through(current: Job, talk: Talk, answer: ChatMessage) -> ChatMessage:
    """The last answer, after the message's approvals and scripts. With no terminal to ask in, it
    is the one that says what the message waits for."""
    if not answer.asks:
        return answer
    if answer.running:
        note(f"Running as task {answer.task}. Ctrl-C stops it.")
    # The question may have been stored before this answer was.
    for event in chain([None], talk.events(answer.conversation, answer.serial)):
        if isinstance(event, Draft):
            continue
        if event and event.answers == answer.answers:
            answer = event
        if not answer.asks:
            break
        if not _may_go_on(current.client, answer.task or ""):
            note("The reply will then be in the chat.")
            current.keep_brain()
            break
    return answer


def _may_go_on(client: Client, task: str) -> bool:
    """False if it needs something of the owner that cannot be asked here."""
    listed = client.get(list[ApprovalInfo], "approvals")
    approvals = [each for each in listed if task in (each.task, each.worker_for)]
    while approvals and _has_asked(client, approvals[0], task, len(approvals) - 1):
        still_open = {each.id for each in client.get(list[ApprovalInfo], "approvals")}
        approvals = [each for each in approvals[1:] if each.id in still_open]
    family = Board.fetch(client, family=task).family(task)
    stuck = [each for each in family if each.needs_owner and each.waits_for != "approval"]
    explain(stuck, approvals)
    return not (stuck or approvals)


def _has_asked(client: Client, approval: ApprovalInfo, task: str, others: int) -> bool:
    with suppress(EOFError):
        if can_ask():
            try:
                ask(client, approval, others)
            except KeyboardInterrupt:
                client.send("tasks", task, "cancel")
                raise
            return True
    return False


def _print(client: Client, answer: ChatMessage) -> None:
    has_failed = answer.kind in ("error", "stopped")
    if not has_failed:
        show(answer.text)
    if answer.answers and (has_failed or answer.kind == "reply"):
        note_receipt(client, answer.answers)
    if has_failed:
        raise VagusError(answer.text or "The reply was stopped.")


@click.group(invoke_without_command=True)
@click.option("--all", "archived", is_flag=True, help="Archived ones too.")
@json_option
@click.pass_context
def chats(context: click.Context, archived: bool, as_json: bool) -> None:
    """List, make, read, switch, archive and delete conversations."""
    if context.invoked_subcommand:
        return
    with brain() as client:
        found = client.get(list[ConversationInfo], "conversations", archived=int(archived))
    if as_json:
        show_json(found)
        return
    rows = (
        [
            each.id,
            "archived" if each.archived else "current" if each.current else "",
            each.place.agent,
            "/".join(
                filter(None, [each.place.body or "terminal", each.place.chat, each.place.player])
            ),
            local_time(each.updated),
            each.title,
        ]
        for each in found
    )
    show_table(["ID", "", "Agent", "Where", "Last", "Title"], rows)


@chats.command()
@agent_option
def new(agent: str) -> None:
    """Begin a conversation, and keep the current one to switch back to."""
    with brain() as client:
        show(client.post(ConversationInfo, "conversations", body=None, agent=agent).id)


@chats.command()
@click.argument("conversation", metavar="ID")
def switch(conversation: str) -> None:
    """Make a conversation the current one of its place."""
    with brain() as client:
        client.send("conversations", conversation, "switch")
    show(f"{conversation} is current.")


@chats.command()
@click.argument("conversation", metavar="ID")
def archive(conversation: str) -> None:
    """Put a conversation away, and draw out its facts."""
    with brain() as client:
        client.send("conversations", conversation, "archive")
    show(f"Archived {conversation}.")


@chats.command()
@click.argument("conversation", metavar="ID")
@erasure_options
def delete(conversation: str, yes: bool, dry_run: bool) -> None:
    """Erase a conversation for good, with its files and the memories drawn from it.

    In a terminal it first lists what goes, and asks.
    """
    with brain() as client:
        erasure = client.get(Erasure, "conversations", conversation, "erasure", timeout=None)
        if not may_erase(erasure, yes, dry_run):
            return
        client.delete("conversations", conversation, timeout=None)
    show(f"Deleted {conversation}.")
    note(erasure.outcome())


@chats.command("show")
@click.argument("conversation", metavar="ID")
@json_option
def show_conversation(conversation: str, as_json: bool) -> None:
    """Print a conversation's latest messages."""
    with brain() as client:
        found = client.get(list[ChatMessage], "conversations", conversation, "messages")
    if as_json:
        show_json(found)
        return
    for message in found:
        is_theirs = message.kind == "words"
        show(
            f"> {message.text}" if is_theirs else f"{message.text}\n", "cyan" if is_theirs else None
        )
