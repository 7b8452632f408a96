"""Keeps keys out of histories, logs and prompts."""

import os
import re

from pydantic import SecretStr

from vagus.models.subscriptions import SUBSCRIPTIONS
from vagus.settings import Settings

_SECRET_VARIABLE = re.compile(r"(_API_KEY|_SECRET_ACCESS_KEY|_TOKEN|_PASSWORD)$")
_VAGUS_TOKEN = r"vg_[A-Za-z0-9_-]{43}"
# Shorter ones are placeholders such as "none", and would match honest text.
_SHORTEST = 8


class Redactor:
    def __init__(self, settings: Settings) -> None:
        self._secrets: set[str] = set()
        self.learn(settings)

    def learn(self, settings: Settings) -> None:
        """Earlier ones stay hidden: a key that was replaced may still work."""
        secrets = self._secrets
        secrets |= {token for each in SUBSCRIPTIONS.values() for token in each.tokens()}
        secrets |= {
            value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)
        }
        secrets |= {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        longest_first = sorted((s for s in secrets if len(s) >= _SHORTEST), key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, longest_first), _VAGUS_TOKEN]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[secret]", text)
