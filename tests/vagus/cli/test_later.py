"""`vagus schedule`, `when`, `events` and `webhook`, on a running brain."""

from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests.harness.rig import act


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
