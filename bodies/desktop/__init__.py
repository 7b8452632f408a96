"""The desktop body: files, a shell and web pages. docs/desktop.md describes it."""

from bodies.desktop import artifacts, finding, moving, reading, shell, waiting, web, writing
from vagus import Body
from vagus.domain.orders import LOCAL_DESKTOP
from vagus.settings import Settings, load_settings


def build(
    settings: Settings, name: str | None = None, url: str | None = None, token: str | None = None
) -> Body:
    body = Body(name or LOCAL_DESKTOP, url=url, token=token, home=settings.home)
    for capability in (reading, writing, moving, finding, shell, web, waiting, artifacts):
        capability.add_tools(body, settings)
    return body


def main(name: str | None = None, url: str | None = None, token: str | None = None) -> None:
    build(load_settings(), name, url, token).run()
