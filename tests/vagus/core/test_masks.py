import random
import string
from pathlib import Path

import pytest

from bodies.mcp.hiding import hide
from tests.harness.servers import shared_cache
from vagus.configuration.secrets import Redactor
from vagus.core import masks
from vagus.settings import Settings

ROOT = Path(__file__).parents[3]
_chance = random.Random(1)


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(_chance.choices(letters, k=length))


@pytest.fixture
def redactor(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    return Redactor(Settings(home=tmp_path, cache=shared_cache()))


SECRETS = [
    ("café sk_live_{} thé", made_up(24)),
    ("see glpat-{}", made_up(20)),
    ("\0\0a\0 AIza{}", made_up(35)),
    ("AKIA{}", made_up(16, string.ascii_uppercase)),
    ("key = {}\n", made_up(32)),
    ('{{"api_key": "{}"}}', made_up(32, "0123456789abcdef")),
    ("Authorization: Bearer {}", made_up(40)),
    ("postgres://app:{}@db/app", "hunter2"),
    ("smtp_pass: {}\n", "hunter2"),
    ('password = "{}"', "swordfish"),
    ("- MYSQL_ROOT_PASSWORD={}\n", "swordfish"),
    ("db:\n  password: {}\n", "swordfish"),
    ("password = {}\n", "ab12&cd34"),
    ("DB_PASSWORD={}\n", "p(4ss;x9z"),
    ("DB_PASSWORD={}\n", "MyPassword123!"),
    ("postgres://app:{}@db/app", "p@ss9word"),
    ("define('DB_PASSWORD', '{}');", "hu8nter!2"),
    ("<password>{}</password>", "hunter2"),
    ('SECRET_KEY = "{}"', "a8#k2(x!9z@q^w3e$r5t&y7u*i1o"),
    ("AWS_SECRET_ACCESS_KEY={}", "/" + made_up(39)),
    ("Authorization: Basic {}", made_up(24)),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n[cut]", made_up(64)),
]


def test_key_shaped_values_are_masked_once_and_always_alike(redactor):
    for around, secret in SECRETS:
        shown = redactor.mask_keys(text := around.format(secret))
        # A mask's random tag may by chance hold the end of a secret in hex.
        rest, count = masks.MASK.subn("", shown)
        assert secret[-4:] not in rest and count == 1, shown
        assert redactor.mask_keys(text) == shown == redactor.mask_keys(shown)


def test_hashes_ids_code_and_lock_files_stay_as_they_are(redactor):
    for text in [
        f"commit {made_up(40, '0123456789abcdef')}",
        '{"key": "3f2b8c1e-9a4d-4e7b-b1c2-0d9e8f7a6b5c"}',
        f'{{"nextPageToken": "{made_up(40)}"}}',
        f"https://example.com/watch?token={made_up(30)}",
        "def log_in(password: str, token=None):\n    password = request.password\n",
        "password: ${DB_PASSWORD}\napi_key = settings.stripe_api_key_v2\n",
        "first_pass = 1000\nA_PASSWORD: ${A_PASSWORD:?unset}\npassword: 'required|min:8'",
        "password: string\nprivate_key: MLDSA44Ed25519PrivateKey\npostgres://user:pass@db",
        "http://localhost:8080?to=a@example.com",
        "Wifi password: plum-otter-92",
        "task-queue-for-the-longest-of-all-names",
        (ROOT / "web" / "package-lock.json").read_text(),
    ]:
        assert redactor.mask_keys(text) == text


def test_a_known_secret_is_masked_whole_if_its_start_looks_like_one(
    redactor, tmp_path, monkeypatch
):
    monkeypatch.setenv("SMTP_PASS", "hunter2 and more")
    redactor.learn(Settings(home=tmp_path))
    mask = masks.mask_of("hunter2 and more", redactor.key)
    assert redactor.mask_keys("é\npassword = hunter2 and more") == f"é\npassword = {mask}"


def test_a_tag_tells_secrets_apart_but_only_with_the_key(redactor, tmp_path):
    other = Redactor(Settings(home=tmp_path, cache=shared_cache()))
    text = "a_password = hunter2\nb_password = hunter3\n"
    assert len(set(masks.MASK.findall(redactor.mask_keys(text)))) == 2
    assert other.mask_keys(text) != redactor.mask_keys(text)
    for each in (other, redactor):
        each.use_key("shared")
    assert other.mask_keys(text) == redactor.mask_keys(text)


def test_a_password_that_is_a_word_is_masked_only_as_a_password(redactor):
    text = "image: postgres:16\nPOSTGRES_PASSWORD: {0}\nurl: postgres://postgres:{0}@db/postgres"
    plain = text.format("postgres")
    assert redactor(plain) == hide(["postgres"], plain) == text.format("[secret]")
    assert redactor.mask_keys(plain) == text.format(masks.mask_of("postgres", redactor.key))


def test_a_mask_in_a_call_is_refused_but_not_the_mere_word():
    mask = masks.mask_of("hunter2", "key")
    assert mask in masks.refusal({"edits": [{"text": f"cat > a <<END\n{mask}\nEND"}]})
    assert "[secret] stands for" in masks.refusal({"content": 'key = "[secret]"'})
    assert masks.refusal({"content": "[secret]\nname = a section"}) is None
