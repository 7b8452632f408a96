"""WeChat's recordings, from SILK to WAV.

The decoder is C and reads strangers' bytes, so it has a process of its own. A crash in the body
would meet the same message at every start.
"""

import asyncio
import io
import sys
import wave
from subprocess import DEVNULL, PIPE

from vagus import VagusError

RATE = 24_000
# A phone records for one minute. This much still fits what the brain will listen to.
MAX_SECONDS = 180
DECODE_SECONDS = 60


def is_silk(data: bytes) -> bool:
    return data.startswith((b"#!SILK_V3", b"\x02#!SILK_V3"))


async def to_wav(silk: bytes) -> bytes:
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        wav, _ = await asyncio.wait_for(process.communicate(silk), DECODE_SECONDS)
    except TimeoutError:
        wav = b""
    finally:
        if process.returncode is None:
            process.kill()
    if await process.wait() or not wav:
        raise VagusError(f"The recording is damaged, or over {MAX_SECONDS // 60} minutes long.")
    return wav


class _Samples(io.BytesIO):
    def write(self, samples: object) -> int:
        assert isinstance(samples, bytes)
        if self.tell() > 2 * RATE * MAX_SECONDS:
            raise SystemExit(1)
        return super().write(samples)


def _decode(silk: bytes) -> bytes:
    import pysilk  # type: ignore[import-untyped]

    samples, wav = _Samples(), io.BytesIO()
    # Some encoders end with a length of -1, which the library takes for a packet.
    pysilk.decode(io.BytesIO(silk.removesuffix(b"\xff\xff")), samples, RATE)
    with wave.open(wav, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(samples.getvalue())
    return wav.getvalue()


if __name__ == "__main__":
    sys.stdout.buffer.write(_decode(sys.stdin.buffer.read()))
