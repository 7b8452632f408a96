"""Comparing whole folders, and being no root in them."""

import os
import stat
import subprocess

# Root with no privileges, under another number: modes bind it as they bind anyone.
AS_ORDINARY_USER = ("unshare", "--map-user=1000", "--map-group=1000") if os.geteuid() == 0 else ()


def tree(folder):
    """Every name in it, with its mode and its bytes or its link."""
    found = {}
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            found[path.name] = os.readlink(path)  # noqa: PTH115 - Path's would tidy it
        elif stat.S_ISDIR(mode):
            found[path.name] = oct(mode)
            found |= {f"{path.name}/{name}": inner for name, inner in tree(path).items()}
        else:
            found[path.name] = oct(mode), path.read_bytes()
    return found


def bash(folder, command, check=True):
    words = [*AS_ORDINARY_USER, "bash", "-c", command]
    ran = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
    assert not (check and ran.returncode), ran.stderr
    return ran.stdout
