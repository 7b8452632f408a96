"""Proofs for signals that the owner sends to Temporal by other means."""

from fastapi import APIRouter

from api.dependencies import TheClient
from vagus.proofs.signals import key_of
from vagus.proofs.types import Signal

router = APIRouter(prefix="/api/proofs")


@router.post("")
async def prove(signal: Signal, temporal: TheClient) -> dict[str, str]:
    """Send the answer as the signal's last argument. It is good for that one signal."""
    return key_of(temporal).prove(signal.workflows, signal.name, signal.payload)
