"""The bodies that are logged in by hand, and only then connected."""

import pytest

from bodies.google_photos import run as photos
from bodies.wechat import forget
from bodies.wechat import run as wechat
from bodies.wechat.account import Account, Login
from vagus import VagusError
from vagus.sdk import Start
from vagus.sdk.channel.database import open_database


@pytest.mark.parametrize("act", [wechat.verify, wechat.serve, photos.verify])
async def test_with_no_login_the_command_for_one_is_named(act, tmp_path):
    with pytest.raises(VagusError, match=r"`vagus body \S+ --name second"):
        await act(Start("second", tmp_path, {}))


async def test_wechats_stored_login_is_found_and_erased(tmp_path):
    start = Start("wechat", tmp_path, {})
    with open_database(file := start.folder / "wechat.db") as db:
        Account(db).save_login(Login("the-bot", "me", "http://127.0.0.1", "the-login-token"))
    assert await wechat.verify(start) == "the-bot"

    forget(start.folder)

    assert b"the-login-token" not in file.read_bytes()
