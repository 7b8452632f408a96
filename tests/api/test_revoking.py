import asyncio

import pytest
from pydantic import SecretStr

from tests.harness.rig import Lab, act, on_both_backends, until
from vagus import Body, VagusError
from vagus.host import serve_when_allowed


async def names(vagus, route):
    return [body["name"] for body in await vagus.get(route)]


@on_both_backends
async def test_the_desktop_stays_revoked_across_a_restart_until_that_is_undone(vagus):
    await vagus.restart(desktop_token=SecretStr("first"))
    await until(lambda: vagus.brain.store.bodies.get("desktop"))
    assert (await vagus.http.delete("/api/bodies/desktop")).is_success

    await vagus.restart(desktop_token=SecretStr("second"))

    assert (await names(vagus, "bodies"), await names(vagus, "revoked")) == ([], ["desktop"])
    assert (await vagus.http.get("/health")).is_success
    assert (await vagus.http.delete("/api/revoked/desktop")).status_code == 409
    assert "--undo" in (await vagus.http.post("/api/bodies", json={"name": "desktop"})).text
    home = vagus.settings.home.parent / "bodies"
    desktop = Lab(Body("desktop", url=vagus.settings.local_url, token="second", home=home))
    with pytest.raises(VagusError, match="--undo"):
        await desktop.body.serve()
    waiting = asyncio.create_task(serve_when_allowed(desktop.body.serve))
    try:
        await vagus.post("revoked/desktop/undo")
        await vagus.has_tool("desktop", "act")
        await vagus.order("back", act("a", "desktop"))
        await vagus.done("back")
    finally:
        waiting.cancel()
        await asyncio.gather(waiting, return_exceptions=True)
    assert desktop.effects == ["a"] and await names(vagus, "revoked") == []
    assert await vagus.brain.store.bodies.by_token("first") is None


async def test_a_revoked_body_cannot_pair_itself_and_a_new_token_ends_the_old_for_good(
    vagus, monkeypatch
):
    monkeypatch.setenv("VAGUS_PORT", str(vagus.settings.port))
    await vagus.pair("bot")
    await vagus.http.delete("/api/bodies/bot")
    old, bot = vagus.tokens["bot"], Body("bot", home=vagus.settings.home, pair_as="tools")

    with pytest.raises(VagusError, match="bot is revoked"):
        await bot.serve()

    await vagus.pair("bot")
    assert (await vagus.http.post("/api/revoked/bot/undo")).status_code == 404
    assert await vagus.brain.store.bodies.by_token(old) is None
    for route in ("bodies", "revoked"):
        assert (await vagus.http.delete(f"/api/{route}/bot")).is_success
    await vagus.connect(bot)
