"""What the folders in `bodies/` add to Vagus, found by file name. docs/bodies.md lists them."""

from importlib import import_module
from pathlib import Path
from types import ModuleType


def files(name: str) -> dict[str, Path]:
    """Each body's file or folder of this name, by the body's kind. No body is loaded."""
    folders = sorted(Path(import_module("bodies").__path__[0]).iterdir())
    return {folder.name: folder / name for folder in folders if (folder / name).exists()}


def modules(name: str) -> dict[str, ModuleType]:
    kinds = files(f"{name}.py") | files(f"{name}/__init__.py")
    return {kind: import_module(f"bodies.{kind}.{name}") for kind in kinds}
