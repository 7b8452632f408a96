"""The systemd unit, filled in for this user and this install."""

import getpass
import json
import sys
from collections.abc import Sequence
from pathlib import Path

TEMPLATE = Path(__file__).with_name("vagus-embedded.service")


def unit_text(home: Path, options: Sequence[str]) -> str:
    filled = TEMPLATE.read_text(encoding="utf-8").format(
        user=getpass.getuser(),
        home=_quoted(f"VAGUS_HOME={home}"),
        python=_quoted(sys.executable),
        options=" ".join(_quoted(word.replace("$", "$$")) for word in options),
    )
    return filled.rstrip()


def _quoted(word: str) -> str:
    """systemd reads JSON's escapes, and takes % for the start of a specifier."""
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")
