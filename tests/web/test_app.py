"""The web app in Chromium, against `vagus up`. One file, so that all its tests share one brain."""

import io
import json
import re
import shlex
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.bodies.telegram.fake import TOKEN, FakeTelegram
from tests.harness.brain import VAGUS
from tests.harness.rig import PATIENCE_SECONDS, obedient, working
from tests.harness.scripted_model import call, error
from tests.harness.scripting import delegating, script
from tests.harness.servers import shared_cache
from vagus.launch.web_app import npm
from vagus.running.shipped import SOURCE

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
FAULTS = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    const boxes = document.querySelectorAll(".app, .scroller, .thread, dialog");
    return [
        ...violations.filter(each => ["serious", "critical"].includes(each.impact))
            .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html}`)),
        ...[...boxes].filter(box => box.scrollWidth > box.clientWidth)
            .map(box => `overflow: ${box.className}`),
    ];
}"""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def field(page):
    return page.get_by_role("textbox", name="Message")


def say(page, text):
    field(page).fill(text)
    field(page).press("Enter")


def go(page, section):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=section).click()


def chatting(model):
    """Decorates a script for chat, which is given the last words and this turn's results."""

    def use(reply):
        def answer(request):
            if request.occasion != "start_task":
                return obedient(request)
            turn = max(at for at, m in enumerate(request.messages) if m["role"] == "user")
            results = [m["content"] for m in request.messages[turn:] if m["role"] == "tool"]
            return reply(json.dumps(request.messages[turn]["content"]), results)

        model.script = answer

    return use


def step(tool, **arguments):
    return {"tool": f"desktop__{tool}", "arguments": arguments}


def attach(page, name, kind, content):
    file = {"name": name, "mimeType": kind, "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def picture():
    data = io.BytesIO()
    Image.new("RGB", (64, 48), "teal").save(data, "PNG")
    return data.getvalue()


def test_a_link_signs_in_one_browser_once_and_signing_out_ends_the_session(stranger, site):
    stranger.goto("/tasks")
    expect(stranger.get_by_role("heading", name="Sign in to Vagus")).to_be_visible()

    link = site.link()
    stranger.goto(link)
    expect(stranger.get_by_text("Connected")).to_be_visible()
    assert "#" not in stranger.url and stranger.evaluate("document.cookie") == ""
    cookies = stranger.context.cookies()
    go(stranger, "Settings")
    press(stranger, "Sign out")
    expect(stranger.get_by_role("heading", name="Sign in to Vagus")).to_be_visible()

    stranger.context.add_cookies(cookies)
    stranger.goto(link)
    expect(stranger.get_by_role("alert")).to_contain_text("has been used")


def test_vagus_up_and_vagus_open_each_hand_the_browser_a_link_that_signs_it_in(stranger, site):
    assert site.run("open").returncode == 0

    links = (site.root / "browser.log").read_text().split()
    assert len(set(links)) > 1
    for link in links:
        stranger.context.clear_cookies()
        stranger.goto(link)
        expect(stranger.get_by_text("Connected")).to_be_visible()


def test_a_page_of_another_origin_cannot_use_the_session(page, site, tmp_path):
    (tmp_path / "index.html").write_text("<title>Another program on this computer</title>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        foreign = page.context.new_page()
        foreign.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    before = site.api("GET", "conversations")

    with foreign.expect_response(f"{site.url}/api/conversations") as sent:
        foreign.evaluate(
            "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'})"
            ".then(() => 0, () => 0)",
            f"{site.url}/api/conversations",
        )
    listen = """([url, key]) => new Promise(end => {
        const socket = new WebSocket(url, key);
        socket.onmessage = () => end("heard");
        socket.onclose = () => end("refused");
    })"""
    live = [f"{site.url.replace('http', 'ws')}/api/live", page.evaluate("localStorage.session")]

    assert sent.value.status == 403 and site.api("GET", "conversations") == before
    assert (foreign.evaluate(listen, live), page.evaluate(listen, live)) == ("refused", "heard")


def test_temporals_ui_admits_the_owners_browser_whose_signals_are_proven(stranger, site):
    usual = f"http://127.0.0.1:{site.environment['VAGUS_TEMPORAL_UI_PORT']}"
    listing, foreign = "/api/v1/namespaces/default/workflows", {"Host": "pages.example"}
    said = (site.home / "logs" / "temporal.log").read_text()
    with httpx.Client(trust_env=False, follow_redirects=True) as other:
        assert other.get(usual + listing, headers=foreign).status_code == 403
        assert other.get(f"{site.url}/temporal{listing}", headers=foreign).status_code == 401
        assert other.post(f"{usual}{listing}/agent-vagus/signal/order").status_code == 403
        assert other.get(usual + listing).status_code == 401
        assert "agent-vagus" not in other.get(f"{site.url}/temporal/_app/%2e%2e{listing}").text
        agent = other.get(f"{usual}/namespaces/default/workflows/agent-vagus").url
    assert re.search(r"Temporal UI: +http://127\.(?!0\.0\.1)", said)

    page = stranger
    page.goto(str(agent))
    page.get_by_label("Or paste a sign-in link").fill(site.link())
    press(page, "Sign in")
    press(page, "More Actions")
    page.get_by_role("menuitem", name="Send a Signal").click()
    form = page.get_by_role("dialog")
    form.locator("#signal-select").click(force=True)
    form.get_by_role("option", name="order").click()
    order = {"text": "By the UI", "id": "ui", "steps": [step("shell", command="echo granted")]}
    form.locator(".cm-content").click()
    page.keyboard.insert_text(json.dumps(order | {"allow": ["all"]}))
    form.locator(".cm-content").blur()
    with page.expect_response(re.compile("/signal/order")):
        press(form, "Submit")

    page.goto("/tasks")
    page.get_by_role("link", name="By the UI").click()
    assert site.run("follow", "ui", seconds=PATIENCE_SECONDS).returncode == 0
    page.goto(page.get_by_role("link", name="Temporal").get_attribute("href"))
    page.get_by_role("tab", name="User Metadata").click()
    with page.expect_popup() as opened:
        page.locator("iframe").nth(1).content_frame.get_by_role("link", name="Agent vagus").click()
    expect(opened.value.get_by_role("heading", name="agent-vagus")).to_be_visible()

    # Temporal's Markdown keeps a script, which could read the session's key.
    opened.value.goto("/temporal/render?content=Said<script>document.body.remove()</script>")
    expect(opened.value.get_by_text("Said")).to_be_visible()


def test_an_image_reaches_the_model_and_the_reply_streams_in_with_its_call(page, model):
    chunks, go_on = [], threading.Event()

    @chatting(model)
    def _(words, results):
        assert "image_url" in words
        if not model.asked("start_task")[1:]:
            return call("load_artifact", artifact_id=re.search(r"art_\w{16}", words)[0])
        model.after_chunk = lambda: chunks.append(1) or len(chunks) < 2 or go_on.wait(90)
        return "It is **teal**, all over.\n\n```python\nprint('teal')\n```\n" + "And more. " * 30

    attach(page, "wall.png", "image/png", picture())
    say(page, "What colour is this?")

    expect(page.locator(".draft strong")).to_have_text("teal")
    expect(page.locator(".call summary")).to_contain_text("Load artifact")
    expect(page.get_by_role("button", name="Stop the reply")).to_be_visible()
    go_on.set()
    expect(page.locator(".reply:not(.draft) .hljs-string")).to_have_text("'teal'")
    expect(page.locator(".reply")).to_have_count(1)
    expect(page.locator(".words").get_by_alt_text("wall.png")).to_have_js_property(
        "naturalWidth", 64
    )
    expect(page.get_by_role("link", name="What colour is this?")).to_be_visible()


def test_files_come_by_paste_and_drop_and_one_over_the_limit_is_never_sent(page):
    uploads = []
    page.on("request", lambda asked: "artifacts?" in asked.url and uploads.append(asked.url))
    give = """(field, [how, name]) => {
        const data = new DataTransfer();
        data.items.add(new File(["words"], name));
        const options = {clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true};
        field.dispatchEvent(new (how === "paste" ? ClipboardEvent : DragEvent)(how, options));
    }"""
    field(page).fill("Keep these words")

    attach(page, "film.mp4", "video/mp4", bytes(100_001))
    expect(page.get_by_role("alert")).to_contain_text("the limit is 100 kB")
    assert uploads == []
    field(page).evaluate(give, ["paste", "pasted.txt"])
    field(page).evaluate(give, ["drop", "dropped.txt"])
    expect(field(page)).to_have_value("Keep these words")
    field(page).press("Enter")

    expect(page.locator(".words a.file bdi")).to_have_text(["pasted.txt", "dropped.txt"])


def test_enter_confirms_chinese_without_sending_and_commands_and_stop_work(page, model):
    go_on = threading.Event()
    chatting(model)(lambda *_: go_on.wait(PATIENCE_SECONDS) and "Too late.")
    keys = page.context.new_cdp_session(page)
    field(page).focus()

    keys.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    keys.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    keys.send("Input.insertText", {"text": "你好"})
    field(page).press("Enter")
    press(page, "Stop the reply")
    expect(page.get_by_text("The reply was stopped.")).to_be_visible()
    expect(page.locator(".bubble")).to_have_text(["你好"])
    go_on.set()

    field(page).fill("/n")
    expect(page.get_by_role("option")).to_have_count(1)
    field(page).press("Enter")
    expect(page.get_by_text("What shall we get done?")).to_be_visible()
    press(page, "Show archived")
    expect(page.get_by_role("link", name="你好")).to_be_visible()


def test_earlier_messages_come_as_you_scroll_up(page, site):
    sent = [f"/tasks {number}" for number in range(30)]
    for text in sent:
        site.api("POST", f"conversations/{page.url.rpartition('/')[2]}/messages", text=text)
    page.reload()
    expect(page.locator(".bubble")).to_have_text(sent[5:])
    expect(page.get_by_text(sent[-1])).to_be_in_viewport()

    page.get_by_text(sent[5]).scroll_into_view_if_needed()

    expect(page.locator(".bubble")).to_have_text(sent)
    expect(page.get_by_text(sent[5])).to_be_in_viewport()


def test_markup_stays_text_and_no_file_or_picture_runs_or_loads(page, site, model):
    (site.workspace / "page.txt").write_text(MARKUP)
    reply = f"{MARKUP}\n\n![chart](http://127.0.0.1:9/leak.png) [click](javascript:alert(3))"
    chatting(model)(
        lambda _, results: reply if results else call("desktop__read_files", paths="page.txt")
    )
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"/>'
    attach(page, "<b>bold.svg", "image/svg+xml", drawing)
    attach(page, "page.html", "text/html", MARKUP.encode())
    expect(page.get_by_role("list", name="Attachments")).to_contain_text("<b>bold.svg")

    say(page, MARKUP)
    expect(page.locator(".reply:not(.draft)")).to_contain_text(MARKUP)
    expect(page.locator(".bubble")).to_have_text(MARKUP)
    page.locator(".call summary").click()
    expect(page.locator(".call .fold-body")).to_contain_text(MARKUP)
    expect(page.locator(".reply a")).to_have_text([re.compile("chart.*Open on 127.0.0.1:9")])
    expect(page.locator("a.file")).to_have_count(2)
    for file in page.locator("a.file").all():
        with page.expect_download():
            file.evaluate("link => { location.href = link.href }")

    site.api("POST", "orders", id="markup", text=MARKUP, steps=[MARKUP])
    page.get_by_role("complementary").get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", name=MARKUP)).to_have_count(2)


def test_an_order_interrupts_another_which_goes_on_afterwards(page, site, model):
    go_on = threading.Event()
    working(model)(lambda request: request.step == "Fetch" and not go_on.wait(PATIENCE_SECONDS))
    site.api("POST", "orders", id="long", text="The long job", steps=[step("wait", seconds=600)])
    stack = page.locator(".stack .task-card")
    expect(stack).to_contain_text(["Wait: 600"])

    go(page, "Tasks")
    press(page, "New task")
    page.get_by_label("What should be done?").fill("The errand")
    page.get_by_label("Steps, one on each line").fill("Fetch")
    press(page, "Start")
    expect(stack).to_have_text([re.compile("errand.*Thinking"), re.compile("long job.*its turn")])
    go_on.set()
    expect(page.get_by_role("article")).to_contain_text("Finished: Fetch")
    expect(stack).to_have_text([re.compile("long job.*Wait: 600")])

    stack.click()
    status = page.locator(".task-head .badge")
    expect(page.get_by_role("link", name="Open in Temporal")).to_have_attribute(
        "href", re.compile(r"/namespaces/default/workflows/task-long$")
    )
    press(page, "Pause")
    expect(status).to_have_text("Paused")
    press(page, "Resume")
    expect(status).to_have_text("Running")
    press(page, "Cancel")
    press(page, "Cancel the task")
    expect(status).to_have_text("Cancelled")


def test_an_approval_shows_the_command_or_the_diff_and_only_allow_runs_it(page, site, tmp_path):
    outside = tmp_path / "settings.ini"
    outside.write_text("name = Vagus\ncolour = red\n")
    change = step("write_file", path=str(outside), content="name = Vagus\ncolour = teal\n")
    command = step("shell", command="echo ran > ran.txt # \u202etxt")
    site.api("POST", "orders", id="asks", text="Change the colour", steps=[change, command])
    card = page.get_by_role("complementary").get_by_role("group", name="Approval")

    expect(card.locator("del")).to_have_text("-colour = red")
    expect(card.locator("ins")).to_have_text("+colour = teal")
    expect(card).to_contain_text(re.compile("This computer.*outside the workspace", re.DOTALL))
    assert "red" in outside.read_text()
    press(card, "Allow")
    expect(card.locator(".command")).to_have_text("echo ran > ran.txt # \\u202etxt")
    assert "teal" in outside.read_text()
    press(card, "Deny")

    expect(card).to_have_count(0)
    page.goto("/tasks/asks")
    expect(page.locator(".call").get_by_role("img", name="Failed")).to_be_visible()
    assert not (site.workspace / "ran.txt").exists()


def test_a_chat_asks_in_place_and_its_model_then_answers(page, site, model):
    def script(request):
        last = request.messages[-1]
        if last["role"] == "tool":
            return f"You have {last['content'].strip()} free."
        return call("desktop__shell", command="echo 68G")

    model.script = script
    page.goto(f"/chat/{site.api('POST', 'conversations')['id']}")
    say(page, "Am I low on disk?")
    thread = page.get_by_role("region", name="Messages")

    expect(thread.get_by_role("group", name="Approval")).to_contain_text("echo 68G")
    expect(page.get_by_role("group", name="Approval")).to_have_count(1)
    press(thread, "Allow")

    expect(thread.locator(".reply")).to_have_text(re.compile("You have 68G free"))
    expect(thread.locator(".call")).to_contain_text("echo 68G")


def test_a_rewind_shows_what_it_will_undo_and_undoes_it(page, site, model):
    first, second = site.workspace / "first.txt", site.workspace / "second.txt"
    working(model)(
        lambda r: not r.results and call("desktop__write_file", path=r.step, content="x")
    )
    site.api("POST", "orders", id="twice", text="Write both", steps=[first.name, second.name])
    page.goto("/tasks/twice")
    expect(page.locator(".task-head .badge")).to_have_text("Done")
    assert second.exists()
    working(model)(lambda _: call("step_done", result="Thought better of it."))

    press(page, "Rewind to step 2")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem")).to_have_text([re.compile("second.txt.*Will be undone")])
    dialog.get_by_label("What should it do differently?").fill("Leave the second out")
    press(dialog, "Rewind and run again")
    expect(dialog.get_by_role("listitem")).to_have_text([re.compile("second.txt.*Undone")])
    expect(dialog.get_by_role("status")).to_have_text("The task runs again from step 2.")
    press(dialog, "Done")

    expect(page.get_by_role("article")).to_contain_text("Thought better of it.")
    assert first.exists() and not second.exists()
    assert any("Leave the second out" in json.dumps(each.messages) for each in model.requests)


def test_a_rewind_names_a_file_that_was_changed_since_and_then_stays_paused(page, site):
    steps = [step("write_file", path=name, content="x") for name in ("mine.txt", "its.txt")]
    site.api("POST", "orders", id="edited", text="Write both", steps=steps)
    page.goto("/tasks/edited")
    expect(page.locator(".task-head .badge")).to_have_text("Done")
    (site.workspace / "mine.txt").write_text("My own words")

    press(page, "Rewind to step 1")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".why")).to_contain_text("mine.txt")
    press(dialog, "Rewind and run again")

    expect(dialog.get_by_role("alert")).to_contain_text("The task is paused at step 1")
    expect(dialog.locator(".badge")).to_have_text(["Undone", "Not undone"])
    expect(dialog.locator(".ok")).to_have_count(0)
    assert (site.workspace / "mine.txt").read_text() == "My own words"


def test_a_tasks_receipt_shows_diffs_and_its_last_effect_is_undone_and_redone(page, site):
    ledger, old = site.workspace / "ledger.txt", site.workspace / "<b>old.txt"
    ledger.write_text("rent 800\n")
    old.write_text("x")
    edit = step("edit_file", path=ledger.name, old="800", new=MARKUP)
    steps = [edit, step("delete_files", paths=[old.name]), step("wait", seconds=600)]
    site.api("POST", "orders", id="tidy", text="Tidy up", steps=steps)
    page.goto("/tasks/tidy")
    receipt, dialog = page.get_by_role("group", name="Receipt"), page.get_by_role("dialog")
    expect(receipt.get_by_role("listitem")).to_contain_text([ledger.name, old.name])
    press(receipt, "Show changes")
    expect(dialog.locator("ins")).to_have_text(f"+rent {MARKUP}")
    page.keyboard.press("Escape")

    press(receipt, "Undo")
    expect(dialog).to_contain_text("It will be cancelled first")
    dialog.get_by_label("How much").select_option(label="Only the last")
    expect(dialog.locator(".badge")).to_have_text(["Will be undone", "Stays"])
    press(dialog, "Undo")
    expect(dialog.get_by_role("status")).to_contain_text("It was undone. The task is paused")
    page.keyboard.press("Enter")
    expect(receipt.locator("dt")).to_have_text(["Changed"])
    assert old.exists() and MARKUP in ledger.read_text()

    press(receipt, "Take the undo back")
    press(dialog, "Take the undo back")
    press(dialog, "Done")
    expect(receipt.locator("dt")).to_have_text(["Changed", "Deleted"])
    assert not old.exists()


def test_undo_that_updates_the_receipt_in_a_chat_and_says_what_stays(page, site, model):
    names = ["kept.txt", "draft.txt"]

    @chatting(model)
    def _(_, results):
        if len(results) == len(names):
            return "Both are written."
        return call("desktop__write_file", path=names[len(results)], content="x\n")

    say(page, "Write two files")
    receipt = page.get_by_role("group", name="Receipt")
    expect(receipt.get_by_role("listitem")).to_contain_text(sorted(names))
    say(page, "/diff")
    expect(page.locator(".diff ins")).to_have_text(["+x", "+x"])
    (site.workspace / "kept.txt").write_text("My own words")

    say(page, "undo that")

    undone = page.get_by_role("group", name="Undo")
    expect(undone.locator("dl > div").first).to_have_text(re.compile("^Removed.*draft.txt$"))
    expect(undone.get_by_role("status")).to_contain_text(re.compile("NOT undone.*kept.txt"))
    receipt.scroll_into_view_if_needed()
    expect(receipt.get_by_role("listitem")).to_have_text([re.compile("kept.txt$")])
    assert [(site.workspace / name).exists() for name in names] == [True, False]


def test_a_question_and_a_help_request_are_answered_on_the_tasks_page(page, site, model):
    @working(model)
    def _(request):
        if request.step == "Paint" and not request.results:
            return call("ask_person", question="Which colour?")
        if request.step == "Paint":
            return call("ask_for_help", reason=f"No paint fits: {request.results[0]}")

    site.api("POST", "orders", id="stuck", text="Do up the wall", steps=["Paint"])
    page.goto("/tasks/stuck")
    page.get_by_label("Your answer").fill("Teal")
    press(page, "Answer")
    expect(page.locator("form.asking")).to_contain_text(re.compile("No paint fits.*Teal"))
    page.get_by_label("Change the steps").check()
    page.get_by_label("The steps from here on").fill("Buy paper\nHang it")
    press(page, "Answer")

    expect(page.get_by_role("article")).to_contain_text("Finished: Hang it")


def test_the_command_from_pairing_brings_a_device_online_until_it_is_revoked(page, site, tmp_path):
    go(page, "Devices")
    press(page, "Pair a device")
    page.get_by_label("Name").fill("laptop")
    press(page, "Pair")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    command = shlex.split(page.get_by_role("dialog").locator("pre").inner_text())
    elsewhere = site.environment | {"VAGUS_HOME": str(tmp_path)}

    with subprocess.Popen([*VAGUS, *command[1:]], env=elsewhere) as body:
        try:
            expect(page.get_by_text("laptop has joined.")).to_be_visible()
            press(page, "Done")
            device = page.get_by_role("region", name="laptop")
            device.locator("summary").click()
            expect(device).to_contain_text(re.compile("Online.*Asks first", re.DOTALL))
            press(device.locator("header"), "Revoke")
            press(page.get_by_role("dialog"), "Revoke")
            expect(device).to_have_count(0)
            assert body.wait(PATIENCE_SECONDS) != 0
        finally:
            body.kill()


@pytest.mark.parametrize(("width", "language"), [(1440, "en"), (390, "zh")])
def test_a_chat_app_is_connected_claimed_mended_and_disconnected(page, site, axe, width, language):
    def say_in(english, chinese):
        return {"en": english, "zh": chinese}[language]

    def examine():
        expect(page.locator(".loading")).to_have_count(0)
        assert page.evaluate(FAULTS) == []

    page.evaluate("language => localStorage.language = JSON.stringify(language)", language)
    page.set_viewport_size({"width": width, "height": 850})
    page.goto("/devices")
    page.evaluate(axe)
    dialog, name = page.get_by_role("dialog"), f"chat-{language}"
    card, token = page.get_by_role("region", name=name), dialog.locator("input[type=password]")
    submit = dialog.locator("button[type=submit]")
    press(page, say_in("Connect a service", "连接服务"))
    examine()
    dialog.get_by_role("button", name="Telegram").click()
    expect(dialog.locator("ol")).to_contain_text(say_in("Copy the token", "复制"))
    dialog.locator("summary").click()
    dialog.get_by_label(say_in("Name", "名称"), exact=True).fill(name)

    with FakeTelegram() as telegram:
        dialog.get_by_placeholder("https://api.telegram.org").fill(telegram.url)
        token.fill("7001:a-wrong-one")
        submit.click()
        expect(dialog.get_by_role("alert")).to_contain_text("token")
        examine()
        token.fill(TOKEN)
        submit.click()
        expect(dialog.get_by_role("link")).to_have_attribute("href", re.compile("vagus_test_bot"))
        examine()
        telegram.say(dialog.locator("pre").inner_text())
        expect(dialog).to_contain_text(say_in("It is yours", "你已成为它的主人"))
        page.keyboard.press("Escape")

        telegram.token = "7001:a-new-token-from-botfather"
        telegram.take_over()
        expect(card.get_by_role("alert")).to_contain_text("token")
        examine()
        press(card, say_in("Edit", "编辑"))
        expect(token).to_have_value("")
        token.fill(telegram.token)
        submit.click()
        expect(dialog).to_contain_text(say_in("It is running", "正在运行"))
        page.keyboard.press("Escape")

        press(card, say_in("Disconnect", "断开连接"))
        press(dialog, say_in("Disconnect", "断开连接"))
        expect(card).to_have_count(0)
    assert name not in str(site.api("GET", "bodies") + site.api("GET", "revoked"))


def test_a_schedule_and_a_webhooks_rule_are_made_run_paused_and_removed(page):
    button = partial(page.get_by_role, "button", exact=True)
    page.goto("/later")
    button(name="New schedule").click()
    page.get_by_label("Only remind me").check()
    page.get_by_label("The reminder").fill("Stand <b>up</b>")
    page.get_by_label("Weekdays").check()
    page.get_by_label("Time zone").fill("Berlinn")
    button(name="Add").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean Europe/Berlin?")
    page.get_by_label("Time zone").fill("Europe/Berlin")
    button(name="Add").click()
    row = page.get_by_role("main").get_by_role("listitem").filter(has_text="Stand <b>up</b>")
    expect(row).to_contain_text(re.compile("Monday through Friday · Europe/Berlin · Next: .*8:00"))
    row.get_by_role("button", name="Edit").click()
    page.get_by_label("Minute, hour").fill("0 9 * * SAT-SUN")
    button(name="Save").click()
    expect(row).to_contain_text(re.compile("Saturday.* · Europe/Berlin · Next: .*9:00"))
    row.get_by_role("button", name="Run now").click()
    expect(row).to_contain_text("Done")
    row.get_by_role("button", name="Pause").click()
    expect(row).to_contain_text("Paused")
    row.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(row).to_have_count(0)

    page.get_by_role("link", name="Events").click()
    button(name="New webhook").click()
    page.get_by_label("Name").fill("door")
    button(name="Add").click()
    _, url, _, header, _, form = shlex.split(page.locator("dialog code").inner_text())
    button(name="Done").click()
    page.get_by_role("link", name="Event rules").click()
    button(name="New rule").click()
    page.get_by_label("Only remind me").check()
    page.get_by_label("The reminder").fill("Someone rang")
    page.get_by_label("Only if").fill("to=on")
    button(name="Add").click()
    expect(page.get_by_text("webhook door [to=on]")).to_be_visible()
    headers = dict([header.split(": ")]) | {"Content-Type": "application/x-www-form-urlencoded"}
    httpx.post(url, content=form, headers=headers, trust_env=False).raise_for_status()
    page.goto("/")
    expect(page.locator(".thread")).to_contain_text("Someone rang")
    expect(page.get_by_role("navigation", name="Conversations")).to_contain_text("Stand <b>up</b>")


def test_a_memory_is_found_corrected_and_forgotten(page, site):
    entry = {"id": "bike", "text": "The bicycle is blue.", "kind": "fact"}
    site.api("POST", "memory/import", file="facts", entries=[entry])
    go(page, "Mind")
    page.get_by_label("Search memories").fill("bicycle")
    found = page.locator(".memory")
    expect(found).to_have_count(1)

    press(page, "Correct")
    page.get_by_label("The corrected memory").fill("The bicycle is green.")
    press(page, "Save")
    expect(found).to_contain_text(["The bicycle is green."])
    press(page, "Forget")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(["green", "blue"])
    press(page.get_by_role("dialog"), "Forget")

    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    assert site.api("GET", "memory/search?q=bicycle") == []


def test_a_standing_instruction_is_added_edited_seen_by_the_model_and_removed(page, site, model):
    go(page, "Mind")
    page.get_by_role("link", name="Instructions").click()
    page.get_by_label("New instruction").fill("x" * 2_001)
    press(page, "Add")
    expect(page.get_by_text("the limit is 2,000")).to_be_visible()
    expect(page.get_by_label("New instruction")).to_have_value("x" * 2_001)
    page.get_by_label("New instruction").fill(MARKUP)
    press(page, "Add")
    listed = page.locator(".memory")
    expect(listed).to_contain_text([MARKUP])

    press(page, "Edit")
    page.get_by_label("The edited instruction").fill("Use metric units.")
    press(page, "Save")
    expect(listed).to_contain_text(["Use metric units."])
    go(page, "Chat")
    say(page, "How far is it?")
    expect(page.get_by_text("I have nothing to add.").first).to_be_visible()
    assert "Use metric units." in model.asked("start_task")[-1].text

    page.go_back()
    press(page, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.get_by_text("No standing instructions yet")).to_be_visible()
    assert site.api("GET", "instructions") == []


def test_an_open_chat_loses_what_is_forgotten_and_can_be_deleted(page, site, model):
    chatting(model)(lambda *_: "A fine animal.")
    say(page, "I fear wombats")
    expect(page.get_by_text("A fine animal.").first).to_be_visible()
    (turn,) = (each for each in site.api("GET", "memory?kind=turn") if "wombats" in each["text"])
    site.api("POST", "memory/forget", id=turn["id"])
    expect(page.get_by_text("wombats")).to_have_count(0)
    expect(page.get_by_text("A fine animal.")).to_have_count(0)
    say(page, "I keep a quokka")
    expect(page.get_by_role("region", name="Messages")).to_contain_text("A fine animal.")

    press(page, "Delete chat")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(["quokka"])
    press(page.get_by_role("dialog"), "Delete")

    expect(page.get_by_text("What shall we get done?")).to_be_visible()
    expect(page.get_by_text("quokka")).to_have_count(0)
    assert site.api("GET", "memory/search?q=quokka") == []


def test_spoken_words_are_sent_and_the_reply_is_read_aloud(page, model, speech):
    speech.hears = "Is the door locked?"
    chatting(model)(lambda *_: "It is **locked**.")

    press(page, "Press to talk")
    expect(page.get_by_text("Listening")).to_be_visible()
    page.wait_for_timeout(1_000)
    with page.expect_response("**/voice/speak"):
        press(page, "Stop and send")

    expect(page.locator(".bubble")).to_have_text(speech.hears)
    expect(page.get_by_role("button", name="Stop reading")).to_be_visible()
    assert b"webm" in speech.recordings[0] and speech.spoken == ["It is locked."]


def test_after_the_brain_is_killed_the_page_catches_up_with_nothing_lost_or_doubled(
    page, site, model
):
    chatting(model)(lambda words, _: f"Heard {json.loads(words)}")
    say(page, "one")
    replies = page.locator(".reply:not(.draft) .prose")
    expect(replies).to_have_text(["Heard one"])

    site.run("down", "--kill")
    expect(page.get_by_text("Reconnecting", exact=True)).to_be_visible()
    say(page, "two")
    expect(page.locator(".unsent")).to_contain_text("two")
    field(page).fill("half a thought")
    site.start()
    site.api("POST", "orders", id="meanwhile", text="Given meanwhile", steps=["Think"])

    expect(page.get_by_text("Connected")).to_be_visible()
    expect(replies).to_have_text(["Heard one", "Heard two"])
    expect(page.locator(".bubble")).to_have_text(["one", "two"])
    expect(page.get_by_role("complementary")).to_contain_text("Given meanwhile")
    expect(field(page)).to_have_value("half a thought")
    stored = site.api("GET", f"conversations/{page.url.rpartition('/')[2]}/messages")
    assert [message["text"] for message in stored] == ["one", "Heard one", "two", "Heard two"]


def test_a_key_is_tried_and_saved_and_is_in_use_at_once(page, site, model):
    good = "sk-the-right-key"
    model.script = lambda request: (
        call("step_done", result="ready") if request.key == good else error(401, "Wrong key")
    )
    page.goto("/settings/model")
    page.get_by_label("Model", exact=True).fill("openai/newer")

    press(page, "Try it")
    expect(page.get_by_role("alert")).to_contain_text("Wrong key")
    page.get_by_label("API key").fill(good)
    press(page, "Try it")
    expect(page.get_by_text("It works")).to_be_visible()
    press(page, "Save")

    expect(page.get_by_text("openai/newer (set by VAGUS_MODEL)")).to_have_count(2)
    expect(page.get_by_role("button", name="Restart now")).to_have_count(0)
    with (site.home / ".env").open("a") as file:
        file.write("VAGUS_RETENTION_DAYS=30\n")
    page.reload()
    press(page, "Restart now")
    expect(page.get_by_role("button", name="Restart now")).to_have_count(0)
    model.script = lambda request: f"Asked with the right key: {request.key == good}"
    go(page, "Chat")
    say(page, "Hello")
    expect(page.locator(".reply:not(.draft)")).to_contain_text("right key: True")


@pytest.fixture(scope="module")
def axe():
    script = SOURCE / "node_modules" / "axe-core" / "axe.min.js"
    if not script.exists():
        npm(shared_cache(), SOURCE, "ci", "--ignore-scripts")
    return script.read_text("utf-8")


@pytest.mark.parametrize(
    ("width", "scheme", "language"), [(1440, "light", "en"), (390, "dark", "zh")]
)
def test_axe_finds_no_serious_fault_and_nothing_overflows(
    page, site, model, axe, width, scheme, language
):
    reply = "# Title\n\n| A | B |\n|-|-|\n| 1 | 2 |\n\n- [x] done\n\n```python\nx = 'y'  # z\n```"
    chatting(model)(lambda _, results: reply if results else call("desktop__list_files"))
    write = step("write_file", path=f"{'long' * 30}{width}.txt", content="x")
    steps = ["Think", write, step("shell", command="ls")]
    site.api("POST", "orders", id=f"axe-{width}", text="List the files", steps=steps)
    site.api(
        "POST", "schedules", text="Water the plants", cron="0 9 1 1 *", allow=["web"], budget=1
    )
    site.api("POST", "instructions", text=f"Keep to {'long' * 30} lines.")
    code = f"await delegate(['{'long' * 30}'] * 2)\nawait desktop__shell(command='ls')"
    site.api("POST", "orders", id=f"big-{width}", text="Share", stack="big", steps=[script(code)])
    site.api("PUT", "routines/share", description="Shares", code=code)
    say(page, "Show me")
    expect(page.locator(".hljs-comment")).to_be_visible()
    expect(page.get_by_role("button", name="Allow")).to_have_count(2)
    chat = page.url
    page.evaluate("language => localStorage.language = JSON.stringify(language)", language)
    page.set_viewport_size({"width": width, "height": 850})
    page.emulate_media(color_scheme=scheme)
    page.reload()
    page.evaluate(axe)
    expect(page.locator("html")).to_have_attribute("lang", re.compile(language))
    screens = [
        (chat, ".hljs-comment", None),
        ("/tasks", ".task-card", None),
        (f"/tasks/axe-{width}", ".steps", ".step .button"),
        (f"/tasks/axe-{width}", ".receipt", ".receipt .button:last-child"),
        (f"/tasks/big-{width}", ".script-calls", None),
        ("/later/routines", ".fold", None),
        ("/approvals", ".approval", None),
        ("/later/schedules", ".triggers", ".page-head .primary"),
        ("/later/events", ".section", ".page-head .primary"),
        ("/devices", ".device", ".page-head .primary"),
        ("/mind/memories", ".memory", None),
        ("/mind/instructions", ".memory", None),
        ("/mind/goals", ".vision", None),
        ("/mind/people", ".card", None),
        ("/mind/skills", ".fold", None),
        ("/settings/general", ".facts", None),
        ("/settings/model", ".tiles", None),
        ("/settings/limits", ".limits", None),
        ("/settings/spending", ".chart", None),
        ("/settings/prompts", ".fold", None),
        ("/signin", ".sign-in form", None),
    ]
    faults = []
    for address, sign, opens_dialog in screens:
        page.evaluate("address => history.pushState(null, '', address)", address)
        expect(page.locator(sign).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        faults += [(address, fault) for fault in page.evaluate(FAULTS)]
        if opens_dialog:
            page.locator(opens_dialog).first.press("Enter")
            expect(page.locator("dialog footer .primary")).to_be_enabled()
            faults += [(address, fault) for fault in page.evaluate(FAULTS)]
            page.keyboard.press("Escape")
            expect(page.locator(opens_dialog).first).to_be_focused()

    assert not faults, "\n".join(map(str, faults))


def test_a_script_shows_its_code_its_output_and_its_calls(page, site):
    code = (
        f"# {MARKUP}\nimport asyncio\nfor n in range(60):\n"
        "    await desktop__write_file(path=f'many/{n}.txt', content='x')\n"
        f"print({MARKUP!r})\nawait desktop__shell(command='true')"
    )
    site.api("POST", "orders", id="script", text="Write many", steps=[script(code)])
    page.goto("/tasks/script")

    expect(page.get_by_text("A script makes this call.")).to_be_visible()
    expect(page.locator(".python")).to_contain_text(f"# {MARKUP}")
    expect(page.locator(".at-end")).to_contain_text(MARKUP)
    page.get_by_role("radio", name="All 61").check()
    press(page, "Next page")
    expect(page.locator(".script-calls .call")).to_have_count(11)
    expect(page.locator(".script-calls .call").first).to_contain_text("many/50.txt")


def test_workers_are_a_tree_with_the_failures_first(page, site, model):
    gate = threading.Event()

    @working(model)
    def answer(request):
        if request.step == "Linger":
            gate.wait(PATIENCE_SECONDS)
        return request.step == "Fail" and call("step_failed", reason=MARKUP)

    steps = [delegating("Rest", "Fail", "Linger")]
    site.api("POST", "orders", id="team", text="Share it out", steps=steps)
    page.goto("/tasks/team")

    expect(page.get_by_text("Workers: 2 of 3 have ended · 1 failed")).to_be_visible()
    expect(page.locator(".team li")).to_contain_text(["Linger", "Fail"])
    expect(page.locator(".workers li")).to_contain_text(["Linger", MARKUP, "Rest"])
    gate.set()
    expect(page.get_by_text("3 of 3 have ended · 1 failed")).to_be_visible()
    expect(page.locator(".task-list")).not_to_contain_text("Rest")


def test_a_long_script_is_stopped_from_the_chat(page, model):
    chatting(model)(lambda *_: call("run_script", code="import asyncio\nawait asyncio.sleep(999)"))
    say(page, "Nap")

    press(page, "Stop it")

    expect(page.get_by_role("region", name="Messages")).to_contain_text("Cancelled.")


def test_a_routine_is_read_and_run(page, site):
    routine = {"description": "Greets", "code": "print('Hi', who)", "parameters": {"who": None}}
    site.api("PUT", "routines/greet", **routine)
    page.goto("/later/routines")

    page.get_by_text("Greets").click()
    expect(page.locator(".python")).to_contain_text("print('Hi', who)")
    page.get_by_label("who").fill("Ada")
    press(page, "Run now")

    expect(page.get_by_text("Hi Ada").first).to_be_visible()
