"""Keeps the products from the network, and the peers from the user's own files and keys."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.harness.servers import free_port

INSIDE = "PEERS_IN_NAMESPACE"
LOOPBACK_ONLY = (
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
)
PROXIES = ("http_proxy", "https_proxy", "all_proxy")


def leave_the_network() -> None:
    """Start this command again in a namespace with only loopback, where the system allows one."""
    if INSIDE in os.environ:
        return
    enter = [*LOOPBACK_ONLY, "sh"]
    if shutil.which("unshare") and not subprocess.run([*enter, "true"]).returncode:
        os.execvpe(
            "unshare", [*enter, sys.executable, *sys.orig_argv[1:]], os.environ | {INSIDE: "1"}
        )
    print(
        "This system gives no network namespace. The peers get a proxy that is not there, "
        "which stops only what obeys proxy variables.",
        file=sys.stderr,
    )


def peer_environment(home: Path) -> dict[str, str]:
    (home / "tmp").mkdir()
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
    }
    if INSIDE in os.environ:
        return env
    proxies = dict.fromkeys(PROXIES, f"http://127.0.0.1:{free_port()}")
    proxies["no_proxy"] = "127.0.0.1,localhost"
    shouted = {name.upper(): value for name, value in proxies.items()}
    return env | proxies | shouted | {"NODE_USE_ENV_PROXY": "1"}
