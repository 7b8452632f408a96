"""One file, so that its tests share one Synapse."""

import base64
import hmac
import json
import secrets
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nio.crypto.attachments import decrypt_attachment, encrypt_attachment
from PIL import Image

from bodies.matrix import buttons, cross_signing, forget, markup, syncing, timeline
from bodies.matrix.run import verify
from bodies.matrix.session import Session
from tests.harness.matrix_app import ENCRYPTION
from tests.harness.synapse import MAX_UPLOAD_BYTES, PASSWORD, shown, synapse
from vagus import ArtifactFile, VagusError
from vagus.sdk import (
    Button,
    ClosedError,
    LaterError,
    Outgoing,
    RejectedError,
)

pytestmark = pytest.mark.slow
BUTTONS = (Button("Allow", "✅", "/approve 1"), Button("Deny", "❌", "/deny 1"))


def words(body, **more):
    return {"msgtype": "m.text", "body": body} | {k.replace("m_", "m."): v for k, v in more.items()}


def file_at(path, data=None):
    if data is not None:
        path.write_bytes(data)
    return ArtifactFile("art_1", path.name, path.stat().st_size, path)


def with_password(bot, **more):
    values = {"access_token": "", "user": bot.id, "password": PASSWORD} | more
    bot.settings = replace(bot.settings, values=bot.settings.values | values)
    return bot.settings


def devices(person):
    return {device["device_id"] for device in person.ask("GET", "devices")["devices"]}


async def test_the_first_start_skips_history_and_takes_what_followed_an_invitation(idle_bot, owner):
    old = owner.room_with(idle_bot.id)
    idle_bot.account.join(old)
    owner.say(old, "history")
    new = owner.room_with()
    owner.say(new, "before the invitation")
    owner.ask("POST", f"rooms/{new}/invite", user_id=idle_bot.id)
    code = owner.say(new, "the code")

    await idle_bot.start()
    await idle_bot.hears(code)
    await idle_bot.hears(owner.say(old, "news"))

    assert idle_bot.texts == ["the code", "news"]


async def test_nothing_is_lost_in_a_long_stop_or_when_a_message_is_not_taken(
    bot, owner, monkeypatch
):
    monkeypatch.setattr(timeline, "PAGE", 3)
    monkeypatch.setitem(syncing._FILTER["room"], "timeline", {"limit": 2})
    room = await bot.room()
    await bot.hears(owner.say(room, "0"))
    bot.refusal = LaterError("The brain is away.")
    owner.say(room, "1")
    with pytest.raises(LaterError):
        await bot.listening
    bot.refusal = None
    for number in range(2, 10):
        owner.say(room, str(number))
    other = owner.room_with(bot.id)
    last = [owner.say(other, str(number)) for number in range(10, 17)][-1]

    await bot.start()
    await bot.hears(last)

    assert [message.text for message in bot.heard] == [str(number) for number in range(17)]


async def test_a_strangers_invitation_waits_until_they_are_admitted(bot, owner, server):
    stranger = server.register("stranger")
    theirs = stranger.room_with(bot.id)
    hello = stranger.say(theirs, "hello")
    knock = await bot.hears("invitation")
    room = await bot.room()
    assert (knock.sender, knock.text, stranger.members(theirs)) == (stranger.id, "", {stranger.id})

    bot.known.add(stranger.id)
    owner.say(room, "!admit")

    assert not (await bot.hears(hello)).in_group


async def test_a_room_is_private_only_while_nobody_else_can_read_it(bot, owner, server):
    room, third = await bot.room(), server.register("third")
    assert not (await bot.hears(owner.say(room, "two"))).in_group
    assert await bot.transport.private_chat(owner.id, room) == room

    owner.ask("POST", f"rooms/{room}/invite", user_id=third.id)
    made = await bot.transport.private_chat(owner.id, room)
    assert (await bot.hears(owner.say(room, "three"))).in_group
    assert owner.invitations() == [made]

    owner.ask("POST", f"rooms/{room}/kick", user_id=third.id)
    assert await bot.transport.private_chat(owner.id, room) == room
    visibility = f"rooms/{room}/state/m.room.history_visibility"
    owner.ask("PUT", visibility, history_visibility="world_readable")
    public = await bot.room(preset="public_chat")
    await bot.start()
    for known in (room, public, None):
        assert await bot.transport.private_chat(owner.id, known) == made


async def test_a_former_group_is_not_chosen_and_a_room_of_the_bots_hides_its_history(
    bot, owner, server
):
    third = server.register("third")
    group = await bot.room(third, preset="private_chat")
    owner.ask("POST", f"rooms/{group}/kick", user_id=third.id)

    made = await bot.transport.private_chat(owner.id, None)
    secret = await bot.say(made, "secret")
    owner.join(made)
    owner.ask("POST", f"rooms/{made}/invite", user_id=third.id)
    third.join(made)

    assert made != group
    assert [secret in each.shown(made, bot.id) for each in (owner, third)] == [True, False]


async def test_a_message_is_private_by_who_was_there_when_it_was_written(bot, owner, server):
    room, third = await bot.room(), server.register("third")
    await bot.stop()
    said = [owner.say(room, "an order")]
    owner.ask("POST", f"rooms/{room}/invite", user_id=third.id)
    third.join(room)
    said.append(owner.say(room, "chatter"))
    third.ask("POST", f"rooms/{room}/leave")
    said.append(owner.say(room, "another order"))

    await bot.start()

    assert [(await bot.hears(id)).in_group for id in said] == [False, True, False]


async def test_in_a_group_only_mentions_replies_and_commands_are_addressed(bot, owner, server):
    room = await bot.room(server.register("third"))
    mine, theirs = await bot.say(room, "Dra …"), owner.say(room, "chatter")
    await bot.transport.edit(room, mine, Outgoing("Drafted."), "k")
    pill = f'<a href="https://matrix.to/#/{bot.id}">Vagus</a>'
    fallback = f"> <{bot.id}> Dra\n> ft\n\n"

    def reply(to):
        return {"m.in_reply_to": {"event_id": to}}

    cases = [
        (words("Vagus: a", formatted_body=f"{pill}: a", m_mentions={"user_ids": [bot.id]}), "a"),
        (words("b Vagus", formatted_body=f"b {pill}"), "b"),
        (words(f"[{bot.id}](https://matrix.to/#/{bot.id}) !undo"), "/undo"),
        (words(f"{bot.id} c", m_mentions={}), "c"),
        (words("!approve 3"), "/approve 3"),
        (words(f"{fallback}d", m_relates_to=reply(mine)), "d"),
        (words("!important", m_mentions={"room": True}), None),
        (words(f"{bot.id}.org"), None),
        (words("e", m_relates_to=reply(theirs), formatted_body=[]), None),
        (words("f", m_relates_to=reply("$../../x")), None),
    ]
    heard = [await bot.hears(id) for id in [owner.send(room, content) for content, _ in cases]]

    assert [m.text if m.addressed else None for m in heard] == [text for _, text in cases]
    assert all(message.in_group for message in heard)
    assert [heard[5].quote.text, heard[8].quote.text] == ["Drafted.", "chatter"]


async def test_edits_notices_and_its_own_words_are_not_heard_and_threads_are_kept(bot, owner):
    room = await bot.room()
    first = owner.say(room, "order")
    edit = {"rel_type": "m.replace", "event_id": first}
    owner.send(room, words("* order!", m_relates_to=edit, m_new_content=words("order!")))
    owner.send(room, {"msgtype": "m.notice", "body": "a bot's"})
    await bot.say(room, "its own")
    thread = {"rel_type": "m.thread", "event_id": first}
    inside = await bot.hears(owner.send(room, words("inside", m_relates_to=thread)))

    await bot.say(await bot.transport.private_chat(owner.id, inside.chat), "answer")

    assert bot.texts == ["order", "inside"]
    assert thread.items() <= owner.events(room, bot.id)[-1]["content"]["m.relates_to"].items()


async def test_reactions_are_buttons(bot, owner):
    room = await bot.room()
    asked = await bot.say(room, "May I?", "key", buttons=BUTTONS)
    assert await bot.say(room, "May I?", "key", buttons=BUTTONS) == asked

    def offered():
        found = [e["content"] for e in owner.events(room, bot.id) if e["type"] == "m.reaction"]
        return [content["m.relates_to"]["key"] for content in found if content]

    assert offered() == ["✅", "❌"]
    owner.react(room, owner.say(room, "mine"), "✅")
    press = await bot.hears(owner.react(room, asked, "✅"))

    assert (press.chat, press.pressed, press.reaction) == (room, asked, "✅")
    assert bot.texts == ["mine", ""]


async def test_reactions_that_meet_a_rate_limit_follow_their_message(bot, owner, monkeypatch):
    room, send, refusals = await bot.room(), Session.send_unencrypted, ["❌", "✅", "✅"]

    async def limited(session, room, kind, content, transaction):
        if refusals and content.get("m.relates_to", {}).get("key") == refusals[-1]:
            raise LaterError(f"No {refusals.pop()} yet.", 0.01)
        return await send(session, room, kind, content, transaction)

    monkeypatch.setattr(buttons, "YIELD_SECONDS", 0)
    monkeypatch.setattr(Session, "send_unencrypted", limited)
    await bot.say(room, "May I?", buttons=BUTTONS)

    await bot.until(lambda: sum(e["type"] == "m.reaction" for e in owner.events(room)) == 2)
    assert not refusals


async def test_files_come_and_go_within_the_homeservers_limit(bot, owner, tmp_path):
    room, url = await bot.room(), owner.upload(b"data")
    sent = [
        {"msgtype": "m.image", "body": "What is it?", "filename": "a.png", "url": url},
        {"msgtype": "m.audio", "body": "a.ogg", "url": url, "org.matrix.msc3245.voice": {}},
        {"msgtype": "m.audio", "body": "song.mp3", "url": url},
        {"msgtype": "m.file", "body": "gone", "url": f"{url}x"},
        {"msgtype": "m.file", "body": "odd", "url": "mxc://../config"},
        {"msgtype": "m.file", "body": "huge", "url": url, "info": {"size": 2**40}},
    ]
    heard = [await bot.hears(id) for id in [owner.send(room, content) for content in sent]]
    assert [(m.text, m.files[0].kind, m.files[0].name) for m in heard[:3]] == [
        ("What is it?", "picture", "a.png"),
        ("", "recording", "a.ogg"),
        ("", "file", "song.mp3"),
    ]
    assert await heard[0].files[0].fetch() == b"data"
    for message, why in zip(heard[3:], ("not supply", "not on a", "100 MiB"), strict=True):
        with pytest.raises(VagusError, match=why):
            await message.files[0].fetch()

    Image.new("RGB", (3, 2)).save(picture := tmp_path / "图 1.png")
    await bot.transport.send_file(room, file_at(picture), "a")
    big = file_at(tmp_path / "big.bin", bytes(MAX_UPLOAD_BYTES + 1))
    with pytest.raises(RejectedError, match="limit of 1 MiB"):
        await bot.transport.send_file(room, big, "b")

    content = owner.events(room, bot.id)[-1]["content"]
    assert (content["msgtype"], content["body"], content["info"]["w"]) == ("m.image", "图 1.png", 3)
    assert owner.download(content["url"]) == picture.read_bytes()
    assert bot.transport.max_file_bytes == MAX_UPLOAD_BYTES


async def test_typing_a_deleted_message_and_a_room_that_the_bot_was_put_out_of(bot, owner):
    room = await bot.room()
    await bot.transport.typing(room, True)
    (typing,) = owner.ask("GET", "sync")["rooms"]["join"][room]["ephemeral"]["events"]
    assert typing["content"]["user_ids"] == [bot.id]

    sent = await bot.say(room, "draft")
    owner.ask("PUT", f"rooms/{room}/redact/{sent}/1")
    with pytest.raises(RejectedError):
        await bot.transport.edit(room, sent, Outgoing("reply"), "k")

    group = await bot.room(preset="private_chat")
    owner.ask("POST", f"rooms/{group}/kick", user_id=bot.id)
    with pytest.raises(ClosedError, match="Invite the bot"):
        await bot.say(group, "hello?")


async def test_a_password_signs_in_once_and_again_only_when_it_is_signed_out(idle_bot, owner):
    bot, before = idle_bot, devices(idle_bot.account)
    with pytest.raises(VagusError, match="with that password"):
        await verify(with_password(bot, password="wrong"))
    with pytest.raises(VagusError, match="an account of its own"):
        await verify(with_password(bot, owner=bot.id))
    assert await verify(with_password(bot, owner="")) == bot.id
    assert devices(bot.account) == before

    await bot.start()
    room = await bot.room()
    sent = await bot.say(room, "once", "key")
    await bot.start()
    assert await bot.say(room, "once", "key") == sent
    assert len(devices(bot.account) - before) == 1
    assert all(file.stat().st_mode & 0o077 == 0 for file in bot.settings.folder.iterdir())

    bot.account.ask("POST", "logout/all")
    meanwhile = owner.say(room, "meanwhile")
    with pytest.raises(LaterError, match="signs in again"):
        owner.say(room, "and more")
        await bot.listening
    await bot.start()
    await bot.hears(meanwhile)

    forget(bot.settings.folder)
    with pytest.raises(VagusError, match="with that password"):
        await verify(with_password(bot, password="wrong"))


async def test_a_revoked_token_ends_listening_and_keeps_what_is_to_be_sent(bot, owner):
    room = await bot.room()
    bot.account.ask("POST", "logout")
    owner.say(room, "Are you there?")

    with pytest.raises(VagusError, match="new MATRIX_ACCESS_TOKEN") as raised:
        await bot.listening
    assert not isinstance(raised.value, LaterError)
    with pytest.raises(LaterError, match="new MATRIX_ACCESS_TOKEN"):
        await bot.say(room, "later")


async def test_a_rate_limit_names_its_time_and_a_key_outlasts_the_homeservers_restart(
    idle_bot, start, tmp_path
):
    with synapse(tmp_path, rc_message={"per_second": 0.001, "burst_count": 3}) as strict:
        account, person = strict.register("bot"), strict.register("person")
        bot, bot.id, bot.known = idle_bot, account.id, {person.id}
        bot.settings = start(api_url=strict.url, access_token=account.token)
        await bot.start()
        room = person.room_with(bot.id)
        await bot.until(lambda: bot.id in person.members(room))
        first = [await bot.say(room, "one", "key"), await bot.say(room, "two", buttons=BUTTONS)]
        with pytest.raises(LaterError, match="rate limit") as raised:
            await bot.say(room, "three")
        assert 500 < raised.value.seconds <= 1000

        strict.kill()
        with pytest.raises(LaterError):
            await bot.listening
        strict.start()

        assert await bot.say(room, "one", "key") == first[0]
        assert list(person.shown(room, bot.id)) == first


async def test_an_encrypted_room_carries_words_edits_and_files_across_restarts(
    bot, owner, apps, tmp_path
):
    app = await apps(owner)
    await bot.stop()
    room = owner.room_with(bot.id, initial_state=[ENCRYPTION])
    await app.sync()
    app.client.rooms[room].members_synced = True
    early = await app.say(room, "secret 1")
    await bot.start()
    assert (await bot.hears(early)).text == "secret 1"

    await bot.start()
    sealed, keys = encrypt_attachment(b"secret 2")
    attached = {"msgtype": "m.file", "body": "a.txt", "file": keys | {"url": owner.upload(sealed)}}
    assert await (await bot.hears(await app.send(room, attached))).files[0].fetch() == b"secret 2"

    longest = "密" * ((markup.MAX_CONTENT_BYTES - 100) // 6)
    assert bot.transport.fits(Outgoing(longest)) and not bot.transport.fits(Outgoing(longest * 2))
    draft = await bot.say(room, "secret …")
    await bot.start()
    await bot.transport.edit(room, draft, Outgoing(longest), "k")
    await bot.transport.send_file(room, file_at(tmp_path / "secret.txt", b"secret 3"), "f")

    events = await app.events(room, bot.id)
    assert list(shown(events).values()) == [longest, "secret.txt"]
    file = events[-1]["content"]["file"]
    keys = file["key"]["k"], file["hashes"]["sha256"], file["iv"]
    assert decrypt_attachment(owner.download(file["url"]), *keys) == b"secret 3"
    assert "secret" not in json.dumps(owner.events(room))
    reply = words("Why?", m_relates_to={"m.in_reply_to": {"event_id": draft}})
    assert (await bot.hears(await app.send(room, reply))).quote.text == longest
    odd = {"rel_type": "m.thread", "event_id": "$a b", "m.in_reply_to": {"event_id": "$\ud800"}}
    sealed = app.client.olm.group_encrypt(
        room, {"type": "m.room.message", "content": words("Odd", m_relates_to=odd)}
    )
    heard = await bot.hears(owner.send(room, sealed, "m.room.encrypted"))
    assert (heard.chat, heard.quote) == (room, None)


async def test_nothing_damaged_that_others_send_stops_the_bot(bot, owner, apps, server):
    app, others = await apps(owner), [server.register("other") for _ in range(2)]
    for other, key in zip(others, ("short", "A" * 43), strict=True):
        ed, curve = (f"{kind}:{other.device}" for kind in ("ed25519", "curve25519"))
        keys = {"keys": {ed: key, curve: key}, "signatures": {other.id: {ed: "x"}}}
        device = {"user_id": other.id, "device_id": other.device, "algorithms": []}
        other.ask("POST", "keys/upload", device_keys=device | keys)
    deep = json.loads('{"a":' * 700 + "1" + "}" * 700)
    others[0].ask("PUT", "sendToDevice/m.room.encrypted/1", messages={bot.id: {"*": deep}})
    room = await bot.room(initial_state=[ENCRYPTION])
    await bot.hears(await app.say(room, "first"))
    olm = app.client.olm
    half_a_character = {"type": "m.room.message", "content": words("a", formatted_body="<a \ud800")}
    sealed = olm.group_encrypt(room, half_a_character)
    too_deep = olm.outbound_group_sessions[room].encrypt("[" * 20_000)
    owner.send(room, sealed | {"ciphertext": too_deep}, "m.room.encrypted")
    assert (await bot.hears(owner.send(room, sealed, "m.room.encrypted"))).text == "a"

    group = await bot.room(*others, initial_state=[ENCRYPTION])
    assert await bot.say(group, "to all") == owner.events(group, bot.id)[-1]["event_id"]


async def test_keys_reach_a_new_device_and_not_a_member_who_has_left(bot, owner, apps, server):
    third = server.register("third")
    first, theirs = await apps(owner), await apps(third)
    room = await bot.room(third, initial_state=[ENCRYPTION], preset="private_chat")
    third.join(room)
    await bot.say(room, "to all")
    sealed = owner.events(room, bot.id)
    assert list(shown(await theirs.read(room, sealed)).values()) == ["to all"]

    owner.ask("POST", f"rooms/{room}/kick", user_id=third.id)
    await bot.say(room, "after")
    second = await apps(owner)
    await bot.say(room, "to the new one")

    sealed = owner.events(room, bot.id)
    read = [list(shown(await app.read(room, sealed)).values()) for app in (first, second, theirs)]
    assert read == [["to all", "after", "to the new one"], ["to the new one"], ["to all"]]
    made = await bot.transport.private_chat(third.id, None)
    assert bot.account.ask("GET", f"rooms/{made}/state/m.room.encryption")


async def test_a_message_waits_for_its_key_and_is_named_to_its_sender_if_none_comes(
    bot, owner, apps, monkeypatch
):
    app = await apps(owner)
    room = await bot.room(initial_state=[ENCRYPTION])
    await app.sync()
    await app.client.joined_members(room)
    olm = app.client.olm
    await app.client.keys_claim(app.client.get_missing_sessions(room))
    ((_, key),) = olm.share_group_session_parallel(room, [bot.id], True)
    olm.outbound_group_sessions[room].shared = True
    kind, sealed = app.client.encrypt(room, "m.room.message", words("late"))
    # Apps may leave these two out.
    del sealed["sender_key"], sealed["device_id"]
    monkeypatch.setattr(syncing, "KEY_SECONDS", 600)
    late = owner.send(room, sealed, kind)
    await bot.until(lambda: late in str(bot.kept))
    await bot.start()
    for number in range(2):
        owner.ask("PUT", f"sendToDevice/m.room.encrypted/{number}", **key)
    assert (await bot.hears(late)).text == "late"

    monkeypatch.setattr(syncing, "KEY_SECONDS", 0)
    lost = owner.send(room, sealed | {"session_id": "unknown"}, kind)
    await bot.until(lambda: owner.shown(room, bot.id))

    notice = owner.events(room, bot.id)[-1]["content"]
    assert "could not decrypt" in notice["body"] and "send it again" in notice["body"]
    assert notice["m.relates_to"]["m.in_reply_to"]["event_id"] == lost


async def test_one_time_keys_are_renewed_when_none_is_left(bot, owner):
    room = await bot.room()
    await bot.stop()

    def claim():
        wanted = {bot.id: {bot.account.device: "signed_curve25519"}}
        return owner.ask("POST", "keys/claim", one_time_keys=wanted)["one_time_keys"]

    while claim():
        pass
    await bot.start()
    await bot.hears(owner.say(room, "hello"))

    assert claim()


async def test_a_token_of_another_apps_device_leaves_its_keys_alone(idle_bot, owner, apps):
    bot, app = idle_bot, await apps(idle_bot.account)
    with_password(bot, access_token=app.client.access_token)
    before = owner.ask("POST", "keys/query", device_keys={bot.id: []})
    await bot.start()

    await bot.say(await bot.room(), "Unencrypted rooms work.")
    with pytest.raises(ClosedError, match="another app has used it"):
        await bot.say(await bot.room(initial_state=[ENCRYPTION]), "secret")
    assert owner.ask("POST", "keys/query", device_keys={bot.id: []}) == before


def store_secret(person, seed):
    """As an app does, by the specification's secret storage. Gives the recovery key."""
    key, iv = secrets.token_bytes(32), bytes(16)
    derived = HKDF(SHA256(), 64, bytes(32), cross_signing.SECRET.encode()).derive(key)
    sealed = Cipher(algorithms.AES(derived[:32]), modes.CTR(iv)).encryptor().update(seed.encode())
    parts = {"iv": iv, "ciphertext": sealed, "mac": hmac.digest(derived[32:], sealed, "sha256")}
    copy = {name: base64.b64encode(data).decode() for name, data in parts.items()}
    path = f"user/{person.id}/account_data/{cross_signing.SECRET}"
    person.ask("PUT", path, encrypted={"id": copy})
    data, parity = b"\x8b\x01" + key, 0
    for byte in data:
        parity ^= byte
    number, text = int.from_bytes(data + bytes([parity])), ""
    while number:
        number, digit = divmod(number, 58)
        text = cross_signing.BASE58[digit] + text
    return " ".join(text[at : at + 4] for at in range(0, len(text), 4))


async def test_the_device_is_cross_signed_and_an_apps_identity_is_never_replaced(bot, caplog):
    def keys():
        return bot.account.ask("POST", "keys/query", device_keys={bot.id: []})

    def signed():
        found = keys()
        (signer,) = found["self_signing_keys"][bot.id]["keys"]
        return [signer in d["signatures"][bot.id] for d in found["device_keys"][bot.id].values()]

    assert signed() == [True]
    master = keys()["master_keys"]
    (identity,) = bot.settings.folder.glob("identity-*")
    recovery_key = store_secret(bot.account, json.loads(identity.read_text())["self_signing"])
    identity.unlink()

    with_password(bot)
    await bot.start()
    assert sorted(signed()) == [False, True] and "MATRIX_RECOVERY_KEY" in caplog.text
    with pytest.raises(VagusError, match="not the recovery key"):
        await verify(with_password(bot, recovery_key="EsT0 wrong"))
    with_password(bot, recovery_key=recovery_key)
    await bot.start()

    assert signed() == [True, True] and keys()["master_keys"] == master
