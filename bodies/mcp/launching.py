"""A definition with its variables filled in: all that starting the server takes."""

import itertools
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from bodies.mcp.hiding import hide, is_secret_name, secrets_among
from bodies.mcp.server import Definition, OAuthClient, Transport
from bodies.mcp.variables import Expander, input_variable, read_variables
from vagus import VagusError
from vagus.sdk import one_line

# Beside the SDK's few, what npx, uvx and a browser need to work as they do in a terminal.
_INHERITED = re.compile(
    r"(?i)PATH|LANG|LC_\w+|TZ|TMPDIR|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_\w+|\w+_PROXY|DOCKER_HOST"
    r"|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE|(NPM_CONFIG|UV|PIP)_\w+"
)
_REDIRECT = re.compile(
    r"http://(127\.0\.0\.1|localhost|\[::1\]):(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3})(/[\w./~-]*)?"
)
_COMES_WITH = {"npx": "Node.js", "node": "Node.js", "uvx": "uv", "dotnet": ".NET"}


@dataclass(frozen=True, repr=False)
class Launch:
    transport: Transport
    command: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    oauth: OAuthClient = field(default_factory=OAuthClient)
    secrets: frozenset[str] = frozenset()

    @property
    def has_credentials(self) -> bool:
        """Of the kind whose place a sign-in would take."""
        return "authorization" in map(str.lower, self.headers) or "@" in urlsplit(self.url).netloc

    def hide(self, text: str) -> str:
        return hide(self.secrets, text)


def prepare(definition: Definition, home: Path, lent: Mapping[str, str] | None = None) -> Launch:
    """`.env` is read afresh and comes first, so that mending it needs no restart of Vagus."""
    variables = {**os.environ, **(lent or {}), **read_variables(home / ".env")}
    expander = Expander(definition, variables)
    filled = fill_in(definition, expander)
    if missing := expander.missing:
        names = [f"{name} ({one_line(why, 80)})" if why else name for name, why in missing.items()]
        raise VagusError(
            f"It needs the variable{'s' * (len(names) > 1)} {', '.join(names)}. Add a line such as "
            f"{next(iter(missing))}=... to {home / '.env'}."
        )
    launch = _program(filled, definition, variables) if filled.command else _address(filled)
    named = [
        *expander.used.items(),
        *launch.env.items(),
        *launch.headers.items(),
        ("", launch.url),
        ("secret", launch.oauth.client_secret),
        *((a if a.startswith("-") else "", b) for a, b in itertools.pairwise(launch.command)),
        *(
            ("password", expander.used.get(input_variable(id), ""))
            for id, question in definition.inputs.items()
            if question.password
        ),
    ]
    return replace(launch, secrets=frozenset(secrets_among(named)))


def fill_in(definition: Definition, expander: Expander) -> Definition:
    if definition.transport != "stdio":
        headers = {name: expander(value).strip() for name, value in definition.headers.items()}
        written = definition.oauth
        oauth = OAuthClient(
            client_id=expander(written.client_id).strip(),
            client_secret=expander(written.client_secret).strip(),
            scopes=tuple(" ".join(map(expander, written.scopes)).split()),
            redirect_uri=expander(written.redirect_uri).strip(),
        )
        url = expander(definition.url)
        return definition.but(command="", url=url, headers=headers, oauth=oauth)
    return definition.but(
        command=expander.path(definition.command) or definition.command,
        args=tuple(map(expander.path, definition.args)),
        env={name: expander(value) for name, value in definition.env.items()},
        env_file=expander.path(definition.env_file),
        cwd=expander.path(definition.cwd),
    )


def _program(filled: Definition, written: Definition, variables: Mapping[str, str]) -> Launch:
    cwd = filled.folder / filled.cwd
    if not os.path.isdir(cwd):  # noqa: PTH112 - Path raises for a name that is too long
        if filled.cwd:
            raise VagusError(f'Its folder {cwd} is not there. Make it, or fix "cwd" in the file.')
        cwd = Path.home()
    env = {n: v for n, v in variables.items() if _INHERITED.fullmatch(n) and not is_secret_name(n)}
    if filled.env_file:
        if not os.path.isfile(file := filled.folder / filled.env_file):  # noqa: PTH113
            raise VagusError(f'{file} is not there. Make it, or fix "envFile" in the file.')
        env |= read_variables(file)
    env |= filled.env

    def find(command: str) -> str | None:
        is_path = Path(command).name != command
        return shutil.which(str(cwd / command) if is_path else command, path=env.get("PATH"))

    command, *args = filled.command, *filled.args
    if not args and not find(command):
        command, *args = _words(command)
    if not (program := find(command)):
        name = one_line(written.command if written.args else _words(written.command)[0])
        raise VagusError(
            f"The command {name} is not there, or cannot be run. "
            f"Install {_COMES_WITH.get(name, 'it')}, or give its whole path in the file."
        )
    return Launch("stdio", (program, *args), env, cwd)


def _words(line: str) -> list[str]:
    """Some clients take a whole command line as the command."""
    try:
        return shlex.split(line, posix=os.name == "posix") or [line]
    except ValueError:
        return [line]


def _address(filled: Definition) -> Launch:
    try:
        parts = urlsplit(filled.url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise VagusError('Its "url" is not an address. Write it as https://HOST/PATH.')
    for name, value in filled.headers.items():
        if not (re.fullmatch(r"[!-9;-~]+", name) and value.isascii() and value.isprintable()):
            raise VagusError(f"Its header {one_line(name, 60)} must be one line of plain ASCII.")
    if (redirect := filled.oauth.redirect_uri) and not _REDIRECT.fullmatch(redirect):
        raise VagusError("Its redirect address must be like http://127.0.0.1:PORT/callback.")
    return Launch(filled.transport, url=filled.url, headers=filled.headers, oauth=filled.oauth)
