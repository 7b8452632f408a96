"""Reading the files in which MCP clients list their servers."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyjson5

from bodies.mcp.server import Definition
from vagus import VagusError
from vagus.sdk import MAX_NESTING, decode, one_line, parse

MAX_FILE_BYTES = 8 * 2**20
MAX_SERVERS = 100
# Some clients count a timeout in seconds, up to an hour, and the others in milliseconds.
LONGEST_IN_SECONDS = 3_600
SHAPE = 'Write {"mcpServers": {"NAME": {"command": "...", "args": [...]}}}, or give it a "url".'

_CLIENT_FOLDERS = {".vscode", ".vs", ".cursor", ".gemini", ".roo", ".github", ".claude-plugin"}
_ADDRESS_KEYS = ("url", "serverurl", "httpurl")
_TRANSPORTS = {"stdio": "stdio", "local": "stdio", "sse": "sse"} | dict.fromkeys(
    ("http", "streamablehttp", "remote"), "http"
)


@dataclass
class ClientFile:
    servers: list[Definition] = field(default_factory=list)
    disabled: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """One for each entry that cannot be read. The others are good all the same."""


def read_client_file(path: Path) -> ClientFile:
    entries, inputs = _entries(_decode(path))
    if not entries:
        raise VagusError(f"{path} lists no MCP servers. {SHAPE}")
    if len(entries) > MAX_SERVERS:
        raise VagusError(f"{path} lists more than {MAX_SERVERS} servers. Keep those that you use.")
    folder = path.absolute().parent.resolve()
    folder = folder.parent if folder.name in _CLIENT_FOLDERS else folder
    found = ClientFile()
    for title, entry in entries.items():
        fields = _fields(entry)
        if _is_true(fields.get("disabled")) or not _is_true(fields.get("enabled", True)):
            found.disabled.append(title)
            continue
        try:
            found.servers.append(_definition(title.strip(), fields, folder, inputs))
        except VagusError as error:
            found.problems.append(f"{one_line(title, 60)}: {error}")
    return found


def server_at(url: str, title: str) -> Definition:
    """What a file that gave only this address would say."""
    return _definition(title, {"url": url}, Path.cwd(), None)


def _decode(path: Path) -> object:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise VagusError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes. Keep only its servers.")
    text = decode(content, str(path)).text
    try:
        return pyjson5.decode(text, maxdepth=MAX_NESTING)
    except pyjson5.Json5Exception as error:
        # Its own message may quote a secret.
        near = re.search(r"near (\d+)", str(error.message))
        line = text.count("\n", 0, int(near[1]) - 1) + 1 if near else None
        where = f": look at line {line}" if line else ""
        raise VagusError(f"{path} is not JSON{where}. {SHAPE}") from None


def _fields(data: object) -> dict[str, Any]:
    """An object's fields, whatever the case and the separators of their names."""
    items = data.items() if isinstance(data, dict) else ()
    return {_plain(key): value for key, value in items if value is not None and value != ""}


def _plain(word: str) -> str:
    return re.sub(r"[\s_-]", "", word.lower())


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def _is_server(entry: object) -> bool:
    fields = _fields(entry)
    return any(isinstance(fields.get(key), str | list) for key in ("command", *_ADDRESS_KEYS))


def _entries(data: object) -> tuple[dict[str, Any], object]:
    """The servers by their names, and the file's `inputs`."""
    fields = _fields(data)
    wrappers = {
        key: fields[key]
        for key in ("mcpservers", "servers", "mcp")
        if isinstance(fields.get(key), dict) and not _is_server(fields[key])
    }
    if wrappers.keys() == {"mcp"}:
        return _entries(wrappers["mcp"])
    if wrappers:
        return wrappers.get("servers", {}) | wrappers.get("mcpservers", {}), fields.get("inputs")
    if not isinstance(data, dict) or not any(map(_is_server, data.values())):
        return {}, None
    return {k: entry for k, entry in data.items() if isinstance(entry, dict)}, fields.get("inputs")


def _definition(title: str, fields: dict[str, Any], folder: Path, inputs: object) -> Definition:
    command, args = fields.get("command", ""), fields.get("args", [])
    if not isinstance(args, list):
        raise VagusError('Its "args" must be a list, as in ["-y", "server"].')
    if isinstance(command, list) and command:
        command, args = command[0], [*command[1:], *args]
    url = next((fields[key] for key in _ADDRESS_KEYS if key in fields), "")
    given = {
        "title": title,
        "transport": _transport(fields, command, url),
        "command": command.strip() if isinstance(command, str) else command,
        "args": [_text(arg) for arg in args],
        "env": _texts(fields.get("env", fields.get("environment", {}))),
        "env_file": fields.get("envfile"),
        "cwd": fields.get("cwd"),
        "url": url.strip() if isinstance(url, str) else url,
        "headers": _texts(fields.get("headers", {})),
        "oauth": _oauth(_fields(fields.get("oauth", fields.get("auth")))),
        "only": fields.get("tools", fields.get("includetools")),
        "without": fields.get("disabledtools", fields.get("excludetools")),
        "timeout": _seconds(fields.get("timeout")),
    }
    given["only"] = [given["only"]] if isinstance(given["only"], str) else given["only"]
    written = json.dumps(given, ensure_ascii=False)
    if re.search(r"(?<!\\)\\u0000|[\ud800-\udfff]", written):
        raise VagusError("It holds a \\u escape that is no character. Remove that.")
    given["inputs"] = {
        asked["id"]: _texts(asked)
        for asked in map(_fields, inputs if isinstance(inputs, list) else ())
        if f"${{input:{asked.get('id')}}}" in written
    }
    present = {key: value for key, value in given.items() if value is not None}
    return parse(Definition, present | {"folder": folder}, "Its entry")


def _oauth(fields: dict[str, Any]) -> dict[str, object]:
    scopes, port = fields.get("scopes", fields.get("scope", [])), fields.get("callbackport")
    return {
        "client_id": _text(fields.get("clientid", "")),
        "client_secret": _text(fields.get("clientsecret", "")),
        "scopes": [scopes] if isinstance(scopes, str) else scopes,
        "redirect_uri": fields.get(
            "redirecturi", f"http://localhost:{port}/callback" if port else ""
        ),
    }


def _transport(fields: dict[str, Any], command: object, url: object) -> str:
    if not command and not url:
        raise VagusError('It needs a "command" to run, or a "url" to connect to.')
    named = fields.get("type", fields.get("transport", fields.get("transporttype")))
    if not isinstance(named, str):
        return "stdio" if command else "sse" if re.search(r"/sse/?(\?|$)", str(url)) else "http"
    if not (transport := _TRANSPORTS.get(_plain(named))):
        raise VagusError(f"Its type is {one_line(named, 30)!r}. Use stdio, http or sse.")
    if not (command if transport == "stdio" else url):
        needed = "command" if transport == "stdio" else "url"
        raise VagusError(f'Its type is {named}, so it needs a "{needed}".')
    return transport


def _text(value: object) -> object:
    return json.dumps(value) if isinstance(value, int | float) else value


def _texts(table: object) -> object:
    if not isinstance(table, dict):
        return table
    return {name.strip(): _text(value) for name, value in table.items() if value is not None}


def _seconds(timeout: object) -> object:
    try:
        number = float(str(timeout))
    except ValueError:
        return timeout
    return number / 1_000 if number > LONGEST_IN_SECONDS else number or None
