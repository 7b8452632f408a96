"""A running llama.cpp server: started, asked for text, and stopped."""

import asyncio
import secrets
import sys
from pathlib import Path
from typing import Any, Self

import httpx

from vagus.domain.base import Value, one_line
from vagus.errors import VagusError
from workers.local_model.llama import READY, Options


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
        self._process = process
        self._client = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {key}", "Connection": "close"},
            timeout=None,
            trust_env=False,
        )

    @classmethod
    async def start(cls, weights: Path, window: int) -> Self:
        options = Options(weights=str(weights), key=secrets.token_hex(16), window=window)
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
        try:
            response = await self._client.post("/completion", json={"prompt": prompt, **options})
        except httpx.TransportError:
            # A signal ends its server but not its process, which would then pass for running.
            await self._end_process()
            raise EngineLostError("The local model stopped, and is being loaded again") from None
        if response.is_success:
            return Completion.model_validate_json(response.content)
        error = response.json()["error"]
        if error["type"] == "exceed_context_size_error":
            # These are the words by which litellm knows an overflow.
            raise VagusError(
                f"This model's maximum context length is {error['n_ctx']} tokens, and the prompt "
                f"has {error['n_prompt_tokens']}. Shorten it, or set VAGUS_MODEL to a larger model."
            )
        raise VagusError(f"The local model refused the request: {one_line(error['message'])}")

    async def stop(self) -> None:
        await self._end_process()
        await self._client.aclose()

    async def _end_process(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        await self._process.wait()
