"""Questions in the terminal. They go to standard error, since an order's result may be piped."""

import getpass
import sys
from collections.abc import Sequence

import click

from vagus.terminal import note, safe_line

MOST_SHOWN = 15


def ask(question: str, default: str = "") -> str:
    usual = f" [{safe_line(default)}]" if default else ""
    click.echo(f"{question}{usual}: ", nl=False, err=True)
    if not (line := sys.stdin.buffer.readline()):
        raise click.Abort
    return line.decode(sys.stdin.encoding, "replace").strip() or default


def confirm(question: str, *, default: bool) -> bool:
    return ask(f"{question} y/n", "y" if default else "n").lower().startswith("y")


def ask_secret(question: str) -> str:
    try:
        return getpass.getpass(f"{question}: ", sys.stderr).strip()
    except EOFError:
        raise click.Abort from None


def choose(question: str, options: Sequence[tuple[str, str]], default: int = 0) -> str:
    """Each option is its value and its line. It is picked by its number or its value."""
    _show([line for _, line in options])
    values = [value for value, _ in options]
    while True:
        answer = ask(question, str(default + 1)).lower()
        for number, value in enumerate(values, 1):
            if answer in (str(number), value.lower()):
                return value
        note(f"Type a number from 1 to {len(values)}.")


def choose_model(names: Sequence[str], remarks: dict[str, str]) -> str:
    """Any name may be typed. Part of one narrows a long list."""
    if not names:
        while not (answer := ask("The model's name")):
            pass
        return answer
    matching = list(names)
    while True:
        shown = matching[:MOST_SHOWN]
        _show([name + remarks.get(name, "") for name in shown])
        if hidden := len(matching) - len(shown):
            note(f"      and {hidden} more: type part of a name to see those that have it")
        answer = ask("Model, by number or name", "1")
        if answer.isdecimal() and 1 <= int(answer) <= len(shown):
            return shown[int(answer) - 1]
        having = [name for name in names if answer.lower() in name.lower()]
        if answer in names or not (having or answer.isdecimal()):
            return answer
        matching = having or matching


def _show(lines: Sequence[str]) -> None:
    for number, line in enumerate(lines, 1):
        note(f"{number:>4}  {line}")
