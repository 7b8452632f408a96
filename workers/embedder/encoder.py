"""An XLM-RoBERTa sentence encoder in NumPy, read straight from its safetensors file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

TOKENS_AT_ONCE = 768

Floats = NDArray[np.float32]


def _tensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    """Mapped rather than read: most of the file is vocabulary, of which few rows are ever used.

    The safetensors package cannot hand bfloat16 to NumPy.
    """
    data = np.memmap(path, mode="r").view(np.ndarray)
    start = 8 + int(data[:8].view("<u8")[0])
    header = json.loads(data[8:start].tobytes())
    return {
        name: data[start:][slice(*entry["data_offsets"])].view("<u2").reshape(entry["shape"])
        for name, entry in header.items()
        if entry.get("dtype") == "BF16"
    }


def _widened(bfloat16: NDArray[np.uint16]) -> Floats:
    return (bfloat16.astype(np.uint32) << np.uint32(16)).view(np.float32)


class Encoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        tensors = _tensors(folder / "model.safetensors")
        self._vocabulary = tensors.pop("embeddings.word_embeddings.weight")
        self._weights = {name: _widened(tensor) for name, tensor in tensors.items()}
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._first_position: int = config["pad_token_id"] + 1
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(config["max_position_embeddings"] - self._first_position)

    def encode(self, texts: Sequence[str]) -> Floats:
        """A vector for each text: the last state of its first token."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        vectors = np.empty((len(texts), self._vocabulary.shape[1]), np.float32)
        for group in _groups(tokens):
            vectors[group] = self._forward([tokens[at] for at in group])
        return vectors

    def _forward(self, texts: list[list[int]]) -> Floats:
        lengths = np.array([len(ids) for ids in texts])
        width = int(lengths.max())
        ids = np.array([ids + [0] * (width - len(ids)) for ids in texts])
        padding = np.where(np.arange(width) < lengths[:, None], 0, -1e9).astype(np.float32)
        states = _widened(self._vocabulary[ids])
        states += self._weights["embeddings.position_embeddings.weight"][self._first_position :][
            :width
        ]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normed(states, "embeddings")
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            wanted = states[:, :1] if number == self._layers - 1 else states
            mixed = self._attend(wanted, states, padding, f"{layer}.attention.self")
            states = self._joined(mixed, wanted, f"{layer}.attention.output")
            inner = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._joined(inner, states, f"{layer}.output")
        return states[:, 0]

    def _attend(self, wanted: Floats, states: Floats, padding: Floats, name: str) -> Floats:
        def heads(inputs: Floats, part: str) -> Floats:
            projected = self._linear(inputs, f"{name}.{part}")
            return projected.reshape(*inputs.shape[:2], self._heads, -1).swapaxes(1, 2)

        query, key, value = heads(wanted, "query"), heads(states, "key"), heads(states, "value")
        weights: Floats = query * query.shape[-1] ** -0.5 @ key.swapaxes(2, 3)
        weights += padding[:, None, None]
        weights -= weights.max(-1, keepdims=True)
        np.exp(weights, out=weights)
        mixed: Floats = weights @ value / weights.sum(-1, keepdims=True)
        return mixed.swapaxes(1, 2).reshape(wanted.shape)

    def _joined(self, inputs: Floats, residual: Floats, name: str) -> Floats:
        return self._normed(self._linear(inputs, f"{name}.dense") + residual, name)

    def _linear(self, inputs: Floats, name: str) -> Floats:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _normed(self, states: Floats, name: str) -> Floats:
        states -= states.mean(-1, keepdims=True)
        states /= np.sqrt((states * states).mean(-1, keepdims=True) + self._epsilon)
        states *= self._weights[f"{name}.LayerNorm.weight"]
        states += self._weights[f"{name}.LayerNorm.bias"]
        return states


def _gelu(x: Floats) -> Floats:
    """By the usual approximation, since NumPy has no erf."""
    gate = x * x
    gate *= 0.0356774
    gate += 0.7978846
    gate *= x
    np.tanh(gate, out=gate)
    gate += 1
    gate *= x
    gate *= 0.5
    return gate


def _groups(tokens: list[list[int]]) -> Iterator[list[int]]:
    """Texts of like length together, so that little is padding."""
    group: list[int] = []
    for at in sorted(range(len(tokens)), key=lambda at: len(tokens[at])):
        if group and (len(group) + 1) * len(tokens[at]) > TOKENS_AT_ONCE:
            yield group
            group = []
        group.append(at)
    if group:
        yield group
