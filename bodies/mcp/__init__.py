"""The servers from `vagus mcp add`, each as a body, where no `vagus up` runs them.

They pair themselves with the owner's token. Or give each its own, once, with --name and --token.
"""


def main(name: str | None = None, url: str | None = None, token: str | None = None) -> None:
    from bodies.mcp.host import run_by_hand

    run_by_hand(name, url, token)
