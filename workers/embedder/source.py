"""Which model embeds locally. The encoder takes XLM-RoBERTa, in bfloat16."""

from workers.hub import HubFile, Source

GRANITE = Source(
    repository="ibm-granite/granite-embedding-107m-multilingual",
    files=(
        HubFile(
            name="config.json",
            size=697,
            sha256="aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
        ),
        HubFile(
            name="tokenizer.json",
            size=9_081_382,
            sha256="7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
        ),
        HubFile(
            name="model.safetensors",
            size=214_000_232,
            sha256="ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
        ),
    ),
)
