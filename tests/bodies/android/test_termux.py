import base64
import json
import os
import shutil
from pathlib import Path

import psutil
import pytest

from bodies.android import termux
from bodies.android.phone import Phone
from tests.bodies.as_a_script import data_from
from tests.harness.scripted_model import call
from tests.vagus.sdk.brain import until
from vagus import VagusError
from vagus.core.artifacts import ARTIFACT_ID

AWKWARD = "-c 你好 $(touch ran) `touch ran`; \"a\" 'b' \\ %s\nERROR: two\n"


@pytest.fixture
async def link(stage, fake):
    return await stage.join(Phone("phone", **stage.pairing))


async def test_a_photo_is_taken_once_however_often_its_call_comes(stage, fake):
    phone = Phone("phone", **stage.pairing)
    first = await (await stage.join(phone)).call("take_photo", {"camera": "front"}, id="p")
    again = await (await stage.restart(phone)).call("take_photo", {"camera": "front"}, id="p")

    assert base64.b64decode(first.file.base64) == fake.photo and again == first
    assert first.file.media_type == "image/jpeg"
    assert [run[:2] for run in fake.calls("termux-camera-photo")] == [["-c", "1"]]


async def test_battery_and_location_with_the_last_fix_when_no_new_one_comes(link, fake):
    assert json.loads((await link.call("get_battery")).text)["percentage"] == 81
    assert json.loads((await link.call("get_location")).text)["age_seconds"] == 0

    fake.behave(
        "termux-location",
        """[ "$4" = once ] && echo '{"API_ERROR": "Failed to get location"}' ||
        echo '{"latitude": 1.5, "longitude": 2.5, "accuracy": 30.0, "elapsedMs": 600000}'""",
    )
    fix = json.loads((await link.call("get_location", {"precise": True})).text)
    assert (fix["latitude"], fix["age_seconds"]) == (1.5, 600)
    assert fake.calls("termux-location")[-1] == ["-p", "gps", "-r", "last"]


async def test_text_reaches_the_clipboard_and_a_notification_as_it_is(link, fake):
    assert "empty, or hidden" in (await link.call("get_clipboard", approved=True)).text
    await link.call("set_clipboard", {"text": AWKWARD})
    assert (await link.call("get_clipboard")).status == "needs_approval"
    assert (await link.call("get_clipboard", approved=True)).text == AWKWARD

    shown = await link.call("notify", {"text": AWKWARD, "title": "--action=reboot"})
    [[id, *title]] = fake.calls("termux-notification")
    assert title == ["--title", "--action=reboot"]
    assert (fake.state / "notice").read_text(encoding="utf-8") == AWKWARD
    await link.undo(shown.id)
    assert fake.calls("termux-notification-remove") == [[id.removeprefix("--id=")]]


async def test_a_message_is_a_notification_or_is_said_to_be_undelivered(link, fake):
    await link.send("message", id="m1", text="Tea is ready")
    assert (await link.receive()).type == "ack"
    assert (fake.state / "notice").read_text() == "Tea is ready"

    fake.behave("termux-notification", "exit 1")
    await link.send("message", id="m2", text="It is cold now")
    assert (await link.receive()).type == "undelivered"


@pytest.mark.parametrize(
    ("tool", "program", "script", "said"),
    [
        ("take_photo", "camera-photo", "", "bring Termux to the front"),
        ("take_photo", "camera-photo", "echo 'ERROR: File path not passed'", "failed: File path"),
        (
            "take_photo",
            "camera-photo",
            """echo '{"error": "Please grant android.permission.CAMERA"}'""",
            "CAMERA. Look at the permissions",
        ),
        ("get_location", "location", """echo '{"API_ERROR": "No fix"}'""", "failed: No fix"),
        ("get_battery", "battery-status", "", "printed nothing"),
        ("get_battery", "battery-status", "echo illegal option; exit 1", "illegal option"),
    ],
)
async def test_a_command_that_fails_quietly_is_a_failure(link, fake, tool, program, script, said):
    fake.behave(f"termux-{program}", script)

    result = await link.call(tool)
    assert result.status == "failed" and said in result.text


async def test_a_command_that_hangs_is_killed_with_its_children(link, fake, monkeypatch):
    monkeypatch.setitem(termux.PATIENCE, "usual", 1)
    fake.behave("termux-battery-status", 'sleep 600 & echo $! > "$state/pid"; wait')

    assert "Install the Termux:API app" in (await link.call("get_battery")).text

    def has_ended():
        try:
            return psutil.Process(int((fake.state / "pid").read_text())).status() == "zombie"
        except psutil.NoSuchProcess:
            return True

    await until(has_ended)
    assert (await link.call("get_location")).status == "done"


async def test_files_are_listed_newest_first_and_only_in_the_shared_storage(link, fake):
    (camera := fake.storage / "DCIM").mkdir()
    for number in range(120):
        (camera / f"IMG_{number}.jpg").touch()
        os.utime(camera / f"IMG_{number}.jpg", (number, number))
    (fake.home / "token").touch()
    (fake.storage / "link").symlink_to(fake.home)

    listed = (await link.call("list_files", {"folder": "/sdcard/DCIM"})).text
    assert listed.startswith("IMG_119.jpg") and "And 20 older" in listed
    found = await link.call("list_files", {"folder": "DCIM", "containing": "img_7."})
    assert found.text.startswith("IMG_7.jpg") and "\n" not in found.text
    for path in ("../../home/token", str(fake.home / "token"), "link/token"):
        assert "outside the shared" in (await link.call("upload_file", {"path": path})).text
    (camera / "passwords.kdbx").touch()
    assert (await link.call("upload_file", {"path": "DCIM/../DCIM/passwords.kdbx"})).secret

    shutil.rmtree(fake.home / "storage")
    assert "termux-setup-storage" in (await link.call("list_files")).text


async def test_files_cross_a_real_brain_and_none_is_overwritten_or_lost(vagus, fake):
    await vagus.pair("phone")
    joining = {"url": vagus.settings.local_url, "token": vagus.tokens["phone"]}
    await vagus.connect(Phone("phone", home=fake.home / ".vagus", **joining))
    sent = await vagus.http.post("/api/artifacts", params={"name": "a.txt"}, content="Seat 12")
    download = fake.storage / "Download"

    def save(**more):
        arguments = {"artifact_id": sent.json()["artifact_id"], **more}
        return {"tool": "phone__save_artifact", "arguments": arguments}

    upload = {"tool": "phone__upload_file", "arguments": {"path": "Download/b.txt"}}
    await vagus.order("t", save(), save(name="../b.txt"), upload)
    [artifact] = set(ARTIFACT_ID.findall((await vagus.done("t"))["result"]))
    assert (await vagus.http.get(f"/api/artifacts/{artifact}")).text == "Seat 12"
    assert [Path(path).name for [path] in fake.calls("termux-media-scan")] == ["a.txt", "b.txt"]

    (download / "a.txt").write_text("mine")
    vagus.model.script = lambda _: call("ask_for_help", reason="The name is taken.")
    await vagus.post("tasks/t/rewind", step=1, undo=True)
    assert (await vagus.task("t"))["status"] == "paused"
    await vagus.post("tasks/t/resume")
    await until(lambda: any("there already" in str(r.messages) for r in vagus.model.requests))
    assert (download / "a.txt").read_text() == "mine" and not (download / "b.txt").exists()


def test_with_neither_termux_nor_adb_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(VagusError, match=r"android-tools.*pkg install termux-api"):
        Phone("phone")


async def test_a_script_gets_every_file_and_an_empty_clipboard_as_it_is(link, fake):
    (camera := fake.storage / "DCIM").mkdir()
    for number in range(120):
        (camera / f"{number}.jpg").write_bytes(b"abc")
    listed = await data_from(link, "list_files", folder="DCIM")
    assert {(f["path"], f["size"]) for f in listed} == {(f"DCIM/{n}.jpg", 3) for n in range(120)}
    assert await data_from(link, "get_clipboard") == ""
    assert (await data_from(link, "get_battery"))["percentage"] == 81
