"""Stand-ins for an embedding model, which know only that some words mean the same."""

import asyncio
import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from vagus.memory.embedding import PROBES, EmbeddingError, TextRefusedError

TOPICS = [("dog", "puppy", "狗"), ("bicycle", "bike", "自行车"), ("tea", "oolong", "茶"), *PROBES]


def vector_of(text, width=64, seed=0):
    topic = next((words[0] for words in TOPICS if any(word in text for word in words)), text)
    return np.random.default_rng([seed, zlib.crc32(topic.encode())]).normal(size=width)


class TopicEmbedder:
    doing = None

    def __init__(self, name="topics", width=256):
        self.name = self.identity = name
        self.width, self.seen = width, []
        self.awake = self.installed = True
        self.broken = False
        self.gate = asyncio.Event()
        self.gate.set()

    async def embed(self, texts):
        await self.gate.wait()
        if self.broken:
            raise EmbeddingError("The model is down.")
        if any("poison" in text for text in texts):
            raise TextRefusedError("That is too long.")
        self.seen += texts
        seed = zlib.crc32(self.name.encode())
        return np.array([vector_of(text, self.width, seed) for text in texts], np.float32)

    async def close(self):
        pass


class EmbeddingsServer(ThreadingHTTPServer):
    """OpenAI's embeddings endpoint, on loopback."""

    def __init__(self, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}/v1", key
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [
            {"object": "embedding", "index": at, "embedding": vector_of(text).tolist()}
            for at, text in enumerate(texts)
        ]
        status, answer = 200, {"object": "list", "model": "topics", "data": data}
        answer["usage"] = {"prompt_tokens": 1, "total_tokens": 1}
        if (given := self.headers["Authorization"]) != f"Bearer {self.server.key}":
            status, answer = 401, {"error": {"message": f"Incorrect API key: {given}"}}
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
