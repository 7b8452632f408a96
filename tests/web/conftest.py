from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.harness.browser import Site, chromium, installed_chromium, running
from tests.harness.extras import debian_packages
from tests.harness.rig import PATIENCE_SECONDS, obedient
from tests.harness.scripted_model import ScriptedModel
from tests.harness.servers import shared_cache
from tests.web.speech import SpeechServer
from vagus.errors import VagusError
from vagus.launch.web_app import ensure_built

UPLOAD_LIMIT = 100_000
FAKE_MICROPHONE = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")

expect.set_options(timeout=PATIENCE_SECONDS * 1_000)


@pytest.fixture(scope="module")
def scripted():
    model = ScriptedModel(obedient)
    yield model
    model.close()


@pytest.fixture
def model(scripted):
    scripted.script, scripted.after_chunk = obedient, lambda: None
    scripted.requests.clear()
    return scripted


@pytest.fixture(scope="module")
def speech():
    with SpeechServer() as server:
        yield server


@pytest.fixture(scope="module")
def site(tmp_path_factory, scripted, speech):
    site = Site(
        tmp_path_factory.mktemp("site"),
        scripted,
        model_vision=True,
        hold_help=True,
        max_artifact_bytes=UPLOAD_LIMIT,
        listen_model="openai/whisper-1",
        listen_model_url=speech.url,
        listen_model_key="sk-listening-key",
        speak_model="openai/tts-1",
        speak_model_url=speech.url,
        speak_model_key="sk-speaking-key",
    )
    site.workspace.mkdir()
    opener = site.root / "browser"
    opener.write_text('#!/bin/sh\necho "$1" >> "$0.log"\n')
    opener.chmod(0o700)
    site.environment["BROWSER"] = str(opener)
    ensure_built(shared_cache())
    with running(site):
        yield site


# For one module only: while it is open, Playwright's event loop keeps async tests from running.
@pytest.fixture(scope="module")
def browser():
    if not installed_chromium():
        debian_packages(["chromium", "fonts-wqy-microhei"])
    with chromium(*FAKE_MICROPHONE) as browser:
        yield browser


@pytest.fixture
def stranger(browser, site, model):
    """A page that is not signed in. It must raise no error, and ask no other host for anything."""
    faults = []
    with browser.new_context(base_url=site.url, viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1_000)
        page = context.new_page()
        page.emulate_media(reduced_motion="reduce")
        own = (f"{site.url}/", "blob:")
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
    assert faults == []


@pytest.fixture
def page(stranger, site):
    """Signed in, at a new conversation. Tasks that it leaves open are cancelled."""
    site.api("POST", "conversations")
    stranger.goto(site.api("POST", "session/links")["path"])
    expect(stranger.get_by_text("What shall we get done?")).to_be_visible()
    yield stranger
    for task in site.api("GET", "tasks?ended=0"):
        with suppress(VagusError):
            site.api("POST", f"tasks/{task['id']}/cancel")
