"""The browser with a real brain: what it asks, and the files that pass through it."""

import asyncio
import json
import re

import pytest

from bodies.browser.run import add_tools
from tests.bodies.browser.web import browser_in, ref_in
from tests.harness.rig import until, working
from tests.harness.scripted_model import call

pytestmark = [pytest.mark.slow, pytest.mark.settings(model_vision=True)]


@pytest.fixture(autouse=True)
async def connected(vagus, web, tmp_path):
    browser = browser_in(tmp_path / "browser")
    add_tools(body := await vagus.pair("browser"), browser)
    await vagus.connect(body)
    watching = asyncio.create_task(browser.watch())
    yield
    watching.cancel()
    await asyncio.gather(watching, return_exceptions=True)


async def test_an_errand_asks_once_for_each_site_and_for_a_link_that_leads_off_it(
    vagus, model, web
):
    bill = web.add((200, {"Content-Disposition": "attachment; filename=bill.txt"}, "740 due"))
    other = web.add("<button>Buy</button>", "other.test")
    filed = web.add(f"<h1>Filed</h1><p>See {other}</p>")
    url = web.add(f"""<a href="{bill}">Bill</a>
        <form method=post enctype=multipart/form-data action="{filed}"><input name=why>
        <input id=f name=f type=file hidden><button type=button onclick=f.click()>Attach</button>
        <button>Send</button></form>""")

    @working(model)
    def errand(request):
        def on(tool, words, **more):
            return call(f"browser__{tool}", ref=ref_in(request.results[0], words), **more)

        match len(request.results):
            case 0:
                return call("browser__open", url=url)
            case 1:
                return [on("click", "Bill"), on("type", "(why)", text="rent")]
            case 3:
                file = re.search(r"art_\w+", request.results[1])[0]
                return [on("upload", "Attach", files=[file]), call("browser__look")]
            case 5:
                return on("click", "Send")
            case 6:
                return call("browser__open", url=f"{url}?made=up")
            case 7:
                return call("browser__open", url=other)
            case 8:
                return call("browser__click", ref=ref_in(request.results[7], "Buy"))

    await vagus.order("t", "File the bill", text=f"File the bill at {url}")
    first = await vagus.approval()
    assert 'to click the link "Bill"' in first["reason"] and first["for_site"]
    await vagus.post(f"approvals/{first['id']}", answer="task")
    second = await vagus.approval(other_than=first["id"])
    assert second["arguments"] == {"url": other} and not web.asked_for(other)
    await vagus.post(f"approvals/{second['id']}", answer="allow")
    third = await vagus.approval(other_than=second["id"])
    assert third["like"] == f"acting on other.test:{web.port}"
    await vagus.post(f"approvals/{third['id']}", answer="always")
    await vagus.done("t")
    steps = [("open", {"url": other}), ("press", {"keys": "Tab"})]
    await vagus.order("u", *({"tool": f"browser__{t}", "arguments": given} for t, given in steps))
    await vagus.done("u")

    (sent,) = web.asked_for(filed)
    assert all(part in sent.body for part in (b'filename="bill.txt"', b"740 due", b"rent"))
    assert any("data:image/" in json.dumps(request.messages) for request in model.requests)
    lines = [line["what"] for line in (await vagus.get("receipt", id="t"))["lines"]]
    assert f'click the button "Send" on shop.test:{web.port}' in lines[-2]


async def test_a_chat_keeps_its_page_through_an_approval_and_a_task_has_another(vagus, model, web):
    url = web.add("<button onclick=\"this.textContent = 'Booked'\">Book</button>")

    def chatting(request):
        if request.occasion != "start_task":
            return "Nothing to add."
        match request.results:
            case []:
                return call("browser__open", url=url)
            case [page]:
                return call("browser__click", ref=ref_in(page, "Book"))
            case [*_, last]:
                return last

    model.script = chatting
    chat = await vagus.chat()
    await chat.send(f"Book it at {url}")
    approval = await vagus.approval()
    await vagus.order("t", {"tool": "browser__open", "arguments": {"url": web.add("Other")}})
    await vagus.done("t")
    await vagus.post(f"approvals/{approval['id']}", answer="allow")

    async def is_booked():
        return "Booked" in str(await vagus.get(f"conversations/{chat.id}/messages"))

    await until(is_booked)
