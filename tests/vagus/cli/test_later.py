"""`vagus schedule`, `when`, `events` and `webhook`, on a running brain."""

import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests.harness.rig import act
from vagus.cli.commands.schedule import schedule
from vagus.client import Client, UnreachableError


@pytest.mark.slow
async def test_a_schedule_is_added_in_its_zone_listed_run_and_removed(shell, lab):
    zone = "America/Vancouver"
    wrong_cron = shell.start("schedule", "add", "Wake", "--cron", "61 8 * * *")
    wrong_zone = shell.start("schedule", "add", "Wake", "--at", "8:00", "--zone", "Vancover")
    plan = shell.plan(act("tea"))
    added = await shell.run("schedule", "add", "Tea", plan, "--cron", "30 8 * * *", "--zone", zone)
    [listed] = (await shell.run("schedule", "list", "--json")).json()

    due = datetime.fromisoformat(listed["next_run"])
    assert (listed["text"], due.hour, due.minute) == ("Tea", 8, 30)
    assert due.utcoffset() == due.astimezone(ZoneInfo(zone)).utcoffset()
    assert zone in added.out and f"{due:%Y-%m-%d} 08:30" in added.out
    await wrong_cron.refuses("has a bad minute")
    await wrong_zone.refuses(zone)

    await shell.run("schedule", "run", listed["id"])
    await lab.reached("tea")
    await shell.run("schedule", "remove", listed["id"])
    await shell.start("schedule", "pause", listed["id"]).refuses("There is no schedule")


async def test_a_webhook_sets_off_a_rule(shell, lab):
    hook = (await shell.run("webhook", "add", "builds", "--json")).json()
    plan = shell.plan(act("alarm"))
    await shell.run("when", "add", "webhook", "Builds", "Alarm", plan, "--if", "status=failed")
    async with httpx.AsyncClient(trust_env=False) as http:
        await http.post(hook["url"], params={"token": hook["token"]}, json={"status": "failed"})

    await lab.reached("alarm")
    assert '{"status": "failed"}' in (await shell.run("events")).out


@pytest.mark.slow
async def test_a_schedule_and_a_rule_are_edited_and_an_option_is_cleared(shell, vagus):
    add = ("schedule", "add", "Tea", "--at", "8pm", "--zone", "GMT+8", "--allow", "web", "--id=tea")
    for _ in range(2):
        assert "20:00" in (await shell.run(*add, "--remind")).out
    await shell.run("schedule", "edit", "tea", "Coffee", "--cron", "0 9 * * SAT-SUN")
    await shell.run("schedule", "edit", "tea", "--clear", "allow", "--no-remind")
    await shell.start("schedule", "edit", "tea").refuses("Say what should change", code=2)

    (tea,) = await vagus.get("schedules")
    assert (tea["text"], tea["allow"], tea["remind"]) == ("Coffee", [], False)
    assert tea["next_run"].endswith("T09:00:00+08:00")

    await vagus.post("webhooks", name="door")
    rule = await vagus.post("event-rules", source="webhook", event="door", text="x", where=["a=1"])
    assert "[a=1]" in (await shell.run("when", "edit", rule["id"], "--quiet", "1m")).out
    assert "a=1" not in (await shell.run("when", "edit", rule["id"], "--clear", "if")).out


@pytest.mark.slow
async def test_the_command_tries_again_when_its_answer_is_lost(vagus, monkeypatch):
    send, lost = Client._request, [UnreachableError("No answer.")]

    def losing(client, *arguments, **options):
        answer = send(client, *arguments, **options)
        if lost:
            raise lost.pop()
        return answer

    monkeypatch.setattr(Client, "_request", losing)
    monkeypatch.setattr("vagus.client.load_settings", lambda: vagus.settings)
    await asyncio.to_thread(schedule, ["add", "Tea", "--at", "in 40m"], standalone_mode=False)

    assert len(await vagus.get("schedules")) == 1 and not lost


@pytest.mark.slow
async def test_a_routine_is_added_run_scheduled_and_forgotten(shell, lab, tmp_path):
    file = tmp_path / "tag.py"
    file.write_bytes(b"\xef\xbb\xbfawait lab__blast(what=tag * times)\r\nprint('Tagged')\r\n")
    parameters = ["--param", "tag=x", "--param", "times", "--allow", "explosives"]
    await shell.run("routines", "add", "tag", str(file), *parameters)

    ran = await shell.run("routines", "run", "tag", "--arg", "tag=1", "--arg", "times=2")
    assert ran.out.strip() == "Tagged"
    await shell.start("routines", "run", "tag").refuses("needs a value for times")
    timed = ["--routine", "tag", "--arg", "times=3", "--every", "1h", "--id", "s"]
    await shell.run("schedule", "add", *timed)
    await shell.run("schedule", "edit", "s", "--arg", "tag=y")
    await shell.run("schedule", "run", "s")
    await lab.reached("blast yyy")

    assert lab.effects == ["blast 11", "blast yyy"]
    await shell.start("routines", "forget", "tag").refuses("vagus schedule remove s")
