"""A real `vagus up` on a scripted model, and Chromium to look at it with."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from playwright.sync_api import Browser, sync_playwright

from tests.harness.brain import VAGUS, Brain
from tests.harness.scripted_model import ScriptedModel
from vagus.errors import VagusError
from vagus.running.health import local_health
from vagus.settings import Settings

START_SECONDS = 180
MODEL_KEY = "sk-scripted-key"


class Site(Brain):
    """Its settings are in the home's `.env`, where the web app can change them."""

    def __init__(self, root: Path, model: ScriptedModel, **settings: object) -> None:
        super().__init__(root)
        self.environment.pop("BROWSER", None)
        self.root, self.home, self.workspace = root, root / "home", root / "workspace"
        self.settings = Settings(home=self.home, port=int(self.environment["VAGUS_PORT"]))
        self.url = self.settings.local_url
        usual = {"model": "openai/scripted", "model_url": model.url, "model_key": MODEL_KEY}
        lines = [f"VAGUS_{name.upper()}={value}\n" for name, value in (usual | settings).items()]
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / ".env").write_text("".join(lines))
        self._http = httpx.Client(base_url=f"{self.url}/api/", timeout=60, trust_env=False)

    def start(self) -> None:
        """It opens a browser only if the environment names one."""
        log, deadline = self.root / "up.log", time.monotonic() + START_SECONDS
        with log.open("ab") as output:
            self._up = subprocess.Popen(
                [*VAGUS, "up", *([] if "BROWSER" in self.environment else ["--no-browser"])],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        while local_health(self.settings) != "ready":
            if self._up.poll() is not None or time.monotonic() > deadline:
                raise VagusError(f"`vagus up` failed: {log.read_text(errors='replace')[-1_000:]}")
            time.sleep(0.2)

    def stop(self) -> None:
        if self.run("down").returncode:
            self._up.terminate()
        self._up.wait()

    def link(self) -> str:
        printed = self.run("open", "--print")
        if printed.returncode:
            raise VagusError(f"`vagus open` failed: {printed.stderr.strip()}")
        return printed.stdout.strip()

    def api(self, method: str, route: str, /, **body: object) -> Any:
        headers = {"Authorization": f"Bearer {self.settings.token_file.read_text()}"}
        answer = self._http.request(method, route, json=body or None, headers=headers)
        if not answer.is_success:
            raise VagusError(f"{method} {route}: {answer.text}")
        return answer.json() if answer.content else None


@contextmanager
def running(site: Site) -> Iterator[Site]:
    try:
        site.start()
        yield site
    finally:
        site.stop()


def installed_chromium() -> str | None:
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, found), None)


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    if not (program := installed_chromium()):
        raise VagusError("Chromium is not on PATH. Install it, as with: apt-get install chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", *flags]
        with playwright.chromium.launch(executable_path=program, args=quiet) as browser:
            yield browser
