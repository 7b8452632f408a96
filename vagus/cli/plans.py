"""Reading a plan file."""

import re
from pathlib import Path

import pyjson5

from vagus.core.base import MAX_NESTING
from vagus.core.orders import MAX_ORDER_BYTES
from vagus.documents import decode
from vagus.errors import VagusError
from vagus.running.shipped import EXAMPLES

# Room for the indentation and comments that an order does not keep.
MAX_PLAN_BYTES = 8 * MAX_ORDER_BYTES
SHAPE = 'A plan is a list of steps, or {"text": ..., "steps": [...]}.'


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.json"))


def read_plan(name: str, needs_text: bool = True) -> dict[str, object]:
    """The fields of an order that a plan file gives, not yet checked."""
    path = _find(name)
    with path.open("rb") as file:
        content = file.read(MAX_PLAN_BYTES + 1)
    if len(content) > MAX_PLAN_BYTES:
        raise VagusError(f"{path} is larger than {MAX_PLAN_BYTES:,} bytes. Split the plan.")
    text = decode(content, str(path)).text
    try:
        plan = pyjson5.decode(text, maxdepth=2 * MAX_NESTING)
    except pyjson5.Json5DecoderException as error:
        raise VagusError(
            f"{path} is not JSON: {_located(str(error.message), text)}. {SHAPE}"
        ) from None
    fields = {"steps": plan} if isinstance(plan, list) else plan
    if not isinstance(fields, dict) or not fields.get("steps"):
        raise VagusError(f"{path} has no steps. {SHAPE}")
    # A file from elsewhere must not grant itself anything, as `allow` or `folder` would.
    if unknown := sorted(fields.keys() - {"text", "steps"}):
        raise VagusError(f"{path} has a field that plans do not have, {unknown[0]}. {SHAPE}")
    return {"text": f"Run the plan {path.name}"} | fields if needs_text else fields


def _find(name: str) -> Path:
    path = Path(name)
    if path.exists() and not path.is_dir():
        return path
    if path.parent in (Path(), Path("examples")):
        for example in EXAMPLES.glob("*.json"):
            if path.name.lower() in (example.name, example.stem):
                return example
    raise VagusError(f"There is no plan file {name}. The examples: {', '.join(example_names())}.")


def _located(message: str, text: str) -> str:
    """The parser counts characters and names code points; people count lines and read."""

    def line(found: re.Match[str]) -> str:
        return "on line " + str(text.count("\n", 0, max(int(found[1]) - 1, 0)) + 1)

    message = re.sub(r"b'(\w+)'", r"\1", message).replace("JSON5Value", "a value")
    message = re.sub(r"U\+([0-9a-fA-F]{4,6})", lambda found: repr(chr(int(found[1], 16))), message)
    return re.sub(r"near (\d+)", line, message)
