"""`vagus desktop` under Xvfb, worked through its own accessibility tree and a real tray."""

import asyncio
import signal

import pytest

from bodies.desktop.screen import wire
from bodies.desktop.screen.asking import ask
from tests.harness.extras import debian_packages, extras_folder
from tests.harness.rig import act, until
from vagus import VagusError

pytestmark = pytest.mark.slow

# As docs/desktop.md lists them.
QT_NEEDS = """
    libasound2 libegl1 libgbm1 libgl1 libnss3 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1
    libxcb-shape0 libxcb-dri3-0 libxkbcommon-x11-0 libxkbfile1 libxtst6
"""
TRAY = ["trayer", "--edge", "top", "--align", "left", "--widthtype", "request", "--height", "32"]


async def shows(window, words):
    async def probe():
        try:
            text = (await ask(wire.Read(window=window, with_positions=False))).text
        except VagusError:
            return None
        return words in text and text

    return await until(probe, f"{window} to show {words}")


async def test_the_window_opens_signed_in_and_an_approval_is_given_from_the_tray(
    vagus, lab, display
):
    debian_packages(QT_NEEDS.split())
    display.start(*TRAY)
    await vagus.order("boom", act("the rock", tool="blast"), text="Clear the road")
    await vagus.approval()
    variables = {
        "PYTHONPATH": extras_folder(),
        "VAGUS_HOME": str(vagus.settings.home),
        "VAGUS_PORT": str(vagus.settings.port),
        "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
        "QTWEBENGINE_CHROMIUM_FLAGS": "--disable-gpu --disable-background-networking",
    }
    window = display.vagus("desktop", **variables)
    await shows("Vagus", "Clear the road")
    assert await asyncio.to_thread(display.vagus("desktop", **variables).wait) == 0

    await ask(wire.Act(action="right_click", x=10, y=10))
    await ask(wire.Act(action="keys", text="up up up enter"))
    assert "what: the rock" in await shows("May Vagus do this?", "blast")
    await ask(wire.Act(action="press", window="May Vagus do this?", control="Allow"))
    await vagus.done("boom")
    assert lab.effects == ["blast the rock"]

    window.send_signal(signal.SIGTERM)
    assert await asyncio.to_thread(window.wait) == 0
