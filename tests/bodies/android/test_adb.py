import base64
import re

import pytest

from bodies.android import adb
from bodies.android.phone import Phone
from bodies.android.ui_tree import compact
from tests.bodies.android.adb_server import adb_server
from tests.bodies.android.fake_phone import SERIAL, FakePhone
from tests.bodies.as_a_script import data_from
from tests.harness.extras import debian_packages
from vagus import VagusError


def node(kind, bounds, *inner, **attributes):
    usual = dict.fromkeys(["text", "resource-id", "content-desc"], "") | {"enabled": "true"}
    usual |= dict.fromkeys(["checkable", "checked", "clickable", "scrollable"], "false")
    usual |= {"class": f"android.widget.{kind}", "package": "com.android.settings"}
    given = {name.replace("_", "-"): value for name, value in attributes.items()}
    written = " ".join(f'{name}="{value}"' for name, value in (usual | given).items())
    return f'<node {written} bounds="[{bounds.replace(" ", "][")}]">{"".join(inner)}</node>'


def screen(*nodes):
    whole = node("FrameLayout", "0,0 1080,2400", node("LinearLayout", "0,0 1080,2400", *nodes))
    start = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
    return f'{start}<hierarchy rotation="0">{whole}</hierarchy>'.encode()


SETTINGS = screen(
    node("ImageButton", "0,0 100,100", clickable="true", content_desc="Navigate up"),
    node("ImageButton", "980,0 1080,100", clickable="true", resource_id="android:id/more"),
    node("EditText", "0,100 1080,200", clickable="true", password="true", text="hunter2"),
    node(
        "RecyclerView",
        "0,200 1080,2400",
        node(
            "LinearLayout",
            "0,200 1080,400",
            node("TextView", "0,200 900,300", text="蓝牙&#10;&quot;Car&quot;&#1;"),
            node("TextView", "0,300 900,400", text="Connected &#128663;"),
            clickable="true",
        ),
        node(
            "LinearLayout",
            "0,400 1080,600",
            node("TextView", "0,400 900,600", text="Wi-Fi"),
            node("Switch", "900,400 1080,600", checkable="true", checked="true"),
            clickable="true",
        ),
        node("TextView", "0,0 0,0", text="Scrolled away"),
        scrollable="true",
    ),
)


@pytest.fixture(params=["script", pytest.param("real client", marks=pytest.mark.slow)])
async def fake(request, tmp_path, monkeypatch):
    """A phone on a computer's cable, so with no Termux."""
    fake = FakePhone(tmp_path / "phone", termux=False)
    fake.connect({SERIAL: "device"})
    if request.param == "script":
        yield fake.install(monkeypatch)
        return
    debian_packages(["adb"])
    (fake.programs / "adb").unlink()
    async with adb_server(fake) as address:
        monkeypatch.setenv("ADB_SERVER_SOCKET", address)
        yield fake.install(monkeypatch)


@pytest.fixture
async def use(stage, fake):
    link = await stage.join(Phone("phone", **stage.pairing))

    async def use(tool, status="done", **arguments):
        result = await link.call(f"shell_{tool}", arguments, approved=True)
        assert result.status == status, result.text
        return result

    return use


async def test_the_shell_tools_come_and_go_and_each_trouble_names_its_mend(stage, fake, caplog):
    caplog.set_level("INFO")
    fake.connect({})
    link = await stage.join(Phone("phone", **stage.pairing))
    assert [tool.name for tool in link.hello.tools] == ["adb_status"]
    assert "adb connect" in (await link.call("adb_status")).text

    for states, fix in [
        ({SERIAL: "unauthorized"}, "accept the prompt"),
        ({SERIAL: "device", "emulator-5554": "device"}, f"{SERIAL}, emulator-5554. Unplug"),
    ]:
        fake.connect({SERIAL: "device", "192.0.2.7:40001": "offline"})
        tools = {tool.name: tool for tool in (await link.receive()).tools}
        assert len(tools) == 9 and all(name.startswith("shell_") for name in tools)
        assert tools["shell_text"].effect == "risky" and tools["shell_ui_tree"].outside

        fake.connect(states)
        assert [tool.name for tool in (await link.receive()).tools] == ["adb_status"]
        assert fix in (await link.call("adb_status")).text and caplog.text.count(fix) == 1


async def test_a_phone_that_goes_mid_call_fails_it_with_the_mend(fake):
    fake.connect({SERIAL: "device", "other": "device"})
    connection = adb.Adb("other")
    await connection.look()
    await connection.shell("input", "tap", "1", "2")

    fake.connect({SERIAL: "device"})
    with pytest.raises(VagusError, match=f"other is not connected. adb sees only {SERIAL}"):
        await connection.shell("input", "tap", "1", "2")
    assert len(fake.calls("input")) == 1


async def test_text_stays_text_in_the_shell_of_the_phone(use, fake):
    texts = [
        "a; touch ran",
        "$(touch ran) `touch ran` $HOME ${x:-y}",
        "' ; touch ran ; '",
        '" && touch ran || "',
        "> ran < * ? [a] ~ # ! \\ | & (x)",
        "-n  100% sure, %s %%s 5%",
        "".join(map(chr, range(32, 127))),
    ]
    for text in texts:
        before = len(fake.calls("input"))
        await use("text", text=text)
        runs = fake.calls("input")[before:]
        assert "".join(typed.replace("%s", " ") for _, typed in runs) == text

    before = fake.calls("input")
    for text in ("你好", "two\nlines", "nul\0"):
        assert "Nothing was typed" in (await use("text", "failed", text=text)).text
    await use("keys", "failed", keys=["back; touch ran"])
    await use("dumpsys", "failed", service="battery unplug")
    await use("open_app", "failed", package="-p x; touch ran")
    await use("packages", containing="; touch ran")
    assert fake.calls("input") == before and not (fake.state / "ran").exists()


async def test_taps_swipes_keys_and_apps_reach_android(use, fake):
    await use("tap", x=540, y=300)
    await use("swipe", x=5, y=900, to_x=5, to_y=100)
    await use("keys", keys=["Back", "KEYCODE_DEL", "recents"])
    await use("open_app", package="com.termux")

    assert fake.calls("input") == [
        ["tap", "540", "300"],
        ["swipe", "5", "900", "5", "100", "300"],
        ["keyevent", "KEYCODE_BACK", "KEYCODE_DEL", "KEYCODE_APP_SWITCH"],
    ]
    assert fake.calls("am") == [["start", "-n", "com.termux/.app.Main$Alias"]]
    assert "no app com.gone" in (await use("open_app", "failed", package="com.gone")).text
    for code in (0, 255):
        fake.behave("input", f"echo 'java.lang.SecurityException: INJECT_EVENTS' >&2; exit {code}")
        assert "INJECT_EVENTS" in (await use("tap", "failed", x=1, y=1)).text


async def test_the_screen_asks_once_for_a_job(stage, fake):
    fake.put({"screen.xml": SETTINGS})
    link = await stage.join(Phone("phone", **stage.pairing))
    asked = await link.call("shell_screenshot")
    assert asked.status == (await link.call("shell_ui_tree")).status == "needs_approval"
    assert (await link.call("shell_ui_tree", granted=asked.grants)).status == "done"


async def test_it_looks_at_the_screen_the_apps_and_the_services(use, fake):
    fake.put({"screen.xml": SETTINGS})
    fake.behave("screencap", 'echo "[Warning] Multiple displays" >&2; cat "$state/screen.png"')

    shot = await use("screenshot")
    assert base64.b64decode(shot.file.base64) == fake.screen and "108 by 240" in shot.text
    assert (await use("ui_tree")).text == compact(SETTINGS)
    assert (await use("packages")).text == "com.termux"
    assert (await use("packages", containing="SETT")).text == "com.android.settings"
    assert (await use("dumpsys", service="battery", containing="level")).text == "  level: 81"
    assert "battery" in (await use("dumpsys")).text
    assert "Can't find" in (await use("dumpsys", "failed", service="nothing")).text

    fake.behave("uiautomator", "echo 'ERROR: could not get idle state.' >&2")
    fake.put({"screen.png": fake.screen[:60]})
    assert "idle state" in (await use("ui_tree", "failed")).text
    assert "no picture" in (await use("screenshot", "failed")).text
    assert not list(fake.state.glob("vagus-ui*"))


def test_the_tree_keeps_only_what_can_be_read_or_tapped():
    assert compact(SETTINGS).splitlines() == [
        "App: com.android.settings",
        'button "Navigate up" @50,50',
        "button #more @1030,50",
        "password @540,150",
        "list @540,1300",
        r' button "蓝牙 \"Car\", Connected 🚗" @540,300',
        " button @540,500",
        '  text "Wi-Fi" @450,500',
        "  switch on @990,500",
    ]
    long = compact(screen(*[node("TextView", "0,0 9,9", text="x" * 9_000)] * 500))
    assert len(long) < 70_000 and long.endswith("And 300 more, further down.")
    with pytest.raises(VagusError, match="Take a screenshot"):
        compact(SETTINGS[:400])


@pytest.mark.parametrize(
    ("state", "fix"),
    [
        ("offline", "adb connect"),
        ("no permissions (user in plugdev group; are your udev rules wrong?)", "udev rules"),
        ("recovery", "calls it recovery"),
    ],
)
def test_a_phone_that_is_not_ready_is_named(state, fix):
    listing = f"* daemon started successfully\r\nList of devices attached\r\nA1\t{state}\r\n\r\n"

    with pytest.raises(VagusError, match=f"The phone A1 .*{re.escape(fix)}"):
        adb.choose(listing, None)


async def test_a_script_gets_the_controls_and_the_apps_as_data(stage, fake):
    fake.put({"screen.xml": SETTINGS})
    link = await stage.join(Phone("phone", **stage.pairing))
    switch = (await data_from(link, "shell_ui_tree"))["controls"][-1]
    assert [switch[key] for key in ("kind", "states", "x", "y")] == ["switch", ["on"], 990, 500]
    assert await data_from(link, "shell_packages") == ["com.termux"]
