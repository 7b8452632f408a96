"""The JavaScript that the body runs in pages. None of it comes from a model."""

from pathlib import Path

PAGE = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
FIND = Path(__file__).with_name("find.js").read_text(encoding="utf-8")
FINDER = "vagus"


def call(name: str) -> str:
    """One function of page.js, as an expression for `evaluate`."""
    return f"(...given) => ({PAGE}).{name}(...given)"
