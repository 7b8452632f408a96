"""Reading and acting, in real Chromium."""

import base64
import re

import pytest

from bodies.browser import reading, tab
from tests.bodies.browser.web import Task
from tests.vagus.sdk.brain import until

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

LOG = "<p id=out></p><script>const log = (what) => out.append(` <${what}>`)</script>"


async def test_a_form_is_filled_and_sent_once_after_one_question(task, web):
    thanks = web.add("<h1>Thank you</h1>")
    await task.open(f"""<form method=post action="{thanks}">
        <label>Name <input name=name value=old></label> <textarea name=note></textarea>
        <label>Day <input type=date name=day></label>
        <select name=size aria-label=Size><option>Small<option value=l>Large</select>
        <label style="position: relative"><input type=checkbox name=gift>
          <span style="position: absolute; inset: 0"></span> Gift</label>
        <input readonly placeholder=Total value=7><button>Order</button></form>""")
    await task.do("type", ref=task.ref("Name"), text="李 Li")
    assert '"a\\nb"' in await task.do("type", ref=task.ref("(note)"), text="a\nb")
    assert "read-only" in await task.fails("type", ref=task.ref('"Total" [readonly]'), text="0")
    await task.do("type", ref=task.ref("Day (date)"), text="2031-02-03")
    assert '"Small", "Large"' in await task.fails("choose", ref=task.ref("Size"), options=["Big"])
    await task.do("choose", ref=task.ref("Size"), options=["Large"])
    assert "[checked]" in await task.click('checkbox "Gift"')

    assert "Thank you" in await task.click("Order")

    (sent,) = web.asked_for(thanks)
    assert sent.body == b"name=%E6%9D%8E+Li&note=a%0D%0Ab&day=2031-02-03&size=l&gift=on"
    (asked,) = task.asked
    assert f'shop.test:{web.port} as you, to type in the textbox "Name"' in asked.text
    assert "Order" in await task.do("go", to="back")


async def test_things_with_no_role_are_offered_and_take_each_kind_of_click(task):
    await task.open(f"""{LOG}<p>Read <span id=more>more</span> or <span>less</span>.</p>
        <i class=trash style="display: block; width: 9px; height: 9px" ondblclick="log('double')"
           oncontextmenu="log('right')" onmouseover="log('over')"></i>
        <div id=host></div><div contenteditable>Draft</div>
        <div style="position: fixed; inset: 500px 0 0 600px" id=box></div>
        <script>document.title = "😀"[0]; window.Set = () => 0;
        more.addEventListener("click", () => log("more"));
        host.attachShadow({{mode: "open"}}).innerHTML =
          `<button onclick="log('deep')">Deep</button>`;
        document.onclick = ({{target}}) =>
          target.matches("span + span, #box") && log(target.localName);
        </script>""")
    await task.click("clickable [")
    for how in ("hover", "double", "right"):
        await task.click("(trash)", how=how)
    await task.click("Deep")
    await task.do("click", text="less")
    await task.do("type", ref=task.ref("Draft"), text="Fair")
    await task.do("press", keys="Home shift+right Delete")

    page = await task.do("click", x=620, y=520)

    assert re.findall("<(.*?)>", page) == ["more", "over", "double", "right", "deep", "span", "div"]
    assert re.search("textbox.*: air", page)


async def test_dragging_scrolling_and_waiting(task):
    await task.open(f"""{LOG}<div draggable=true>Card</div>
        <div ondragover="event.preventDefault()" ondrop="log('dropped')">Done</div>
        <ul onmouseup="const box = b.getBoundingClientRect();
          event.clientY > box.y + box.height / 2 + 1 && b.after(a)">
          <li id=a>First<li id=b>Second</ul>
        <div style="height: 50px; overflow: auto" onscroll="setTimeout(log, 400, 'more rows')">
        <p style="height: 500px">Rows</p></div>""")
    assert "<dropped>" in await task.do("drag", ref=task.ref("Card"), to_ref=task.ref("Done"))
    await task.do("drag", ref=task.ref("First"), to_ref=task.ref("Second"))
    assert task.page.index("Second") < task.page.index("First")
    assert "100%" in await task.do("scroll", to="bottom", ref=task.ref("Rows"))
    assert "<more rows>" in await task.do("read", wait_for="more rows")
    assert "did not appear" in await task.do("read", wait_for="never", seconds=0.1)


async def test_an_app_is_read_once_it_has_filled_itself_in_and_by_parts(task, web):
    page = await task.open("""<div id=app>Loading...</div><script>setTimeout(() => app.innerHTML =
        [...Array(900).keys()].map((n) => `<p><a href="/${n}">Item ${n}</a>`).join(""), 300)
        </script>""")
    assert "Item 0" in page and "of 900. Go on with read(start=" in page
    found = await task.do("read", find="item 899", details=True)
    assert f"url=http://shop.test:{web.port}/899" in found


async def test_a_stale_reference_hits_nothing(task, web):
    """The frame's next document, and a renamed button, are where an old one would fit again."""
    second = web.add("<button onclick=\"fetch('/hit')\">Next</button>")
    first = web.add(f"<button onclick=\"location = '{second}'\">Next</button>")
    rename = web.add(lambda _: web.gate.wait() and "")
    await task.open(f"""<iframe src="{first}"></iframe>
        <button id=b onclick="fetch('/hit')">Delete spam</button>
        <input onkeyup="fetch('{rename}').then(
          () => {{ b.textContent = 'Delete all'; fetch('/renamed') }})">""")
    old, spam = task.ref("Next"), task.ref("Delete spam")
    await task.click("Next")
    assert "not on the page any more" in await task.fails("click", ref=old)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tab, "SETTLE_SECONDS", 0.1)
        assert "Delete spam" in await task.do("press", ref=task.ref("textbox"), keys="a")
    web.gate.set()
    await until(lambda: web.asked_for("/renamed"))

    assert "Delete all" in await task.fails("click", ref=spam)
    assert not web.asked_for("/hit")


async def test_tasks_have_their_own_tabs_popups_and_leave(task, link, web):
    other = Task(link, web)
    popup = web.add("<title>Pay</title><button onclick=window.close()>Finish</button>")
    await task.open(f'<title>Mine</title><a target=_blank href="{popup}">Pay</a>')
    assert "No page is open" in await other.fails("click", ref=task.ref("link"))
    await other.open("<title>Theirs</title><button>Go</button>")

    assert "This is tab 2. Others: 1: Mine" in await task.click("link")
    assert "tab" not in await other.click("Go") and len(other.asked) == 1
    assert "Page: Mine" in await task.click("Finish")


async def test_a_download_is_returned_as_a_file(task, web):
    bill = web.add((200, {"Content-Type": "application/pdf"}, "%PDF-1.4"), path="/bill.pdf")
    await task.open(f'<a href="{bill}">Bill</a> <a download href="{bill}">Save</a>')
    clicks = [await task.call("click", ref=task.ref(words)) for words in ("Bill", "Save")]
    for result in (*clicks, await task.call("open", url=bill)):
        assert (result.file.name, base64.b64decode(result.file.base64)) == ("bill.pdf", b"%PDF-1.4")


async def test_the_model_decides_each_dialog(task, web):
    await task.open(f"""{LOG}<button onclick="log(confirm('Delete it?'))">Delete</button>
        <button onclick="alert('Hello ' + prompt('Who?'))">Greet</button>
        <script>onbeforeunload = (event) => event.preventDefault()</script>""")
    delete, greet = task.ref("Delete"), task.ref("Greet")
    assert '"Delete it?" (confirm)' in await task.do("click", ref=delete)
    assert "Use answer" in await task.fails("click", ref=greet)
    assert "<false>" in await task.do("answer", accept=False)
    await task.do("click", ref=greet)
    assert 'alert: "Hello Li"' in await task.do("answer", accept=True, text="Li")
    assert "whether to leave" in await task.open("<h1>Elsewhere</h1>")
    assert "Elsewhere" in await task.do("answer", accept=True)


async def test_a_page_that_never_loads_or_hangs_is_named_and_can_be_left(task, web, monkeypatch):
    stuck = web.add("<script>for (;;);</script>", "ads.test")
    with monkeypatch.context() as patch:
        for name in ("LOAD", "HANG", "SETTLE", "DUE", "MAYBE"):
            patch.setattr(tab, f"{name}_SECONDS", 0.5)
        patch.setattr(reading, "APP_SECONDS", 0.1)
        assert "did not answer within" in await task.fails("open", url=web.add(web.never))
        patch.setattr(tab, "LOAD_SECONDS", 30)
        assert "script hangs" in await task.fails("open", url=stuck)

    monkeypatch.setattr(tab, "SETTLE_SECONDS", 0.3)
    monkeypatch.setattr(reading, "REPLY_SECONDS", 0.3)
    page = await task.open(f'<h1>Fine</h1><iframe src="{web.add(web.never)}"></iframe>')
    assert "Fine" in page and "A frame is left out" in page
    assert "status 404" in await task.do("open", url=f"http://shop.test:{web.port}/none")
    assert "was not found" in await task.fails("open", url="http://nowhere.example")
