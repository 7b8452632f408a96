"""A running llama.cpp server: started, asked for text, and stopped."""

import asyncio
import json
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx

from vagus.core.base import Value, one_line
from vagus.errors import VagusError
from workers.local_model.llama import READY, Options

# Fewer new tokens than this are read in a moment.
WORTH_TELLING = 64


class EngineLostError(VagusError):
    """The engine's process ended in the middle of a reply."""


class Timings(Value):
    cache_n: int = 0


class Completion(Value):
    content: str
    stop_type: str
    stopping_word: str = ""
    tokens_evaluated: int
    tokens_predicted: int
    timings: Timings = Timings()

    @property
    def cut_off(self) -> bool:
        return self.stop_type == "limit"


class Engine:
    def __init__(self, process: asyncio.subprocess.Process, url: str, key: str) -> None:
        self.doing: str | None = None
        self._process = process
        self._client = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {key}", "Connection": "close"},
            timeout=None,
            trust_env=False,
        )

    @classmethod
    async def start(cls, weights: Path, window: int, states: Path | None) -> Self:
        """`states` is the folder whose files `save` and `restore` name."""
        options = Options(weights=weights, key=secrets.token_hex(16), window=window, states=states)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "workers.local_model.llama"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        assert process.stdin and process.stdout
        process.stdin.write(options.model_dump_json().encode() + b"\n")
        async for line in process.stdout:
            if line.startswith(READY.encode()):
                return cls(process, line.decode().removeprefix(READY).strip(), options.key)
        raise VagusError(
            f"The local model did not load (exit code {await process.wait()}). It needs 4 GB of "
            f"free memory; if there is that much, delete {weights} to have it fetched again."
        )

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    async def complete(self, prompt: str, **options: Any) -> Completion:
        """Cancelling this closes the connection, which stops the generation."""
        request = {"prompt": prompt, "stream": True, "return_progress": True, **options}
        text = ""
        with suppress(httpx.TransportError):
            async with self._client.stream("POST", "/completion", json=request) as response:
                async for event in _events(response):
                    if "error" in event:
                        raise _refusal(event["error"])
                    text += event["content"]
                    if event["stop"]:
                        return Completion.model_validate(event | {"content": text})
                    if "prompt_progress" in event or options.get("n_predict") != 0:
                        self._note(event.get("prompt_progress"))
        raise await self._lost()

    async def read(self, prompt: str) -> Completion:
        return await self.complete(prompt, n_predict=0)

    async def save(self, name: str) -> int:
        """Write the slot's state to a file. Gives how many tokens it holds, or 0 on failure."""
        return int((await self._on_slot("save", name)).get("n_saved", 0))

    async def restore(self, name: str) -> bool:
        return bool((await self._on_slot("restore", name)).get("n_restored"))

    async def _on_slot(self, action: str, name: str) -> dict[str, Any]:
        try:
            response = await self._client.post(f"/slots/0?action={action}", json={"filename": name})
        except httpx.TransportError:
            raise await self._lost() from None
        return dict(response.json()) if response.is_success else {}

    async def _lost(self) -> EngineLostError:
        # A signal ends its server but not its process, which would then pass for running.
        await self._end_process()
        return EngineLostError("The local model stopped, and is being loaded again")

    def _note(self, reading: dict[str, int] | None) -> None:
        if reading is None:
            self.doing = "writing"
            return
        read, new = (reading[count] - reading["cache"] for count in ("processed", "total"))
        if new >= WORTH_TELLING and read < new:
            self.doing = f"reading: {read:,} of {new:,} tokens"

    async def stop(self) -> None:
        await self._end_process()
        await self._client.aclose()

    async def _end_process(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        await self._process.wait()


async def _events(response: httpx.Response) -> AsyncIterator[dict[str, Any]]:
    if not response.is_success:
        yield json.loads(await response.aread())
        return
    # Not aiter_lines, which also breaks at separators that JSON leaves unescaped, such as U+2028.
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data: "):
                yield json.loads(line.removeprefix(b"data: "))


def _refusal(error: dict[str, Any]) -> VagusError:
    if error["type"] == "exceed_context_size_error":
        # These are the words by which litellm knows an overflow.
        return VagusError(
            f"This model's maximum context length is {error['n_ctx']} tokens, and the prompt "
            f"has {error['n_prompt_tokens']}. Shorten it, or set VAGUS_MODEL to a larger model."
        )
    return VagusError(f"The local model refused the request: {one_line(error['message'])}")
