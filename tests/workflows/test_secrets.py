"""A real desktop and brain, with a model that saves what it has read."""

import pytest

from bodies.desktop import build
from tests.harness.rig import working
from tests.harness.scripted_model import call

pytestmark = pytest.mark.slow

KEY = "sk_live_" + "a1B2c3D4e5F6g7H8i9J0k1L2"


@pytest.fixture
async def folder(vagus, tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "user" / "project").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder.parent))
    (folder / ".env").write_text(f"STRIPE={KEY}\nWORD=hush-hush")
    (folder / "app.ini").write_text(f"key = {KEY}\nport = 1\n")
    await vagus.pair("desktop")
    places = {"home": tmp_path / "bodies", "workspace": tmp_path / "work"}
    settings = vagus.settings.but(**places, screen=False, sandbox=False)
    await vagus.connect(build(settings, url=settings.local_url, token=vagus.tokens["desktop"]))
    return folder


async def test_no_key_reaches_the_provider_and_no_mask_a_file(vagus, model, folder):
    @working(model)
    def script(request):
        seen = request.results[0].partition("\n")[2] if request.results else ""
        turns = [
            call("desktop__read_files", paths="app.ini"),
            call("desktop__write_file", path="app.ini", content=seen.replace("t = 1", "t = 2")),
            call("desktop__shell", command=f"cat > app.ini <<END\n{seen}END"),
            call("desktop__search_files", text="stripe"),
            call("desktop__read_files", paths=".env"),
        ]
        return turns[len(request.results)]

    await vagus.order("t", "Work", folder=str(folder), allow=["files", "shell"])

    assert "where passwords or keys are kept" in (await vagus.approval())["reason"]
    assert (folder / "app.ini").read_text() == f"key = {KEY}\nport = 2\n"
    sent = str([request.messages for request in model.requests])
    assert KEY not in sent and "hush-hush" not in sent and "Passed over" in sent


async def test_an_unproven_order_sees_no_name_in_its_folder(vagus, model, folder):
    working(model)(lambda _: call("desktop__list_files"))
    order = {"id": "t", "text": "Work", "steps": ["Work"], "folder": str(folder)}

    await (await vagus.stranger()).get_workflow_handle("agent-vagus").signal("order", order)

    assert "beyond the workspace" in (await vagus.approval())["reason"]
    assert "app.ini" not in str([request.messages for request in model.requests])
