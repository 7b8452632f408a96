"""The screen's tools on real GTK apps, under Xvfb."""

import asyncio
import base64
import io
import re
import signal

import pytest
from PIL import Image

from bodies.desktop import build
from bodies.desktop.screen import asking
from bodies.desktop.screen.abilities import missing_abilities
from tests.bodies.as_a_script import data_from
from tests.bodies.desktop.conftest import Desktop
from tests.harness.rig import until
from tests.harness.scripted_model import call
from vagus.core.artifacts import ARTIFACT_ID
from vagus.settings import Settings

pytestmark = pytest.mark.slow

FORM = ["zenity", "--forms", "--title=Sign up", "--add-entry=Name", "--add-entry=Town"]
FORM += ["--add-combo=Fruit", "--combo-values=Apple|Pear"]


@pytest.fixture
async def screen(display, stage, user):
    body = build(Settings(home=stage.home, screen=True), url=stage.brain.url, token="token")
    desktop = Desktop(await stage.join(body), user)
    await desktop.asks("screenshot")
    desktop.told["granted"] = (await desktop.asks("read_window")).grants
    return desktop


async def opened(screen, title):
    async def probe():
        return f'"{title}"' in await screen.done("read_window")

    await until(probe, f"the window {title}")


async def use(screen, action, **arguments):
    return await screen.done("use_screen", approved=True, action=action, **arguments)


async def answer_of(app):
    return (await asyncio.wait_for(asyncio.to_thread(app.stdout.readline), 60)).strip()


async def test_a_form_is_filled_and_its_button_pressed_by_name(screen, display):
    tools = {tool.name: tool for tool in screen.link.hello.tools if tool.name != "glance"}
    assert len(tools) == 22
    assert tools["screenshot"].outside
    assert tools["use_screen"].exclusive == tools["open_app"].exclusive == "mouse"
    (skill,) = screen.link.hello.skills
    assert "name: use-the-screen" in skill.text

    form = display.start(*FORM)
    await opened(screen, "Sign up")
    listing = await screen.done("read_window", window="sign UP")
    assert re.search(r'text_field "Name".*text_field "Town".*button "OK" at', listing, re.DOTALL)
    windows = (await data_from(screen.link, "read_window"))["windows"]
    assert [window["title"] for window in windows] == ["Sign up"]
    assert 'button "OK"' in (await data_from(screen.link, "read_window", window="Sign up"))["text"]
    unapproved = await screen.call("use_screen", action="press", control="OK")
    assert unapproved.status == "needs_approval"
    assert '"OK"' in await screen.failed("use_screen", approved=True, action="press", control="O")
    await use(screen, "fill", window="Sign up", control="Name", text="林 Ada")
    await use(screen, "fill", window="Sign up", control="Fruit", text="pear")
    await use(screen, "press", window="Sign up", control="OK")
    assert await answer_of(form) == "林 Ada||Pear"


async def test_the_mouse_goes_by_the_picture_that_a_model_sees_and_keys_reach_the_named_window(
    screen, display
):
    form = display.start(*FORM)
    await opened(screen, "Sign up")
    listing = await screen.done("read_window", window="Sign up")
    x, y = map(int, re.search(r'text_field "Town" at (\d+),(\d+)', listing).groups())
    picture = Image.open(
        io.BytesIO(base64.b64decode((await screen.call("screenshot")).file.base64))
    )
    assert picture.size == (1_600, 900)
    assert picture.resize((1_024, 576)).getpixel((x, y)) == (255, 255, 255)

    display.start("zenity", "--entry", "--title=In the way", "--width=600", "--height=400")
    await opened(screen, "In the way")
    await use(screen, "click", window="Sign up", x=x, y=y)
    assert await screen.done("open_app", name="in the way") == "In the way is in front."
    await use(screen, "type", window="Sign up", text="Old Town!")
    await use(screen, "keys", text="ctrl+a ctrl+c end")
    assert (await screen.call("clipboard")).status == "needs_approval"
    assert await screen.done("clipboard", approved=True) == "Old Town!"
    assert await data_from(screen.link, "clipboard") == "Old Town!"
    await use(screen, "type", text=" 北")
    await screen.done("clipboard", text="京")
    await use(screen, "keys", text="Ctrl + V")
    beyond = {"action": "click", "x": 1_024, "y": 0}
    assert "0 to 1023" in await screen.failed("use_screen", approved=True, **beyond)
    x, y = map(int, re.search(r'button "OK" at (\d+),(\d+)', listing).groups())
    await use(screen, "click", x=x, y=y)
    assert (await answer_of(form)).startswith("|Old Town! 北京|")


async def test_an_app_starts_after_approval_and_a_frozen_one_holds_nothing_up(
    screen, display, monkeypatch
):
    (display.folder / "applications").mkdir()
    (display.folder / "applications/greeter.desktop").write_text(
        '[Desktop Entry]\nName=Greeter\nExec=zenity --info --title "Hello there" %U\n'
    )
    assert (await screen.call("open_app", name="greeter")).like == "starting Greeter"
    await screen.done("open_app", approved=True, name="greeter")
    await opened(screen, "Hello there")
    await use(screen, "press", window="Hello", control="OK")
    assert "No window or installed app" in await screen.failed("open_app", name="sh -c true")

    await screen.done("notify", text="Tea & <b>cake</b>")
    await answer_of(display.start("dunstctl", "close-all"))
    history = display.start("dunstctl", "history").stdout.read()
    assert "Tea &amp; &lt;b&gt;cake" in history

    frozen = display.start("zenity", "--info", "--title=Frozen")
    await opened(screen, "Frozen")
    frozen.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as impatient:
        impatient.setattr(asking, "PATIENCE_SECONDS", 1)
        assert "frozen" in await screen.failed(
            "use_screen", approved=True, action="press", control="OK"
        )
    await use(screen, "click", x=1, y=1)


async def test_what_cannot_work_is_not_offered(display, stage, monkeypatch):
    settings = Settings(home=stage.home, screen=True)
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    link = await stage.join(build(settings, url=stage.brain.url, token="token"))
    tools = {tool.name: tool for tool in link.hello.tools}
    assert "screenshot" not in tools
    assert tools["use_screen"].parameters["properties"]["action"]["enum"] == ["press", "fill"]
    monkeypatch.delenv("XDG_SESSION_TYPE")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={display.folder}/absent")
    assert missing_abilities(settings).keys() == {"controls", "notifications"}
    display.close()
    assert "cannot be used" in missing_abilities(settings)["clipboard"]


@pytest.mark.settings(model_vision=True)
async def test_a_screenshot_of_desktop_b_appears_in_the_chat_on_desktop_a(
    vagus, display, displays, tmp_path
):
    def script(request):
        if not request.results:
            return call("desktop-b__screenshot")
        return f"Here it is: {ARTIFACT_ID.search(request.text)[0]}"

    vagus.model.script = script
    other, url, heard = displays("2560x1080"), vagus.settings.local_url, []
    await vagus.pair("desktop-a", "owner")
    await vagus.pair("desktop-b")
    joining = {"VAGUS_URL": url, "VAGUS_TOKEN": vagus.tokens["desktop-b"], "VAGUS_SCREEN": "true"}
    other.vagus("body", "desktop", VAGUS_HOME=str(tmp_path / "b"), **joining)
    here = Settings(home=tmp_path / "a", workspace=tmp_path / "work", screen=True)
    a = build(here, "desktop-a", url, vagus.tokens["desktop-a"])
    a.on_message(heard.append)
    await vagus.connect(a)
    await vagus.has_tool("desktop-a", "screenshot")
    await vagus.has_tool("desktop-b", "screenshot")

    await a.say("take a screenshot of desktop-b")
    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="allow")
    reply = await until(lambda: next((each for each in heard if each.artifacts), None))
    await a.download(reply.artifacts[0], tmp_path / "shown.png")
    assert Image.open(tmp_path / "shown.png").size == (2_560, 1_080)
    last = vagus.model.asked("start_task")[-1]
    seen = last.messages[-1]["content"][-1]["image_url"]["url"].partition(",")[2]
    assert Image.open(io.BytesIO(base64.b64decode(seen))).size == (1_024, 432)
    assert "at 1024x432" in last.text
