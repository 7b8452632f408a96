"""A model hub on loopback that can misbehave, and a tiny model for it to hold."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from gguf.vocab import bytes_to_unicode

from workers.hub import HubFile
from workers.local_model.source import Source

WIDTH = 256


class Hub(ThreadingHTTPServer):
    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.asked = files, []
        self.status, self.break_after, self.ranges = None, None, True
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        if hub.status:
            return self.send_error(hub.status)
        if not self.path.startswith("/cdn/"):
            self.send_response(302)
            self.send_header("Location", f"/cdn/{name}")
            return self.end_headers()
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        hub.asked.append((name, start))
        start = start if hub.ranges else 0
        self.send_response(206 if hub.ranges else 200)
        self.send_header("Content-Length", len(hub.files[name]) - start)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(hub.files[name][start : hub.break_after])
        return None

    def log_message(self, *_):
        pass


def tiny_model():
    """(its source, its files): one layer of random weights, and a token for each byte."""
    vocabulary = {word: at for at, word in enumerate([*bytes_to_unicode().values(), "ĠĠ"])}
    added = ["<|begin_of_text|>", "<|im_start|>", "<|im_end|>", "<tool_call>", "</tool_call>"]
    tokenizer = {
        "model": {"vocab": vocabulary, "merges": [["Ġ", "Ġ"]]},
        "added_tokens": [
            {"id": len(vocabulary) + at, "content": word, "special": "|" in word}
            for at, word in enumerate(added)
        ],
    }
    layer = {"input_layernorm": [WIDTH], "post_attention_layernorm": [WIDTH]}
    layer |= {f"self_attn.{part}_proj": [WIDTH, WIDTH] for part in "qo"}
    layer |= {f"self_attn.{part}_proj": [WIDTH // 2, WIDTH] for part in "kv"}
    layer |= {f"mlp.{part}_proj": [WIDTH, WIDTH] for part in ("gate", "up", "down")}
    files = {
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "one": _safetensors({f"layers.0.{name}": shape for name, shape in layer.items()}),
        "two": _safetensors(
            {"embed_tokens": [len(vocabulary) + len(added), WIDTH], "norm": [WIDTH]}
        ),
    }
    listed = [
        HubFile(name, len(data), hashlib.sha256(data).hexdigest()) for name, data in files.items()
    ]
    return Source("tiny/model", listed[0], tuple(listed[1:]), 4, 2, "tiny.gguf", 500_000), files


def _safetensors(shapes):
    header, data = {"__metadata__": {}}, b""
    for name, shape in shapes.items():
        weights = np.random.default_rng(len(data)).normal(0, 0.1, shape).astype(np.float32)
        raw = (weights.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data
