"""Generates the web app's types from the gateway's OpenAPI schema: python -m scripts.web_types"""

import json
import tempfile
from pathlib import Path

import click

from api.app import routed_app
from vagus.errors import VagusError
from vagus.launch.web_app import npm
from vagus.running.shipped import SOURCE
from vagus.settings import load_settings

TYPES = SOURCE / "src" / "lib" / "schema.d.ts"
GENERATOR = "openapi-typescript"
# Otherwise a request would have to give every field that has a default.
OPTIONS = ("--default-non-nullable=false", "--alphabetize")


def generate() -> str:
    cache = load_settings().cache
    if not (SOURCE / "node_modules" / GENERATOR).exists():
        npm(cache, SOURCE, "ci", "--ignore-scripts", "--prefer-offline")
    with tempfile.TemporaryDirectory() as folder:
        schema, types = Path(folder, "openapi.json"), Path(folder, TYPES.name)
        schema.write_text(json.dumps(routed_app().openapi()), "utf-8")
        npm(cache, SOURCE, "exec", "--no", "--", GENERATOR, str(schema), "-o", str(types), *OPTIONS)
        return types.read_text("utf-8")


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and fail if they are stale.")
def main(check: bool) -> None:
    try:
        types = generate()
    except VagusError as error:
        raise click.ClickException(str(error)) from None
    if TYPES.exists() and TYPES.read_text("utf-8") == types:
        return
    if check:
        raise click.ClickException(f"{TYPES} is stale. Run: .venv/bin/python -m scripts.web_types")
    TYPES.write_text(types, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
