"""The processes that make up an embedded brain, and what each is told."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from vagus import plugins
from vagus.connections.files import ConnectionFiles
from vagus.launch.ports import free_port
from vagus.launch.temporal_server import hidden_address, server_command
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings, new_token
from vagus.supervised import SUPERVISED, python_command


@dataclass(frozen=True)
class Part:
    name: str
    address: str
    command: list[str]
    env: dict[str, str]
    ours: bool = True
    """It ends when its input closes, and exits with 2 after explaining a lasting error."""
    writes_databases: bool = False
    wanted: Callable[[], object] | None = None
    """If given, it runs only while this holds, and the brain can do without it."""
    revision: str = ""
    """A connection's. After a lasting error, only another one is started."""

    @property
    def optional(self) -> bool:
        return bool(self.wanted or self.revision)


def environment(settings: Settings) -> dict[str, str]:
    """This process's environment, for one that starts in another folder."""
    return os.environ | {
        "VAGUS_HOME": str(settings.home),
        "VAGUS_CACHE": str(settings.cache),
        "VAGUS_WORKSPACE": str(settings.workspace),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
    }


def body_part(settings: Settings, kind: str, *arguments: str) -> Part:
    """The process of a body that has a `supervised` module."""
    body = plugins.modules("supervised")[kind]
    joining = {SUPERVISED: "1", "VAGUS_URL": settings.local_url, "VAGUS_TOKEN": ""}
    env = environment(settings) | joining
    command = [*python_command(f"bodies.{kind}"), *arguments]
    return Part(kind, body.TITLE, command, env, wanted=partial(body.is_wanted, settings))


def connection_parts(settings: Settings) -> list[Part]:
    """As they are saved just now. Each pairs itself."""
    revisions = ConnectionFiles(settings.home).revisions()
    if not revisions:
        return []
    env = environment(settings) | {SUPERVISED: "1", "VAGUS_URL": "", "VAGUS_TOKEN": ""}
    command = python_command("vagus.connections")
    return [
        Part(connection_part_name(name), "connection", [*command, name], env, revision=revision)
        for name, revision in revisions.items()
    ]


def connection_part_name(name: str) -> str:
    return f"body-{name}"


def plan_parts(settings: Settings, *, desktop: bool) -> list[Part]:
    env = environment(settings) | {SUPERVISED: "1"}
    for_brain: dict[str, str] = {}
    helpers = []
    if desktop:
        token = for_brain["VAGUS_DESKTOP_TOKEN"] = new_token()
        joining = {"VAGUS_URL": settings.local_url, "VAGUS_TOKEN": token}
        address = f"workspace {settings.workspace}"
        helpers.append(Part("desktop", address, python_command("bodies.desktop"), env | joining))
    if not settings.local_model_url:
        url = f"http://127.0.0.1:{free_port()}/v1"
        serving = {"VAGUS_LOCAL_MODEL_URL": url, "VAGUS_LOCAL_MODEL_KEY": new_token()}
        for_brain |= serving
        command, sign = python_command("workers.local_model"), RunFolder(settings.home).local_model
        helpers.append(Part("model", url, command, env | serving, wanted=sign.exists))
    helpers += [body_part(settings, kind) for kind in plugins.modules("supervised")]
    if not settings.temporal_address:
        for_brain["VAGUS_TEMPORAL_UI_SERVER"] = ui_server = hidden_address()
        settings = settings.but(temporal_ui_server=ui_server)
    brain = Part(
        "brain",
        f"{settings.local_url} (gateway and worker)",
        python_command("workers.brain"),
        env | for_brain,
        writes_databases=True,
    )
    if settings.temporal_address:
        return [brain, *helpers]
    temporal = Part(
        "temporal",
        f"{settings.temporal_target}, Web UI {settings.temporal_ui}",
        server_command(settings),
        env,
        ours=False,
        writes_databases=True,
    )
    return [temporal, brain, *helpers]
