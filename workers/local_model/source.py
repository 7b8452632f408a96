"""Which model is served, and where its weights come from."""

from dataclasses import dataclass

from workers.hub import HubFile


@dataclass(frozen=True)
class Source:
    """A model of the SmolLM3 architecture on a Hugging Face hub."""

    repository: str
    tokenizer: HubFile
    shards: tuple[HubFile, ...]
    heads: int
    key_heads: int
    converted_name: str
    converted_size: int

    @property
    def files(self) -> tuple[HubFile, ...]:
        return (self.tokenizer, *self.shards)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


SMOLLM3 = Source(
    repository="HuggingFaceTB/SmolLM3-3B",
    tokenizer=HubFile(
        "tokenizer.json",
        17_208_819,
        "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
    ),
    # The smaller shard is whole first, so it is converted first.
    shards=(
        HubFile(
            "model-00002-of-00002.safetensors",
            1_183_919_744,
            "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
        ),
        HubFile(
            "model-00001-of-00002.safetensors",
            4_966_315_264,
            "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
        ),
    ),
    heads=16,
    key_heads=4,
    converted_name="SmolLM3-3B-Q4_K.gguf",
    converted_size=1_900_000_000,
)
