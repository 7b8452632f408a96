"""From what a person gives, and what is saved, to the values that a body starts with."""

import re
from collections.abc import Callable, Mapping

from vagus.core.base import one_line
from vagus.core.masks import BARE_MASK, hide_known
from vagus.errors import VagusError
from vagus.sdk.form import Form, Setting

MAX_CHARACTERS = 4_096
# Shorter ones would match honest text.
SHORTEST_HIDDEN = 4

Values = Mapping[str, str]

_YES, _NO = ("yes", "y", "true", "on", "1"), ("", "no", "n", "false", "off", "0")
# With the invisible marks that come along from a web page or a file.
_EDGES = re.compile(r"\A[\s\u200b-\u200f\u2060\ufeff]+|[\s\u200b-\u200f\u2060\ufeff]+\Z")


def tidy(setting: Setting, written: str) -> str:
    """No refusal shows the value, which may be a secret in the wrong field."""
    if len(written) > MAX_CHARACTERS:
        raise VagusError(f"{setting.label} is over {MAX_CHARACTERS:,} characters. Copy it again.")
    value = _EDGES.sub("", written)
    if re.search("[\x00-\x1f\x7f\ud800-\udfff]", value):
        raise VagusError(f"{setting.label} holds a line break or an odd character. Copy it again.")
    if setting.kind == "flag":
        if value.lower() not in _YES + _NO:
            raise VagusError(f"{setting.label} is either yes or no.")
        return "yes" if value.lower() in _YES else ""
    if setting.kind == "address":
        if re.match(r"[\w+]+://[^/]*:[^/]*@", value):
            raise VagusError(f"{setting.label} holds a password. Leave that out of the address.")
        value = value.rstrip("/")
    return value or setting.default


def changed_address(form: Form, saved: Values, given: Values) -> Setting | None:
    for setting in form.settings:
        if setting.kind == "address" and setting.name in given:
            before = saved.get(setting.name) or setting.default
            if tidy(setting, given[setting.name]).lower() != before.rstrip("/").lower():
                return setting
    return None


def merged(form: Form, saved: Values, given: Values) -> dict[str, str]:
    """One value for each setting. A saved secret does not follow a changed address."""
    if unknown := given.keys() - {setting.name for setting in form.settings}:
        raise VagusError(f"{form.title} has no setting {one_line(min(unknown), 40)}.")
    moved, values = changed_address(form, saved, given), {}
    for setting in form.settings:
        if setting.name in given:
            values[setting.name] = tidy(setting, given[setting.name])
        elif moved and setting.kind == "secret":
            values[setting.name] = ""
        else:
            values[setting.name] = saved.get(setting.name, setting.default)
    return values


def require_whole(
    form: Form, saved: Values, given: Values, how: Callable[[Setting], str] = lambda _: ""
) -> dict[str, str]:
    """As `merged`, but names what is missing. `how` says how to give a setting."""
    values, secrets = merged(form, saved, given), secrets_in(form, saved)
    missing = [each for each in form.settings if each.required and not values[each.name]]
    moved = changed_address(form, saved, given)
    if moved and not secrets_in(form, values):
        missing += [
            each
            for each in form.settings
            if each.name in secrets and each.name not in given and each not in missing
        ]
    if not missing:
        return values
    why = f"{moved.label} has changed, so no saved secret is sent. " if moved and secrets else ""
    named = "; ".join(each.label + how(each) for each in missing)
    raise VagusError(f"{why}{form.title} needs: {named}.")


def secrets_in(form: Form, values: Values) -> dict[str, str]:
    names = [each.name for each in form.settings if each.kind == "secret"]
    return {name: values[name] for name in names if values.get(name)}


def hide(secrets: Values, text: str) -> str:
    known = sorted((s for s in secrets.values() if len(s) >= SHORTEST_HIDDEN), key=len)
    if not known:
        return text
    pattern = re.compile("|".join(map(re.escape, reversed(known))))
    return hide_known(pattern, text, lambda _: BARE_MASK)
