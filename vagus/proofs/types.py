"""What `vagus temporal` asks the gateway to vouch for."""

from pydantic import JsonValue

from vagus.core.base import Input


class Signal(Input):
    workflows: tuple[str, ...]
    name: str
    payload: tuple[JsonValue, ...] = ()
