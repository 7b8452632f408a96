"""A real Ollama on loopback, whose one model is made from the local model's file."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.harness.servers import Server, clean_environment, free_port, shared_cache
from vagus.errors import VagusError
from vagus.launch.programs import conda_environment, program_in

OLLAMA = ("ollama 0.24.* cpu*",)
MODEL = "smollm3"
# The file holds no template. Ollama says that a model can call tools if its template names them.
TEMPLATE = """<|im_start|>system
Reasoning Mode: /no_think

{{ .System }}{{ range .Tools }}
{{ . }}{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
<think>

</think>
{{ .Content }}<|im_end|>
{{ else if ne .Role "system" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
<think>

</think>
"""


@contextmanager
def running_ollama(folder: Path, weights: Path) -> Iterator[str]:
    """Gives its OLLAMA_HOST. It keeps its keys, and its copy of the weights, in `folder`."""
    program = str(program_in(conda_environment(shared_cache(), "ollama", OLLAMA), "ollama"))
    folder.mkdir(parents=True)
    port = free_port()
    host = f"127.0.0.1:{port}"
    environment = clean_environment() | {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    recipe = folder / "Modelfile"
    recipe.write_text(f'FROM "{weights.absolute()}"\nTEMPLATE """{TEMPLATE}"""\n', encoding="utf-8")
    server = Server([program, "serve"], port, folder / "ollama.log", env=environment)
    try:
        command = [program, "create", MODEL, "--file", str(recipe)]
        made = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        if made.returncode:
            raise VagusError(f"`ollama create` failed: {made.stderr.strip()[-300:]}")
        yield host
    finally:
        # Killed outright, it would leave the process that runs the model behind.
        server.process.terminate()
        server.process.wait()
