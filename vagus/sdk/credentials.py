"""The known places of credentials, which no tool reads unasked."""

import codecs
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

_IN_A_HOME = """
    .ssh .gnupg .aws .azure .kube .docker .oci .netrc _netrc .pgpass .npmrc .pypirc .my.cnf .boto
    .s3cfg .git-credentials .password-store .vault-token .terraformrc .authinfo .msmtprc .mbsyncrc
    .Xauthority .pki .mozilla .thunderbird .librewolf .var/app snap .electrum .ethereum/keystore
    .bash_history .zsh_history .python_history .psql_history .mysql_history .claude.json
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml
    .gradle/gradle.properties .terraform.d/credentials.tfrc.json .cache/huggingface/token
    .config/gh .config/hub .config/glab-cli .config/gcloud .config/doctl .config/hcloud
    .config/git/credentials .config/rclone .config/op .config/1Password .config/Bitwarden
    .config/sops .config/age .config/stripe .config/github-copilot .config/containers/auth.json
    .config/chromium .config/google-chrome .config/google-chrome-beta .config/BraveSoftware
    .config/microsoft-edge .config/vivaldi .config/opera .config/mozilla .config/Signal
    .config/Slack .config/discord .local/share/keyrings .local/share/kwalletd
    .local/share/python_keyring .local/share/gopass .local/share/fish/fish_history
    .subversion/auth .filezilla .config/filezilla .databrickscfg .dbt/profiles.yml .snowsql
    .mylogin.cnf .pg_service.conf .smbcredentials .fetchmailrc .mc/config.json .kaggle .aliyun
    .fly/config.yml .config/netlify .config/configstore .config/.wrangler .wrangler/config .lpass
    .config/solana .gnome2/keyrings .zen .config/google-chrome-unstable .config/Element
    .local/share/TelegramDesktop .histfile .node_repl_history .rediscli_history .sqlite_history
    Library/Keychains Library/Cookies Library/Safari Library/Containers/com.apple.Safari
    AppData/Roaming/Microsoft/Credentials AppData/Local/Microsoft/Credentials
    AppData/Roaming/Microsoft/Protect AppData/Local/Microsoft/Vault
"""
_APP_FOLDERS = ("Library/Application Support", "AppData/Local", "AppData/Roaming")
_APPS = (
    *("Google/Chrome", "Chromium", "BraveSoftware", "Microsoft Edge", "Microsoft/Edge", "Vivaldi"),
    *("Arc", "Opera Software", "Firefox", "Mozilla", "Thunderbird", "1Password", "Bitwarden"),
    *("Signal", "Slack", "discord", "gcloud", "GitHub CLI", "gnupg", "rclone"),
)
_OF_THE_SYSTEM = """
    etc/shadow* etc/gshadow* etc/krb5.keytab etc/ssh/*_key etc/ssl/private etc/letsencrypt
    etc/wireguard etc/NetworkManager/system-connections run/secrets Library/Keychains
"""
_NAMED_BY = """
    AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG DOCKER_CONFIG GH_CONFIG_DIR
    GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG NETRC PASSWORD_STORE_DIR PGPASSFILE
"""

# Wherever they are, as in a backup or a project. All of these are matched in lower case.
_FOLDER = re.compile(r"\.(ssh|gnupg|aws|kube|password-store|secrets)")
ENV_FILE = re.compile(
    r"(?!.*\b(example|sample|template|tmpl|dist|defaults?|schema)\b|.*\.(md|[jt]s|py)$)"
    r"(\.env([._-].*|~)?|.+\.env|\.flaskenv|\.dev\.vars)"
)
_FILE = re.compile(
    r"[._]netrc|\.(pgpass|pypirc|git-credentials|htpasswd|vault-token|vault[_-]pass.*|secrets)"
    r"|id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*|.+\.(p12|pfx|ppk|jks|keystore|kdbx?|keytab|ovpn)"
    r"|.+\.(keychain(-db)?|keyring|tfstate(\.backup)?)|master\.key|kubeconfig|wallet\.dat"
    r"|\.?(credentials|secrets?|client_secret.*)\.(json|ya?ml|toml|ini)"
    r"|login data.*|logins\.json|key[34]\.db|cookies\.(sqlite.*|binarycookies)"
)
_IN_AN_APPS_FOLDER = re.compile(
    r"\.?([\w-]*[_-])?(credentials?|creds|tokens?|auth|secrets?|cookies|api_?key)"
    r"(\.(json|ya?ml|toml|db|txt))?"
)
_MAY_HOLD_A_KEY = re.compile(
    r".+\.(pem|key|p8|asc|priv)|.*[_-](key|rsa|ed25519)|\.(npmrc|yarnrc\.yml)"
    r"|.*(key|service.?account|adminsdk).*\.json"
)
_KEY_FILE = re.compile(
    r"(?s)\s*(-----BEGIN|Bag Attributes).*PRIVATE KEY|PuTTY-User-Key-File"
    r'|\s*\{.*"private_key": *"-----BEGIN'
)
_REGISTRY_LOGIN = re.compile(r"""(?i)(_auth|authToken|_password) *[=:] *["']?[^\s$"']""")
SNIFFED_BYTES = 16_384


class Credentials:
    """Made for one call, as it remembers what it has found."""

    def __init__(self) -> None:
        self._stores: dict[Path, bool] = {}

    @cached_property
    def places(self) -> list[Path]:
        """Those that exist, where they really are."""
        found = (Path(os.path.realpath(path)) for path in _places() if os.path.lexists(path))
        return [p for p in found if not any(home.is_relative_to(p) for home in self._homes)]

    def holds(self, path: Path) -> bool:
        """By its place or its name, and for names that leave it open, by its start."""
        name = plain_spelling(path.name)
        if self.is_in_a_store(path):
            return True
        is_an_apps = _IN_AN_APPS_FOLDER.fullmatch(name) and self._is_an_apps(path)
        if is_an_apps or ENV_FILE.fullmatch(name) or _FILE.fullmatch(name):
            # A virtual environment is often called .env.
            return not os.path.isdir(path)  # noqa: PTH112 - Path's raises where it may not look
        if not _MAY_HOLD_A_KEY.fullmatch(name):
            return False
        start = start_of(path)
        is_registrys = name.startswith((".npmrc", ".yarnrc"))
        return bool(_REGISTRY_LOGIN.search(start)) if is_registrys else is_private_key(start)

    def is_in_a_store(self, path: Path) -> bool:
        """Whether it is, or is in, a place that is all credentials."""
        if path not in self._stores:
            self._stores[path] = path.parent != path and (
                bool(_FOLDER.fullmatch(plain_spelling(path.name)))
                or str(path).casefold() in self._spellings
                or self.is_in_a_store(path.parent)
            )
        return self._stores[path]

    def _is_an_apps(self, path: Path) -> bool:
        tops = (path.relative_to(h).parts[:1] for h in self._homes if path.is_relative_to(h))
        return any(re.match(r"\.|Library$|AppData$", name) for top in tops for name in top)

    @cached_property
    def _spellings(self) -> set[str]:
        usual = (f"{home}/{n}".replace("/", os.sep) for home in self._homes for n in _home_names())
        return {str(path).casefold() for path in (*usual, *self.places)}

    @cached_property
    def _homes(self) -> set[Path]:
        return homes()


def may_be_credentials(name: str) -> bool:
    """A quick first look, for going through many files."""
    return bool(_ANY_NAME.fullmatch(name.lower()))


_ANY_NAME = re.compile(
    "|".join(p.pattern for p in (_FOLDER, _FILE, _IN_AN_APPS_FOLDER, _MAY_HOLD_A_KEY, ENV_FILE))
)


def is_private_key(text: str) -> bool:
    return bool(_KEY_FILE.match(text, 0, SNIFFED_BYTES))


def start_of(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(SNIFFED_BYTES)
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                return data.decode("utf-16", "replace")
            return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    return ""


def plain_spelling(name: str) -> str:
    """Some disks ignore letter case, and Windows a name's last dots and spaces."""
    return name.casefold().rstrip(". ")


def homes() -> set[Path]:
    found = {Path.home()}
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            found.add(Path(pwd.getpwuid(os.getuid()).pw_dir))
    real = {Path(os.path.realpath(home)) for home in found}
    return {home for home in real if os.access(home, os.R_OK) and home.parent != home}


def _home_names() -> list[str]:
    return [*_IN_A_HOME.split(), *(f"{folder}/{app}" for folder in _APP_FOLDERS for app in _APPS)]


def _places() -> Iterator[str | Path]:
    names = _home_names()
    yield from (f"{home}/{name}" for home in homes() for name in names)
    for usual, variable in ((".config/", "XDG_CONFIG_HOME"), (".local/share/", "XDG_DATA_HOME")):
        if moved := os.environ.get(variable):
            yield from (f"{moved}/{n.removeprefix(usual)}" for n in names if n.startswith(usual))
    for pattern in _OF_THE_SYSTEM.split():
        with suppress(OSError):
            yield from Path("/").glob(pattern)
    named = (part for n in _NAMED_BY.split() for part in os.environ.get(n, "").split(os.pathsep))
    yield from (
        path for path in map(Path, named) if path.is_absolute() and path.parts[1:2] != ("dev",)
    )
