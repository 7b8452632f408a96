"""Keeps keys out of histories, logs and prompts."""

import hmac
import os
import re
from secrets import token_hex

from pydantic import SecretStr

from vagus.connections.files import ConnectionFiles
from vagus.core.masks import BARE_MASK, hide_known, known_in, mask_of, masked
from vagus.models.subscriptions import SUBSCRIPTIONS
from vagus.sdk.scanning import keys_in
from vagus.settings import Settings

_SECRET_VARIABLE = re.compile(r"(_API_KEY|_SECRET_ACCESS_KEY|_SECRET|_TOKEN|PASSWORD|_PASS)$")
_VAGUS_TOKEN = r"vg_[A-Za-z0-9_-]{43}"
# Shorter ones are placeholders such as "none", and would match honest text.
_SHORTEST = 8


class Redactor:
    def __init__(self, settings: Settings) -> None:
        self._secrets: set[str] = set()
        self._cache = settings.cache
        self.key = token_hex(32)
        """What masks' tags are made with."""
        self.learn(settings)

    def use_key(self, shared: str) -> None:
        """All processes must make the same masks, or a prompt would change between requests."""
        self.key = hmac.digest(shared.encode(), b"masks", "sha256").hex()

    def learn(self, settings: Settings) -> None:
        """Earlier ones stay hidden: a key that was replaced may still work."""
        secrets = self._secrets
        secrets |= {token for each in SUBSCRIPTIONS.values() for token in each.tokens()}
        secrets |= {
            value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)
        }
        secrets |= ConnectionFiles(settings.home).secrets()
        secrets |= {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        longest_first = sorted((s for s in secrets if len(s) >= _SHORTEST), key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, longest_first), _VAGUS_TOKEN]))

    def __call__(self, text: str) -> str:
        return hide_known(self._pattern, text, lambda _: BARE_MASK)

    def mask(self, text: str) -> str:
        """For a model, which may hand the mask back."""
        return hide_known(self._pattern, text, lambda secret: mask_of(secret, self.key))

    def mask_keys(self, text: str) -> str:
        """Those that Vagus does not know too. It blocks."""
        spans = [*keys_in(text, self._cache), *known_in(text, self._pattern)]
        return masked(text, spans, lambda secret: mask_of(secret, self.key))
