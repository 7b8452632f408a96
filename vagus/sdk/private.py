"""Folders and files that only their owner can read."""

import secrets
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """With those above it, which `parents=True` would leave open to everyone."""
    for level in (*reversed(folder.parents), folder):
        level.mkdir(mode=0o700, exist_ok=True)


def write_privately(path: Path, text: str) -> None:
    """A reader meets the old text or the new, never a part."""
    make_private_folder(path.parent)
    draft = path.with_suffix(f".{secrets.token_hex(4)}.draft")
    draft.touch(mode=0o600)
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
