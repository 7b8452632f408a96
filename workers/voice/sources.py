"""Where the speech models come from, and fetching them, once for all homes."""

import sys
from pathlib import Path

from vagus.errors import VagusError
from workers.hub import HubFile, Source

_PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def _source(repository: str, *files: tuple[str, int, str]) -> Source:
    return Source(repository=repository, files=tuple(HubFile(*file) for file in files))


_TOKENIZER = (
    "tokenizer.json",
    2_480_466,
    "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
)
WHISPERS = {
    "tiny": _source(
        "openai/whisper-tiny",
        _TOKENIZER,
        ("config.json", 1_983, "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98"),
        (
            "model.safetensors",
            151_061_672,
            "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        ),
    ),
    "base": _source(
        "openai/whisper-base",
        _TOKENIZER,
        ("config.json", 1_983, "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"),
        (
            "model.safetensors",
            290_403_936,
            "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ),
    ),
    "small": _source(
        "openai/whisper-small",
        _TOKENIZER,
        ("config.json", 1_967, "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4"),
        (
            "model.safetensors",
            966_995_080,
            "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        ),
    ),
}
PIPER = _source(
    "rhasspy/piper-voices",
    (_PIPER_VOICE, 63_531_379, "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22"),
    (
        f"{_PIPER_VOICE}.json",
        4_972,
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    ),
)


def fetched(source: Source, cache: Path, setting: str) -> Path:
    """The folder that holds its files."""
    folder = source.folder(cache)
    try:
        if not source.is_fetched(cache):
            megabytes = sum(file.size for file in source.files) // 10**6
            print(f"Fetching {source.repository} ({megabytes} MB), this once.", file=sys.stderr)
            source.fetch(cache, lambda *_: None)
    except (VagusError, OSError) as error:
        raise VagusError(
            f"{source.repository} could not be fetched ({str(error).rstrip('.')}). "
            f"Try again, point HF_ENDPOINT at a mirror, or set {setting} to another model."
        ) from None
    return folder
