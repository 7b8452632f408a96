import json
import zipfile

from vagus.memory.importing import chatgpt, formats


def node(parent, role, *parts, **more):
    message = {"author": {"role": role}, "content": {"parts": list(parts)}, "create_time": None}
    return {"parent": parent, "message": message | more}


def conversation(id, words="My sourdough starter lives in the blue jar."):
    photo = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://f"}
    voice = {"content_type": "audio_transcription", "text": "And the rye?"}
    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "root": {"parent": None, "message": None},
        "rules": node("root", "system", "Be helpful."),
        "profile": node("rules", "user", "Profile", metadata=hidden),
        "typo": node("profile", "user", "It lives in the red jar.", create_time=1714000001),
        "words": node("profile", "user", photo, words, create_time=1714000002.5),
        "search": node("words", "assistant", "search('starter')", recipient="web"),
        "found": node("search", "tool", "Ten pages."),
        "thought": node("found", "assistant", content={"content_type": "thoughts"}),
        "reply": node("thought", "assistant", "Feed it daily.\ue200cite\ue202turn0search1\ue201"),
        "last": node("reply", "user", voice, None, create_time=1714000009),
    }
    about = {"title": "Bread", "create_time": 1714000000, "conversation_id": id}
    return about | {"mapping": mapping, "current_node": "last"}


def read(path):
    found = formats.Found()
    found.look_at(path)
    [(file, format)] = found.files.items()
    return formats.read(file, format)


def test_the_branch_that_is_shown_is_read_and_each_side_keeps_its_own_words(tmp_path):
    (tmp_path / "chat.html").write_text("<h1>The same again</h1>")
    for current in ("last", None):
        export = [conversation("k1") | {"current_node": current}]
        (tmp_path / "conversations.json").write_text(json.dumps(export), "utf-8-sig")

        reading = read(tmp_path)

        assert [(each.speaker, each.text) for each in reading.entries] == [
            (None, "My sourdough starter lives in the blue jar."),
            ("ChatGPT", "Feed it daily."),
            (None, "And the rye?"),
        ]
        assert {(each.kind, each.source) for each in reading.entries} == {
            ("turn", "conversations.json, Bread")
        }
        assert reading.entries[0].time.timestamp() == 1714000002.5 and not reading.problems


def test_a_zip_of_split_files_is_read_in_pieces_and_gives_the_same_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(chatgpt, "START_BYTES", 100)
    long = "茶 \ud83d is good. " * 20_000
    chats = [conversation("k1"), conversation("k2", long), conversation("k3")]
    (tmp_path / "conversations.json").write_text(json.dumps(chats, indent=1))
    with zipfile.ZipFile(tmp_path / "5f0c-2025.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations-000.json", json.dumps(chats[:2]))
        archive.writestr("conversations-001.json", json.dumps(chats[2:]))
        archive.writestr("shared_conversations.json", "[]")

    packed, plain = read(tmp_path / "5f0c-2025.zip"), read(tmp_path / "conversations.json")

    assert [(e.id, e.text) for e in packed.entries] == [(e.id, e.text) for e in plain.entries]
    assert sum(entry.text.count("茶") for entry in packed.entries) == 20_000
    assert {entry.conversation for entry in packed.entries} == {"k1", "k2", "k3"}


def test_what_is_damaged_is_named_and_the_rest_loads(tmp_path):
    looped = conversation("k2")
    looped["mapping"]["root"]["parent"] = "last"
    text = json.dumps([conversation("k1"), {"mapping": 3}, looped, conversation("k3")])
    (tmp_path / "conversations.json").write_text(text[:-50])

    reading = read(tmp_path)

    assert {entry.conversation for entry in reading.entries} == {"k1", "k2"}
    broken, cut = reading.problems
    assert broken.startswith("conversation 2: ") and cut.startswith("conversation 4: It is cut")


def test_a_message_of_an_unknown_role_is_named(tmp_path):
    chat = conversation("k1")
    chat["mapping"]["reply"]["message"]["author"]["role"] = "critic"
    (tmp_path / "conversations.json").write_text(json.dumps([chat]))

    [problem] = read(tmp_path).problems

    assert problem == "conversation 1: Messages of the unknown role 'critic' are left out."
