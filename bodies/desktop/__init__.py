"""The desktop body: files, a shell, web pages and the screen. docs/desktop.md describes it."""

# Each call to the screen starts a process that imports this package, so it loads nothing yet.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from vagus import Body
    from vagus.sdk import Settings


def build(
    settings: "Settings", name: str | None = None, url: str | None = None, token: str | None = None
) -> "Body":
    from bodies.desktop import (
        artifacts,
        finding,
        moving,
        reading,
        renaming,
        shell,
        waiting,
        web,
        writing,
    )
    from bodies.desktop.sandbox import tool as sandbox
    from bodies.desktop.screen import tools as screen
    from vagus import Body
    from vagus.sdk import LOCAL_DESKTOP

    body = Body(name or LOCAL_DESKTOP, url=url, token=token, home=settings.home)
    files = (reading, writing, moving, renaming, finding)
    for capability in (*files, sandbox, shell, web, waiting, artifacts, screen):
        capability.add_tools(body, settings)
    return body


def main(name: str | None = None, url: str | None = None, token: str | None = None) -> None:
    from vagus.sdk import load_settings

    build(load_settings(), name, url, token).run()
