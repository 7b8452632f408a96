"""Whisper's published weights as a CTranslate2 model, with NumPy in place of torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Weights = dict[str, NDArray[np.float32]]


def convert(source: Path, target: Path) -> None:
    """`target` appears whole or not at all."""
    config = json.loads((source / "config.json").read_bytes())
    weights = load_file(source / "model.safetensors")
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec.encoder.conv1, weights, "model.encoder.conv1")
    _fill(spec.encoder.conv2, weights, "model.encoder.conv2")
    _fill_stack(spec.encoder, weights, "model.encoder")
    _fill_stack(spec.decoder, weights, "model.decoder")
    embeddings = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = [tokenizer.id_to_token(number) for number in range(config["vocab_size"])]
    spec.register_vocabulary(tokens)
    spec.register_file(str(source / "tokenizer.json"))
    spec.config.suppress_ids = config["suppress_tokens"]
    spec.config.suppress_ids_begin = config["begin_suppress_tokens"]
    languages = tokens.index("<|startoftranscript|>") + 1, tokens.index("<|translate|>")
    spec.config.lang_ids = list(range(*languages))
    spec.validate()
    spec.optimize(quantization="int8")

    draft = target.with_name(f"{target.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    spec.save(str(draft))
    draft.rename(target)


def _fill_stack(stack: Any, weights: Weights, name: str) -> None:
    stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights, f"{name}.layer_norm")
    for number, layer in enumerate(stack.layer):
        at = f"{name}.layers.{number}"
        _fill_attention(layer.self_attention, weights, f"{at}.self_attn", ["qkv"])
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, weights, f"{at}.encoder_attn", ["q", "kv"])
        _fill(layer.ffn.linear_0, weights, f"{at}.fc1")
        _fill(layer.ffn.linear_1, weights, f"{at}.fc2")
        _fill_norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")


def _fill_attention(attention: Any, weights: Weights, name: str, fused: list[str]) -> None:
    """`fused` says which of the query, key and value each input layer holds."""
    *inputs, output = attention.linear
    for layer, parts in zip(inputs, fused, strict=True):
        _fill(layer, weights, *(f"{name}.{part}_proj" for part in parts))
    _fill(output, weights, f"{name}.out_proj")
    _fill_norm(attention.layer_norm, weights, f"{name}_layer_norm")


def _fill(layer: Any, weights: Weights, *names: str) -> None:
    matrices = [weights[f"{name}.weight"] for name in names]
    layer.weight = np.concatenate(matrices)
    # Keys have no bias.
    zeros = np.zeros(len(matrices[0]), np.float32)
    layer.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
