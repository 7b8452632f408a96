"""Other versions of Vagus to run on this environment: a release, and altered copies of today's."""

import ast
import re
import shutil
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

from tests.harness.processes import ROOT

RELEASE = "9f3fd04"
REWORDED = "¡"
"""Each reworded phrase begins with this."""

_SHIPPED = (
    *("activities", "api", "bodies", "prompts", "skills"),
    *("temporal-config", "vagus", "workers", "workflows"),
)
_STATUS_FILES = ("vagus/core/status.py", "vagus/core/waits.py")
_RUN_METHOD = re.compile(r"@workflow\.run\n.*?:\n", re.DOTALL)


def released(folder: Path) -> Path:
    """The release's source, out of this repository's history."""
    command = ["git", "-C", str(ROOT), "archive", RELEASE, *_SHIPPED]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        raise RuntimeError(
            f"The release {RELEASE} is not in this checkout's history "
            f"({archive.stderr.decode().strip()}). In a shallow clone: git fetch --unshallow"
        )
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def copied(folder: Path) -> Path:
    unneeded = shutil.ignore_patterns("__pycache__", "node_modules")
    for name in _SHIPPED:
        shutil.copytree(ROOT / name, folder / name, ignore=unneeded)
    return folder


def diverging(folder: Path) -> Path:
    """Every workflow begins with a timer, so that it and today's cannot replay each other."""
    changed = 0
    for path in (copied(folder) / "workflows").glob("*.py"):
        code = path.read_text(encoding="utf-8")
        code, count = _RUN_METHOD.subn(r"\g<0>        await workflow.sleep(0.001)\n", code)
        path.write_text(code, encoding="utf-8")
        changed += count
    assert changed, "No workflow was found in workflows/."
    return folder


def reworded(folder: Path) -> Path:
    """Every phrase that says how a task stands is another."""
    copied(folder)
    for path in (folder / name for name in _STATUS_FILES):
        tree = _Rewording().visit(ast.parse(path.read_text(encoding="utf-8")))
        path.write_text(ast.unparse(tree), encoding="utf-8")
    return folder


class _Rewording(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        # Tags and keys are single words in lower case.
        if isinstance(node.value, str) and re.search(r"^[A-Z][a-z]|[a-z] | [a-z]", node.value):
            return ast.Constant(REWORDED + node.value)
        return node

    def visit(self, node: ast.AST) -> ast.AST:
        # A type's name in quotes is no phrase.
        types = {name: getattr(node, name, None) for name in ("annotation", "returns")}
        for name in filter(types.get, types):
            setattr(node, name, None)
        visited: ast.AST = super().visit(node)
        for name in filter(types.get, types):
            setattr(visited, name, types[name])
        return visited
