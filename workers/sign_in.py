"""`python -m workers.sign_in PROVIDER`: litellm's device sign-in, which prints a code and waits.

litellm starts one only in a main thread with no event loop, so a worker never does.
"""

import asyncio
import os
import sys
from contextlib import suppress
from importlib import import_module

from activities.model.provider import load_litellm
from vagus.core.base import one_line

if __name__ == "__main__":
    os.umask(0o077)
    with suppress(KeyboardInterrupt):
        asyncio.run(load_litellm())
        signing_in = import_module(f"litellm.llms.{sys.argv[1]}.authenticator")
        try:
            signing_in.Authenticator().get_access_token()
        except Exception as error:  # noqa: BLE001 - litellm has no common base for what it raises
            sys.exit(one_line(str(error).partition("\n")[0]))
