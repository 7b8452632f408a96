"""`vagus body KIND`, for a body that has a form."""

from vagus.cli.forms import Options, ask_for, given_here, how_to_give, in_asking_order, show_steps
from vagus.connections.files import ConnectionFiles
from vagus.connections.kinds import command_for, find_kind
from vagus.connections.running import Serve, run_by_hand
from vagus.connections.values import Values, merged, require_whole, secrets_in
from vagus.errors import ConflictError
from vagus.sdk.form import Start
from vagus.settings import load_settings
from vagus.terminal import can_ask, note


def run_form(
    kind: str,
    name: str | None,
    url: str | None,
    token: str | None,
    options: Options,
    *,
    remembered: Values | None = None,
    serve: Serve | None = None,
) -> None:
    """A body's own `main` may call this, with what it has `remembered` by itself, which counts if
    no connection is saved, and with a `serve` in place of its module's."""
    settings, found = load_settings(), find_kind(kind)
    form = found.form
    name = name or found.name
    connection = ConnectionFiles(settings.home).read(name)
    if connection and connection.kind != found.kind:
        raise ConflictError(f"{name} is a connection of another kind. Choose another --name.")
    saved = connection.everything if connection else remembered or {}
    given = given_here(form, options, env_file=not connection)
    values = merged(form, saved, given)
    unset = [each for each in in_asking_order(form) if not values[each.name]]
    missing = [each for each in unset if each.required]
    # Some forms take one secret or another, and so require neither.
    if not missing and not secrets_in(form, values) and any(e.kind == "secret" for e in unset):
        missing = [each for each in unset if not each.advanced]
    if missing and can_ask():
        show_steps(form)
        given |= {each.name: ask_for(each, "") or "" for each in missing}
        note(f"To have `vagus up` run it from now on: {command_for('connect', found, name)}")
    values = require_whole(form, saved, given, how_to_give)
    run_by_hand(found, Start(name, settings.home, values, url, token), settings.cache, serve)
