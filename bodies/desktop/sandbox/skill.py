"""Unpacking the skill whose scripts a command is to run."""

import codecs
import zipfile
from pathlib import Path

from vagus import VagusError


def unpack(archive: Path, folder: Path) -> None:
    """A skill keeps no modes, so each of its files may be run."""
    try:
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(folder)
    except (OSError, zipfile.BadZipFile) as error:
        raise VagusError(f"The skill cannot be unpacked ({error}). Add it again.") from None
    for file in filter(Path.is_file, folder.rglob("*")):
        script = file.read_bytes().removeprefix(codecs.BOM_UTF8)
        # As Windows saves a script, neither the kernel nor bash can read it.
        if script.startswith(b"#!") or file.suffix == ".sh":
            file.write_bytes(script.replace(b"\r\n", b"\n"))
        file.chmod(0o755)
