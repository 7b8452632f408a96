"""Adds the owner's proof to a signal on the command line of Temporal's CLI."""

import asyncio
import json
from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from vagus.client import Client, UnreachableError
from vagus.core.admission import NEED_NO_PROOF
from vagus.errors import VagusError
from vagus.proofs.key import Key
from vagus.proofs.types import Signal
from vagus.settings import Settings
from vagus.terminal import note

_TARGET = {
    "-w": "workflow",
    "--workflow-id": "workflow",
    "-q": "query",
    "--query": "query",
    "-n": "namespace",
    "--namespace": "namespace",
    "--address": "address",
}

Run = Callable[[Sequence[str]], bytes]
"""Runs Temporal's CLI, and gives what it printed."""


def with_proof(settings: Settings, args: Sequence[str], folder: Path, run: Run) -> Sequence[str]:
    """The inputs move to files in `folder`, since a pipe can be read only once.

    What cannot be understood is left as it is, for Temporal's CLI to explain."""
    if "workflow" not in args or not {"signal", "signal-with-start"} & set(args):
        return args
    prefix = "--signal-" if "signal-with-start" in args else "--"
    kinds = {"": "text", "-file": "files", "-meta": "meta", "-base64": "base64"}
    of_input = {f"{prefix}input{end}": kind for end, kind in kinds.items()}
    given, rest = _split(args, of_input | ({"-i": "text"} if prefix == "--" else {}))
    found, _ = _split(rest, _TARGET | {f"{prefix}name": "name", f"{prefix}type": "name"})
    said = {option: values[-1] for option, values in found.items()}
    encodings = {each for each in given["meta"] if each.startswith("encoding=")}
    is_plain = encodings <= {"encoding=json/plain"} and not (given["text"] and given["files"])
    if not (name := said.pop("name", "")) or name in NEED_NO_PROOF or not is_plain:
        return args
    try:
        inputs = [text.encode() for text in given["text"]]
        inputs += [Path(file).read_bytes() for file in given["files"]]
        if given["base64"] and given["base64"][-1].lower() in ("1", "t", "true"):
            inputs = [b64decode(each) for each in inputs]
    except (OSError, ValueError):
        return args
    with suppress(ValueError):
        workflows = [said["workflow"]] if "workflow" in said else _matching(said, run)
        signal = Signal(
            workflows=tuple(workflows), name=name, payload=tuple(map(json.loads, inputs))
        )
        if proof := _proof(settings, signal):
            inputs.append(json.dumps(proof).encode())
    for number, data in enumerate(inputs):
        (file := folder / f"{number}.json").write_bytes(data)
        rest.append(f"{prefix}input-file={file}")
    return rest


def _split(
    args: Sequence[str], options: Mapping[str, str]
) -> tuple[defaultdict[str, list[str]], list[str]]:
    """The values of these options, by our names for them, and the other words. As Go reads them."""
    found, rest, words = defaultdict[str, list[str]](list), [], iter(args)
    for word in words:
        option, joined, value = word.partition("=")
        if word[:2] in options and word[2:]:
            option, joined, value = word[:2], "=", word[2:].removeprefix("=")
        if option not in options:
            rest.append(word)
        else:
            is_flag = option.endswith("base64")
            found[options[option]].append(value if joined else "t" if is_flag else next(words, ""))
    return found, rest


def _matching(said: Mapping[str, str], run: Run) -> list[str]:
    if "query" not in said:
        return []
    where = [f"--{name}={value}" for name, value in said.items()]
    listed = json.loads(run(["workflow", "list", "--output=json", *where]))
    return list({each["execution"]["workflowId"] for each in listed})


def _proof(settings: Settings, signal: Signal) -> dict[str, str] | None:
    try:
        return Client(settings).post(dict[str, str], "proofs", body=signal, timeout=10)
    except VagusError as error:
        # Temporal keeps a signal for a brain that is down.
        is_down = isinstance(error, UnreachableError) and not settings.url
        if is_down and (key := asyncio.run(_stored_key(settings))):
            return key.prove(signal.workflows, signal.name, signal.payload)
        note(f"This signal goes without your proof, so it can grant nothing. {error}")
        return None


async def _stored_key(settings: Settings) -> Key | None:
    # These are slow to load.
    from sqlalchemy.exc import DBAPIError

    from vagus.proofs.store import stored_key
    from vagus.store.database import Database, database_url

    if not (settings.database_url or (settings.home / "vagus.db").exists()):
        return None
    database = Database(database_url(settings))
    try:
        return await stored_key(database)
    except (DBAPIError, OSError):
        return None
    finally:
        await database.close()
