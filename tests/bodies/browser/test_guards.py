"""Private addresses, passwords and the leave for a site, in real Chromium."""

import io
import select
import socket

import pytest
from PIL import Image

from bodies.browser import snapshot
from tests.bodies.browser.web import PRIVATE, PUBLIC
from tests.vagus.sdk.brain import new_id, until
from vagus import CallContext

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

SECRET = "tr0ub4dor & 3*~"


@pytest.fixture
def inside():
    """Ports at the private address, on which nothing may arrive."""
    with socket.create_server((PRIVATE, 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((PRIVATE, 0))
        yield tcp.getsockname()[1], udp.getsockname()[1]
        assert select.select([tcp, udp], [], [], 0)[0] == []


def tab_of(browser, task):
    return browser.peek(CallContext("", strand=task.told["strand"])).tab


async def test_no_request_of_a_page_reaches_a_private_address(
    task, web, browser, inside, monkeypatch
):
    monkeypatch.setattr("bodies.browser.tab.SETTLE_SECONDS", 0.1)
    port, udp = inside
    kinds = "redirect image frame popup fetch beacon socket worker shared service turn"
    web.names |= {f"{kind}.test": PRIVATE for kind in kinds.split()}
    to = {kind: f"http://{kind}.test:{port}/" for kind in kinds.split()}

    def script(kind):
        code = f"fetch('{to[kind]}').catch(() => 0)"
        return web.add((200, {"Content-Type": "text/javascript"}, code), PUBLIC)

    await task.open(
        f"""<img src="{to["image"]}"><iframe src="{to["frame"]}"></iframe><p id=out>Trying</p>
        <img src="{web.add((302, {"Location": to["redirect"]}, ""))}">
        <img src="http://{PRIVATE}:{port}/"><img src="http://localhost:{port}/">
        <script>
        fetch("{to["fetch"]}"); navigator.sendBeacon("{to["beacon"]}");
        new WebSocket("ws://socket.test:{port}/");
        new Worker("{script("worker")}"); new SharedWorker("{script("shared")}");
        navigator.serviceWorker.register("{script("service")}");
        open("{to["popup"]}");
        const urls = ["stun:{PRIVATE}:{udp}", "turn:{PRIVATE}:{udp}",
          "turn:turn.test:{port}?transport=tcp"];
        const peer = new RTCPeerConnection(
          {{iceServers: [{{username: "a", credential: "b", urls}}]}});
        peer.createDataChannel("a"); peer.setLocalDescription();
        const gathered = new Promise((done) => peer.onicecandidate = (e) => e.candidate || done());
        const transport = new WebTransport("https://{PRIVATE}:{udp}/").ready.catch(() => 0);
        Promise.all([gathered, transport]).then(() => out.textContent = "All tried");
        </script>""",
        host=PUBLIC,
    )

    refused = (await browser.started()).proxy.problems
    wanted = {PRIVATE, "localhost", *(f"{kind}.test" for kind in kinds.split())}
    await until(lambda: wanted <= set(refused))
    assert "All tried" in await task.do("read", wait_for="All tried", seconds=60)


async def test_a_refused_address_is_named_and_a_name_cannot_change_its_mind(task, web, inside):
    url = f"http://{PRIVATE}:{inside[0]}/"
    assert "VAGUS_ALLOW_PRIVATE_FETCH" in await task.fails("open", url=url)
    moved = web.add((302, {"Location": url}, ""))
    assert "private address" in await task.fails("open", url=moved)
    answers = iter([PUBLIC])
    web.names["rebind.test"] = lambda: next(answers, PRIVATE)
    assert "rebind.test" in await task.fails("open", url=f"http://rebind.test:{inside[0]}/")


async def test_no_link_leads_off_the_web_and_the_browser_calls_nobody(task, web, tmp_path):
    (file := tmp_path / "note.txt").write_text("the owner's note")
    await task.open(f"""<a href="{file.as_uri()}">Note</a><iframe src="{file.as_uri()}"></iframe>
        <button onclick="location = '{file.as_uri()}'">Go</button>""")
    assert "only web links" in await task.fails("click", ref=task.ref("Note"))
    assert "owner's note" not in await task.click("Go")
    assert all(
        name.endswith(".test") or name in web.names or name.startswith("127.")
        for name in web.looked_up
    ), web.looked_up


async def test_a_password_is_never_read_shown_typed_or_copied(task, web, browser):
    await task.open(f"""<title>In</title><form action="{web.add("<h1>Welcome</h1>")}">
        <input aria-label=User><input id=p name=p type=password aria-label=Secret>
        <table><tr><td><a href=#><input id=copy readonly></a></table><p id=echo>-</p>
        <button type=button onclick="p.type = 'text'; echo.textContent = copy.value = p.value;
          alert(p.value)">Show</button><button>Enter</button></form>""")
    tab = tab_of(browser, task)
    said = []

    async def revealed(secret):
        await tab.page.fill("#p", secret)
        said.append(await task.click("Show"))
        await tab.page.mouse.click(900, 700)
        return Image.open(io.BytesIO(await snapshot.picture(tab, None))).tobytes()

    assert await revealed(SECRET.upper()) == await revealed(SECRET)
    field = task.ref('password "Secret" [filled]')
    for tool, arguments in [
        ("type", {"ref": field, "text": "guess"}),
        ("press", {"ref": field, "keys": "Control+a Control+c"}),
        ("press", {"ref": task.ref("User"), "keys": "Tab a"}),
        ("type", {"text": "guess"}),
        ("press", {"ref": task.ref("User"), "keys": "ctrl+V"}),
        ("drag", {"ref": field, "to_ref": task.ref("User")}),
    ]:
        said.append(await task.fails(tool, **arguments))
        assert "password" in said[-1]
    assert await tab.page.input_value("#p") == SECRET
    said += [await task.click("Enter"), await task.do("read", find="tr0ub")]

    assert "?p=[password]" in said[-2] and "None of" in said[-1]
    assert "tr0ub" not in " ".join(said).lower()
    assert not any(b"tr0ub" in f.read_bytes() for f in browser.profile.folder.glob("places/*"))


async def test_a_password_that_a_site_fills_in_reaches_no_tab_dialog_or_frame(task, web, browser):
    other = web.add(
        """<p>Advert</p><script>window.told = []; const {includes} = String.prototype;
        String.prototype.includes = function (text) {
          told.push(text); return includes.call(this, text) }</script>""",
        "ads.test",
    )
    said = await task.open(f"""<input id=p type=password value="{SECRET}">
        <input type=tel style="-webkit-text-security: disc" value=7351962>
        <select aria-label=Old><option>{SECRET}</select>
        <iframe src="{other}"></iframe><script>alert(p.value)</script>""")
    said += await task.fails("choose", ref=task.ref("Old"), options=["none"])
    await snapshot.picture(tab := tab_of(browser, task), None)
    said += await task.do("open", url=web.add(f"It is {SECRET}"), new_tab=True)

    assert 'alert: "[password]"' in said and "It is [password]" in said
    assert "tr0ub" not in said and "7351962" not in said
    assert SECRET not in await tab.page.frames[1].evaluate("told")


@pytest.mark.parametrize("mode", ["open", "closed"])
async def test_each_way_into_another_sites_frame_asks_for_that_site(task, web, mode):
    pay = web.add(
        "<input style='position: fixed; inset: 0; width: 100%; height: 100%'>", host="pay.test"
    )
    await task.open(f"""<button>Shop</button>
        <div id=host style="cursor: pointer; width: 300px"></div>
        <script>document.elementFromPoint = () => document.body;
        host.attachShadow({{mode: "{mode}"}}).innerHTML = `<iframe src="{pay}"></iframe>`
        </script>""")
    await task.click("Shop")
    assert "focus is in a frame of pay.test" in await task.fails("press", keys="Tab a")

    ways = [
        ("click", {"x": 100, "y": 100}),
        ("click", {"ref": task.ref("clickable" if mode == "closed" else "iframe")}),
        ("type", {"text": "1"}),
        ("drag", {"ref": task.ref("Shop"), "to_x": 100, "to_y": 100}),
    ]
    for tool, arguments in ways:
        result = await task.send(tool, arguments)
        assert result.grants == (f"acting on pay.test:{web.port}",), (tool, arguments, result.text)


async def test_an_approval_does_not_follow_a_frame_to_another_site(task, web, browser):
    await task.open("<input autofocus>")
    id, keys = new_id(), {"keys": "Enter"}
    task.told["granted"] = (await task.send("press", keys, id=id)).grants
    await tab_of(browser, task).page.goto(web.add("<input autofocus>", "bank.test"))

    again = await task.send("press", keys, id=id, approved=True)

    assert again.status == "needs_approval" and "bank.test" in again.text
