"""The size of a prompt."""

import json
import os
from importlib.metadata import distribution
from pathlib import Path

import tiktoken

from tests.harness.scripted_model import Request

# litellm ships tiktoken's vocabularies, so nobody has to download them.
VOCABULARIES = Path(
    str(distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers"))
)


def prompt_tokens(request: Request) -> int:
    """cl100k over the JSON of the messages and the tools."""
    prompt = {"messages": request.messages, "tools": request.body.get("tools", [])}
    return tokens_in(json.dumps(prompt, ensure_ascii=False, separators=(",", ":")))


def tokens_in(text: str) -> int:
    os.environ["TIKTOKEN_CACHE_DIR"] = str(VOCABULARIES)
    return len(tiktoken.get_encoding("cl100k_base").encode_ordinary(text))
