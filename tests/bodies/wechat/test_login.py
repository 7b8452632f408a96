import os
import sqlite3
import stat
from contextlib import closing
from time import time

import click
import pytest
import segno

from bodies.wechat import login
from bodies.wechat.body import WeChat
from tests.bodies.wechat.conftest import Bot
from tests.bodies.wechat.fake import GUEST, HANG_UP, OWNER, text_item
from tests.vagus.sdk.brain import until
from vagus import VagusError

FIRST_FORMAT = """
CREATE TABLE login (bot TEXT, owner TEXT, base_url TEXT, token TEXT, cursor TEXT);
CREATE TABLE contacts (id TEXT PRIMARY KEY, context TEXT NOT NULL);
CREATE TABLE lines (
    key TEXT PRIMARY KEY, time REAL, contact TEXT, id TEXT, text TEXT, artifact TEXT
);
CREATE TABLE approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, shown INTEGER DEFAULT 0
);
"""


async def test_the_terminal_shows_the_code_and_never_the_token(stage, wechat, capsys):
    wechat.scans = ["wait", "scaned", "scaned"]
    await stage.join(wechat.body(**stage.pairing))

    printed = capsys.readouterr().err
    rows = [row for row in printed.splitlines() if "█" in row or "▀" in row]
    dark = [[cell not in light for cell in row] for row in rows for light in ("█▀", "█▄")]
    wanted = [list(map(bool, row)) for row in segno.make_qr(f"{wechat.url}/q/1").matrix]
    assert [row[2:-2] for row in dark[2 : 2 + len(wanted)]] == wanted
    assert printed.count("Scanned.") == 1
    assert wechat.token not in printed


async def test_a_login_is_private_and_outlasts_a_restart(bot, stage, wechat):
    await bot.start()

    assert (await bot.hears("Still there?")).player is None
    assert wechat.codes == 1
    assert wechat.calls.count("notifystop") == 1
    mode = stat.S_IMODE((stage.home / "bodies/wechat/wechat.db").stat().st_mode)
    assert mode == 0o600 or os.name == "nt"


async def test_login_goes_through_an_outage_a_new_code_a_redirect_and_digits(
    stage, wechat, monkeypatch
):
    typed, questions = iter(["1234", "４７ １１"]), []
    monkeypatch.setattr(login, "can_ask", lambda: True)
    monkeypatch.setattr(click, "prompt", lambda text, err: questions.append(text) or next(typed))
    wechat.failures["get_qrcode_status"] = [524, HANG_UP]
    wechat.scans = ["expired", "verify_code_blocked", "scaned_but_redirect", "need_verifycode"]

    await stage.join(wechat.body(**stage.pairing))

    assert wechat.codes == 3
    assert wechat.confirmed_at.startswith("/elsewhere/")
    assert ["wrong" in question for question in questions] == [False, True]


@pytest.mark.parametrize(
    ("scans", "line"),
    [
        (["expired"] * 3, "Nobody logged in with 3 codes. For more: vagus body wechat --login"),
        (["need_verifycode"], "Log in from a terminal"),
        (["binded_redirect"], "Remove the bot in WeChat"),
    ],
)
async def test_a_login_that_fails_names_its_mend(stage, wechat, scans, line):
    wechat.scans = scans
    with pytest.raises(VagusError, match=line):
        await wechat.body(**stage.pairing).serve()


async def test_a_login_that_names_no_owner_is_refused(stage, wechat):
    wechat.scanner = None
    with pytest.raises(VagusError, match="left out a part"):
        await wechat.body(**stage.pairing).serve()


async def test_a_bot_that_is_connected_already_keeps_its_login(bot, wechat):
    wechat.scans = ["binded_redirect"]
    await bot.start(login=True)

    assert (await bot.hears("Hello")).text == "Hello"


async def test_an_expired_login_is_named_with_its_mend_and_loses_nothing(bot, wechat, caplog):
    await bot.hears("Hello")
    wechat.expire()
    await until(lambda: "has expired" in caplog.text)
    asked = wechat.calls.count("getupdates")

    answers = [await bot.tell("Your report", id="report") for _ in range(3)]
    call = await bot.link.call("send_wechat_text", {"text": "Hi"})

    fix = "The WeChat login has expired. Stop its body, then run: vagus body wechat --login"
    assert {answer.reason for answer in answers} == {fix} == {call.text}
    assert wechat.calls.count("getupdates") == asked and "sendmessage" not in wechat.calls
    await bot.start(login=True)
    assert (await bot.tell("Your report", id="report")).type == "ack"
    assert wechat.texts() == ["Your report"]
    await bot.link.assert_quiet()


async def test_whoever_scans_next_is_the_owner(bot, wechat):
    await bot.hears("Hello")
    await until(lambda: any(wechat.cursors))
    wechat.scanner, wechat.bot = GUEST, "two@im.bot"
    await bot.start(login=True)

    await bot.tell("For the owner", chat=OWNER)

    assert (wechat.texts(GUEST), wechat.texts(OWNER)) == (["For the owner"], [])
    wechat.write(OWNER, "And I?")
    assert (await bot.hears("Mine", sender=GUEST)).text == "Mine"
    assert wechat.cursors.count("") == 2


async def test_a_second_process_is_refused_before_it_shows_a_code(bot, stage, wechat):
    with pytest.raises(VagusError, match="already running"):
        await wechat.body(**stage.pairing, login=True).serve()
    assert wechat.codes == 1


async def test_a_damaged_file_and_a_wrong_address_are_named(stage, wechat):
    with pytest.raises(VagusError, match="--api-url is not an address"):
        await WeChat(api_url=wechat.host, cdn_url=wechat.url, **stage.pairing).serve()
    (folder := stage.home / "bodies/wechat").mkdir(parents=True)
    (folder / "wechat.db").write_text("not a database, " * 20)
    with pytest.raises(VagusError, match="delete the file to log in anew"):
        await wechat.body(**stage.pairing).serve()


async def test_the_first_formats_file_keeps_its_guests_quotes_and_numbers(stage, wechat, shelf):
    (folder := stage.home / "bodies/wechat").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "wechat.db")) as db, db:
        db.executescript(FIRST_FORMAT)
        db.execute("INSERT INTO contacts VALUES (?, 'old')", (GUEST,))
        db.execute("INSERT INTO lines VALUES ('k', ?, ?, '5', 'Said then', NULL)", (time(), OWNER))
        db.execute("INSERT INTO approvals VALUES (7, 'call.0', 1)")
        login = (wechat.bot, OWNER, wechat.url, "stale")
        db.execute("INSERT INTO login VALUES (?, ?, ?, ?, '')", login)
    bot = await Bot(stage, wechat).start(login=True)

    wechat.write("new@im.wechat", "A stranger")
    assert (await bot.hears("Hi", sender=GUEST)).player == GUEST
    assert (await bot.hears(text_item("?", ref_msg={"svr_id": "5"}))).quoted == "Said then"
    assert (await bot.hears("/approve 7")).answer.call == "call.0"

    wechat.write(OWNER, f"/dismiss {GUEST}")
    await until(lambda: "no longer a guest" in wechat.texts()[-1])
    await bot.start()
    wechat.write(GUEST, "Dismissed")
    assert (await bot.hears("Mine")).text == "Mine"
