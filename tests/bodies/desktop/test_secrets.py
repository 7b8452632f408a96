"""Credentials are not read unasked, and a mask never takes a secret's place in a file."""

import os

from bodies.desktop.shell import environment
from tests.bodies.desktop.trees import bash
from tests.harness.servers import shared_cache
from vagus.configuration.secrets import Redactor
from vagus.core.masks import MASK
from vagus.sdk import Credentials, to_touch_credentials
from vagus.settings import Settings

KEY = "sk_live_" + "a1B2c3D4e5F6g7H8i9J0k1L2"
PEM = "-----BEGIN PRIVATE KEY-----\nhush" + "Ab1" * 20 + "\n-----END PRIVATE KEY-----\n"


def test_the_known_places_in_any_letter_case(user):
    secret = [
        *(".ssh/id_work", ".SSH/config", ".aws/credentials", ".netrc", ".config/gh/hosts.yml"),
        *(".config/google-chrome/Default/Cookies", ".mozilla/firefox/x/logins.json"),
        "Library/Application Support/Google/Chrome/Default/Login Data",
        "AppData/Local/Microsoft/Edge/User Data/Local State",
        *(".local/share/keyrings/login.keyring", ".password-store/bank.gpg", ".any/auth.json"),
        *("p/.env", "p/.ENV.local", "p/prod.env", "p/.env.", "backup/.ssh/x", "p/id_ed25519"),
    ]
    plain = ["p/.env.example", "p/env.py", "p/id_rsa.pub", "p/.docker/Dockerfile", "p/auth.json"]
    credentials = Credentials()
    assert [name for name in secret + plain if credentials.holds(user / name)] == secret


def test_another_programs_tool_asks_for_them_in_any_argument(user):
    (user / ".ssh").mkdir()
    (user / "door").symlink_to(".ssh")
    for path in ("~/.ssh/id", f"{user}/door/id", f"file://{user}/%2Essh/id", "app/.env"):
        assert to_touch_credentials({"paths": ["a.txt", path]}).secret
    texts = ["~/notes.txt", "mind the .env", "https://example.com/a/.env", "", "/" + "a" * 300]
    assert to_touch_credentials({"texts": texts, "count": 1}) is None


async def test_every_tool_asks_however_the_path_is_spelt(desktop):
    desktop.put({".env": "A=hush", "app/.env": "A=hush", "plain": PEM, "kept/prod": "hush"})
    desktop.put({"../.ssh/id": "hush", "../dotfiles/aws/credentials": "hush"})
    desktop.put({"../.any/auth.json": "hush"})
    (desktop.user / ".aws").symlink_to("dotfiles/aws")
    desktop.link_to("door", desktop.user / ".ssh")
    desktop.link_to(".env.live", "kept/prod")
    desktop.link_to("by-way-of", ".env.live")
    os.link(desktop.user / ".ssh" / "id", desktop.folder / "twin")
    before = desktop.files()
    spellings = ["~/.ssh/id", "app/../../.ssh/id", "door/id", "~/.s*/*", "**/.e*v", "twin", "plain"]
    for tool, arguments in [
        *(("read_files", {"paths": path}) for path in spellings),
        ("read_files", {"paths": "~/dotfiles/aws/credentials"}),
        ("read_files", {"paths": "by-way-of"}),
        ("list_files", {"path": "door"}),
        ("search_files", {"text": "hush", "path": "~/.aws"}),
        ("upload_file", {"path": ".env"}),
        ("copy_files", {"paths": ".env", "to": "notes.txt"}),
        ("copy_files", {"paths": "~/dotfiles", "to": "copy"}),
        ("copy_files", {"paths": "~/.any", "to": "copy"}),
        ("move_files", {"paths": ".env", "to": "notes.txt"}),
        ("move_files", {"paths": "app", "to": "other"}),
        ("edit_file", {"path": ".env", "old": "B", "new": "C"}),
        ("write_file", {"path": ".env", "content": ""}),
        ("delete_files", {"paths": ".env"}),
    ]:
        asked = await desktop.asks(tool, **arguments)
        assert asked.secret and "hush" not in asked.text, arguments
    assert desktop.files() == before

    desktop.folder = desktop.user / ".ssh"
    assert (await desktop.asks("save_list", to="$VAGUS_WORKSPACE/a", text="hush")).secret
    assert (await desktop.asks("write_file", path="authorized_keys", content="x")).secret
    assert "holds" not in await desktop.done("glance")


async def test_a_search_passes_over_credentials_and_says_so(desktop):
    desktop.put({".env": f"STRIPE={KEY}", "pay.py": "import stripe", "k": PEM, ".aws/a": "stripe"})
    desktop.link_to("link", ".env")
    for path in (".", "{*,.e*}"):
        found = await desktop.done("search_files", text="stripe", path=path)
        assert "import stripe" in found and KEY not in found
        assert ".env" in found.partition("Passed over, as they hold credentials")[2]
    desktop.put({"tls.yml": "key: |\n" + PEM.replace("hush", "Cd2" * 20 + "\nhush") + "hush: 1"})
    await desktop.done("save_list", to="found.txt", text="hush")
    assert "Ab1" not in (found := desktop.files()["found.txt"]) and "tls.yml:6: hush: 1" in found


async def test_an_approval_opens_only_what_it_named(desktop):
    desktop.put({".env": "A=hush\n", "other.env": "B=hush"})
    _, read = await desktop.allowed("read_files", paths=".env")
    assert "A=hush" in read.text
    edit = await desktop.call("edit_file", path=".env", old="A=", new="C=")
    assert "hush" not in (await desktop.inspect("diff", edit))[0]
    await desktop.asks("read_files", paths="other.env")
    await desktop.asks("copy_files", paths=".env", to="notes.txt")

    desktop.put({"a/one": "1"})
    frame = {"id": "c", "folder": str(desktop.folder), "arguments": {"paths": "a", "to": "~/b/c"}}
    assert not (await desktop.link.call("copy_files", **frame)).secret
    desktop.put({"a/.env": "A=hush"})
    assert (await desktop.link.call("copy_files", approved=True, **frame)).status == "failed"


async def test_the_sandbox_hides_them_harms_none_and_can_ask(desktop):
    secrets = {".env": "A=hush\n", "deep/er/tls.pem": PEM, "../other/api/.env": "A=hush"}
    desktop.put(secrets | {"sample.env": "A=shown", "tests/fixture.key": PEM.replace("hush", "")})
    os.link(desktop.folder / ".env", desktop.folder / "twin")
    git = "git -c user.name=a -c user.email=a@example.com"
    bash(desktop.folder, "git init -q . && git add tests")
    ran = await desktop.run(
        "cat .e* | base64; cat .e*; grep -rh 'hus[h]' ~; cat sample.env; cp .e* copy; mv .e* moved;"
        f"echo x > .e*; rm -f .e* twin; git add -A && {git} commit -qm a && git ls-files"
    )
    assert ran.status == "done" and "hush" not in ran.text and "QT1odXNo" not in ran.text
    assert "A=shown" in ran.text and "tests/fixture.key" in ran.text and "secrets=true" in ran.text
    assert desktop.files()[".env"] == "A=hush\n" and "moved" not in desktop.files()

    desktop.put({"deep/.env.late": "A=hush"})
    assert "hush" not in (await desktop.run("cat deep/.e*")).text
    asked, ran = await desktop.allowed(
        "sandboxed_shell", command="cat .env ~/o*/*/.e*", secrets=True
    )
    assert asked.secret and str(desktop.folder) in asked.like and ran.text.count("hush") == 1


def test_the_shells_environment_has_no_secret(tmp_path, monkeypatch):
    names = "PGPASSWORD SMTP_PASS MYSQL_PWD SSHPASS REDISCLI_AUTH GH_PAT SENTRY_DSN BW_SESSION"
    names += " DBPASS LDAP_ROOTPW SIGNINGKEY"
    dropped = dict.fromkeys(names.split(), "hush") | {
        "DATABASE_URL": "postgres://app:hu/sh@db/app",
        "JDBC": "jdbc:mysql://db/app?user=a&password=hush2",
        "CONNECTION": "Server=db;Pwd=hush",
        "PAYMENTS": KEY,
    }
    kept = dict.fromkeys(["OLDPWD", "SSH_AUTH_SOCK", "XAUTHORITY", "TOKENIZERS_PARALLELISM"], "/a")
    kept["GIT_ASKPASS"] = "/a"
    for name, value in (dropped | kept).items():
        monkeypatch.setenv(name, value)
    assert environment(Settings(home=tmp_path)).keys() & (dropped | kept).keys() == kept.keys()


async def test_a_mask_is_never_saved_over_a_secret(desktop, monkeypatch):
    monkeypatch.setenv("ODD_TOKEN", "known-to-the-brain")
    redactor = Redactor(Settings(home=desktop.home, cache=shared_cache()))
    desktop.told["mask_key"] = redactor.key
    text = (
        f"key = {KEY}\r\nport = 1\r\n[a]\r\npassword = hunter2\r\n[b]\r\npassword = hunter3\r\n"
        f"use known-to-the-brain\r\n{PEM.replace(chr(10), chr(13) + chr(10))}"
    )
    desktop.put({"app.ini": text})
    seen = redactor.mask_keys(await desktop.done("read_files", paths="app.ini")).partition("\n")[2]
    masks = MASK.findall(seen)
    assert len(set(masks)) == 5
    await desktop.done("write_file", path="app.ini", content=seen.replace("port = 1", "port = 2"))
    await desktop.done("edit_file", path="app.ini", old=f"key = {masks[0]}", new=f"k = {masks[0]}")
    text = text.replace("port = 1", "port = 2").replace("key =", "k =")
    assert desktop.files() == {"app.ini": text}

    for tool, arguments in [
        ("write_file", {"path": "other.ini", "content": seen}),
        ("write_file", {"path": "app.ini", "content": "k = [secret:00000000]"}),
        ("write_file", {"path": "app.ini", "content": "password = [secret]"}),
        ("write_file", {"path": "app.ini", "content": "renamed = [secret]"}),
        ("edit_file", {"path": "app.ini", "old": masks[0], "new": "[secret]"}),
    ]:
        assert "Nothing was written" in await desktop.failed(tool, **arguments)
    assert desktop.files() == {"app.ini": text}


async def test_an_edit_does_not_reach_into_a_secret(desktop):
    vendors = "glpat-" + "x8Kq80Lm3Zp7Rt1Vb5Nw"
    secrets = f"POSTGRES_PASSWORD=postgres\r\nuse {vendors}\r\nsmtp_pass: hunter80\r\n"
    desktop.put({"a.yml": f"# é\r\nimage: postgres:16\r\n{secrets}port: 80\r\n"})
    assert "1 occurrence" in await desktop.done("edit_file", path="a.yml", old="80", new="443")
    await desktop.done("edit_file", path="a.yml", old="postgres", new="postgis")
    assert "part of a secret" in await desktop.failed("edit_file", path="a.yml", old="80", new="1")
    assert desktop.files()["a.yml"] == f"# é\r\nimage: postgis:16\r\n{secrets}port: 443\r\n"
    await desktop.done("edit_file", path="a.yml", old="hunter80", new="hunter81")


async def test_a_bare_mask_keeps_its_lines_value_and_is_otherwise_text(desktop):
    desktop.put({"a.ini": f"key = {KEY}\nport = 1\n", "b.md": "[secret]\nshown = [secret]\n"})
    await desktop.done("write_file", path="a.ini", content="key = [secret]\nport = 2\n")
    await desktop.done("edit_file", path="b.md", old="shown = [secret]", new="seen: [secret]")
    await desktop.done("write_file", path="c.md", content="x = [secret]")
    assert desktop.files() == {
        "a.ini": f"key = {KEY}\nport = 2\n",
        "b.md": "[secret]\nseen: [secret]\n",
        "c.md": "x = [secret]",
    }
