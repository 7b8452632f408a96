"""The local embedder's process, on a tiny model of random weights."""

import hashlib
import json
import math

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.harness.rig import until
from tests.workers.hub import Hub
from vagus.memory.embedding import EmbeddingError
from workers.embedder.encoder import Encoder
from workers.embedder.process import LocalEmbedder
from workers.hub import HubFile, Source

WIDTH, HEADS, LAYERS, POSITIONS = 8, 2, 2, 12
WORDS = ["<s>", "<pad>", "<unk>", "red", "green", "tea"]


def tiny_weights():
    shapes = {
        f"embeddings.{name}_embeddings.weight": (rows, WIDTH)
        for name, rows in {"word": len(WORDS), "position": POSITIONS, "token_type": 1}.items()
    }
    parts = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        dense = ["self.query", "self.key", "self.value", "output.dense"]
        parts |= {f"{layer}.attention.{name}": (WIDTH, WIDTH) for name in dense}
        parts |= {f"{layer}.intermediate.dense": (16, WIDTH), f"{layer}.output.dense": (WIDTH, 16)}
        parts |= {f"{layer}.{name}.LayerNorm": (WIDTH,) for name in ("attention.output", "output")}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    # Eighths are exact in bfloat16.
    return {name: random.integers(-8, 9, shape).astype("f4") / 8 for name, shape in shapes.items()}


def tiny_files():
    header, data = {}, b""
    for name, weights in tiny_weights().items():
        raw = (weights.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": "BF16", "shape": weights.shape, "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    tokenizer = Tokenizer(models.WordLevel({w: at for at, w in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    config = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "layer_norm_eps": 1e-12}
    config |= {"pad_token_id": 1, "max_position_embeddings": POSITIONS}
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "model.safetensors": len(text).to_bytes(8, "little") + text + data,
    }


def by_the_book(text):
    """The same network, a head at a time, with no padding and the exact GELU."""
    w = tiny_weights()

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1)[:, None]) / x.std(1)[:, None]
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    ids = [0, *map(WORDS.index, text.split())][: POSITIONS - 2]
    rows = {"word": ids, "position": range(2, 2 + len(ids)), "token_type": [0]}
    x = norm(
        sum(w[f"embeddings.{n}_embeddings.weight"][at] for n, at in rows.items()), "embeddings"
    )
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = (dense(x, f"{layer}.attention.self.{n}") for n in ("query", "key", "value"))
        heads = []
        for query, key, value in zip(*(np.hsplit(part, HEADS) for part in parts), strict=True):
            shares = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
            heads.append(shares / shares.sum(1)[:, None] @ value)
        output = f"{layer}.attention.output"
        x = norm(x + dense(np.hstack(heads), f"{output}.dense"), output)
        inner = dense(x, f"{layer}.intermediate.dense")
        inner = inner * (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return x[0]


def test_a_batch_of_any_lengths_is_encoded_as_each_would_be_alone(tmp_path):
    for name, data in tiny_files().items():
        (tmp_path / name).write_bytes(data)
    texts = ["green tea red", "", "tea " * 50, "red"]
    expected = [by_the_book(text) for text in texts]
    np.testing.assert_allclose(Encoder(tmp_path).encode(texts), expected, atol=0.005)


async def test_it_is_fetched_on_demand_outlives_a_kill_and_exits_when_idle(tmp_path, monkeypatch):
    files = tiny_files()
    listed = [
        HubFile(name=name, size=len(data), sha256=hashlib.sha256(data).hexdigest())
        for name, data in files.items()
    ]
    embedder = LocalEmbedder(Source(repository="tiny/model", files=listed), tmp_path, 0.3)
    with Hub(files) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.status = 403
        with pytest.raises(EmbeddingError, match=r"403.*HF_ENDPOINT"):
            await embedder.embed(["tea"])
        assert not embedder.installed and embedder.process is None
        hub.status = None
        first = await embedder.embed(["green tea", "绿茶\n"])
    np.testing.assert_allclose(first[0], by_the_book("green tea"), atol=0.005)

    embedder.process.kill()
    await embedder.process.wait()
    np.testing.assert_allclose((await embedder.embed(["green tea"]))[0], first[0], atol=1e-5)
    process = embedder.process
    await until(lambda: process.returncode is not None, "the idle process to exit")
    assert not embedder.awake
    await embedder.close()
