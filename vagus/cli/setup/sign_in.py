"""Signing in to a subscription. Its tokens are kept in Vagus's home, for the owner alone."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from vagus.configuration.saved import SavedSettings
from vagus.env_file import own_environment
from vagus.errors import VagusError
from vagus.models.providers import PROVIDERS
from vagus.models.subscriptions import SUBSCRIPTIONS
from vagus.settings import Settings
from vagus.supervised import python_command


def sign_in(settings: Settings, provider: str) -> None:
    subscription = SUBSCRIPTIONS[provider]
    own = own_environment().get(subscription.variable)
    folder = Path(own).expanduser() if own else settings.home / "sign-ins" / provider
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    # In a new folder, so that litellm asks afresh, and a failure leaves the old sign-in.
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        ended = subprocess.run(
            [*python_command("workers.sign_in"), provider],
            env=os.environ | {subscription.variable: draft},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            stderr=subprocess.PIPE,
            check=False,
        )
        tokens = Path(draft) / subscription.file
        if ended.returncode or not tokens.exists():
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise VagusError(
                f"Signing in to {PROVIDERS[provider].label} failed ({cause}). "
                "Run `vagus setup` to try again."
            )
        tokens.chmod(0o600)
        tokens.replace(folder / subscription.file)
    if not own:
        quoted = folder.as_posix().replace("'", "\\'")
        SavedSettings(settings).save_variables({subscription.variable: f"'{quoted}'"})
