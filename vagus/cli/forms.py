"""A body's form in a terminal: its options, its variables and its questions."""

import os
from collections.abc import Mapping

import click

from vagus.cli.setup.questions import ask, ask_secret, confirm
from vagus.connections.kinds import spelt
from vagus.connections.values import Values, tidy
from vagus.env_file import own_environment
from vagus.errors import VagusError
from vagus.sdk.form import Form, Setting
from vagus.terminal import note

CLEAR = "-"

Options = Mapping[str, str | bool | None]


def options_of(form: Form) -> list[click.Option]:
    return [_option(each) for each in form.settings if each.kind != "secret"]


def _option(setting: Setting) -> click.Option:
    flag = f"--{spelt(setting.name)}"
    about = f"{setting.label}. {setting.help}".strip()
    if setting.kind == "flag":
        flag += f"/--no-{spelt(setting.name)}".replace("--no-no-", "--")
    elif setting.default:
        about += f" By default, {setting.default}."
    if setting.variable:
        about += f" Or set {setting.variable}."
    return click.Option([flag, setting.name], default=None, help=about)


def secrets_help(form: Form) -> str:
    """For the end of a command's help."""
    return "\n\n".join(
        f"{each.label}: set {each.variable}, or a terminal asks. {each.help}"
        for each in form.settings
        if each.kind == "secret" and each.variable
    )


def given_here(form: Form, options: Options, *, env_file: bool) -> dict[str, str]:
    """From the options, else the variables. The settings must have been loaded.

    `env_file` says whether the home's `.env` counts, whose secret may be another account's.
    """
    variables = os.environ if env_file else own_environment()
    given = {}
    for setting in form.settings:
        option = options.get(setting.name)
        if isinstance(option, bool):
            given[setting.name] = "yes" if option else ""
        elif option is not None:
            given[setting.name] = option
        elif setting.variable and variables.get(setting.variable, "").strip():
            given[setting.name] = variables[setting.variable]
    return given


def how_to_give(setting: Setting) -> str:
    if setting.kind != "secret":
        return f" (give --{spelt(setting.name)})"
    return f" (set {setting.variable})" if setting.variable else " (run this in a terminal)"


def show_steps(form: Form) -> None:
    note(f"\n{form.title}. {form.about}")
    for number, step in enumerate(form.steps, 1):
        note(f"{number:>4}. {step}")


def in_asking_order(form: Form) -> list[Setting]:
    """Secrets last, since a changed address means that they must be given again."""
    return sorted(form.settings, key=lambda each: each.kind == "secret")


def ask_for(setting: Setting, known: str) -> str | None:
    """None keeps what is known. Of a secret, `known` only says that there is one."""
    note(f"\n{setting.help}" if setting.help else "")
    if setting.kind == "flag":
        return "yes" if confirm(setting.label, default=bool(known)) else ""
    is_secret = setting.kind == "secret"
    hints = ["hidden"] if is_secret else []
    if known and is_secret:
        hints.append("Enter keeps it as it is")
    if not setting.required:
        hints.append(f"{CLEAR} for none" if known else "optional")
    question = setting.label + (f" ({'; '.join(hints)})" if hints else "")
    while True:
        answer = ask_secret(question) if is_secret else ask(question, known)
        if not setting.required and (answer == CLEAR or not (answer or known)):
            return ""
        try:
            if answer:
                return tidy(setting, answer)
        except VagusError as error:
            note(str(error), "red")
        if not answer and known:
            return None


def from_variables(form: Form, given: Values) -> list[str]:
    """The variables that secrets were taken from."""
    return [
        each.variable
        for each in form.settings
        if each.kind == "secret" and each.variable and each.name in given
    ]
