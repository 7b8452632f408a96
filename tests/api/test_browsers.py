import json
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import update
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.harness.rig import act, on_both_backends
from vagus.store.tables import now
from vagus.web_app.sessions import sessions


async def new_link(vagus):
    secret = (await vagus.post("session/links"))["path"].partition("#")[2]
    return {"Authorization": f"Bearer {secret}"}


def browser_for(vagus):
    return httpx.AsyncClient(base_url=f"{vagus.settings.local_url}/api/", trust_env=False)


async def sign_in(browser, link):
    answer = await browser.post("session", headers=link)
    assert answer.status_code == 204
    browser.headers["Vagus-Key"] = key = answer.headers["Vagus-Key"]
    return key


def feed(vagus, browser, origin):
    cookie = "; ".join({f"{each.name}={each.value}" for each in browser.cookies.jar})
    url, headers = vagus.settings.local_url.replace("http", "ws") + "/api/live", {"Cookie": cookie}
    key = browser.headers.get_list("Vagus-Key") or None
    return connect(url, origin=origin, subprotocols=key, additional_headers=headers, proxy=None)


@pytest.mark.settings(public_url="https://Vagus.example/")
async def test_a_link_opens_one_session_which_only_the_apps_own_page_can_use(vagus):
    link, own = await new_link(vagus), vagus.settings.local_url
    async with browser_for(vagus) as browser:
        assert (await browser.get("tasks", headers=link)).status_code == 401
        await sign_in(browser, link)
        assert (await browser.post("session", headers=link)).status_code == 401
        (secret,) = {cookie.value for cookie in browser.cookies.jar}
        stored = b"".join(path.read_bytes() for path in vagus.settings.home.glob("vagus.db*"))
        assert secret.encode() not in stored

        for method, headers, status in [
            ("GET", {}, 200),
            ("POST", {"Origin": own}, 200),
            ("POST", {"Origin": "https://vagus.example"}, 200),
            ("POST", {}, 403),
            ("POST", {"Origin": "null"}, 403),
            ("POST", {"Origin": "http://127.0.0.1:3000"}, 403),
            ("GET", {"Origin": "https://vagus.example.org"}, 403),
            ("GET", {"Sec-Fetch-Site": "same-site"}, 403),
            ("GET", {"Authorization": f"Bearer {secret}"}, 401),
        ]:
            answer = await browser.request(method, "conversations", headers=headers)
            assert answer.status_code == status, headers
        for origin in ("http://127.0.0.1:3000", None):
            with pytest.raises(InvalidStatus):
                await feed(vagus, browser, origin)

        late = await new_link(vagus)
        async with feed(vagus, browser, own) as socket:
            assert socket.subprotocol == browser.headers["Vagus-Key"]
            await vagus.brain.store.database.write(
                update(sessions).values(expires=now() - timedelta(seconds=1))
            )
            assert (await browser.get("tasks")).status_code == 401
            assert (await browser.post("session", headers=late)).status_code == 401
            with pytest.raises(ConnectionClosed):
                while await socket.recv():
                    pass


async def test_the_cookie_alone_is_no_login_even_with_the_right_origin(vagus):
    uploaded = await vagus.http.post("/api/artifacts?name=a.txt", content=b"private")
    file, own = f"artifacts/{uploaded.json()['artifact_id']}", vagus.settings.local_url
    async with browser_for(vagus) as browser, browser_for(vagus) as thief:
        its_own = await sign_in(thief, await new_link(vagus))
        key = await sign_in(browser, await new_link(vagus))
        for_files = key.partition(".")[2]
        thief.cookies, thief.headers = browser.cookies, {"Origin": own}

        for method, path, query, header in [
            ("GET", "tasks", None, None),
            ("POST", "session", None, None),
            ("POST", "session/links", None, ""),
            ("POST", "proofs", None, its_own),
            ("GET", file, None, None),
            ("GET", f"{own}/temporal/api/v1/namespaces", None, None),
            ("GET", "tasks", for_files, None),
            ("GET", "tasks", None, for_files),
            ("POST", "artifacts", for_files, None),
        ]:
            headers = {} if header is None else {"Vagus-Key": header}
            answer = await thief.request(method, path, params={"key": query}, headers=headers)
            assert answer.status_code == 401, (method, path)
        with pytest.raises(InvalidStatus):
            await feed(vagus, thief, own)

        assert (await thief.get(file, params={"key": for_files})).content == b"private"
        browser.cookies.clear()
        assert (await browser.get("tasks")).status_code == 401


@on_both_backends
async def test_the_feed_gives_all_at_first_and_then_what_changes(vagus, lab):
    await vagus.order("old", "do a")
    await vagus.done("old")
    async with browser_for(vagus) as browser:
        await sign_in(browser, await new_link(vagus))
        async with feed(vagus, browser, vagus.settings.local_url) as socket:
            first = json.loads(await socket.recv())
            await vagus.order("new", act("rock", tool="blast"))
            changed = set()
            while not (frame := json.loads(await socket.recv()))["approvals"]:
                changed |= {task["id"] for task in frame["tasks"]}

    assert first["whole"] and [(t["id"], t["status"]) for t in first["tasks"]] == [("old", "done")]
    assert frame["approvals"][0]["arguments"] == {"what": "rock"} and "old" not in changed
    detail = await vagus.get("tasks/old/detail")
    assert detail["rewindable"] == [1] and detail["spent"]["tokens"] >= 220
    assert await vagus.get(f"conversations/{(await vagus.chat()).id}/calls") == []
