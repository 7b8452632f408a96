"""The ways in which a chat service fails. Any other VagusError from `listen` ends the body."""

from vagus.errors import VagusError
from vagus.sdk.results import UnknownOutcomeError


class RejectedError(VagusError):
    """The service will not take this text or file, and nothing was sent."""


class LaterError(VagusError):
    """Nothing was sent, and a later try may work: an outage, a rate limit, a revoked token."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds
        """The wait that the service named."""


class ClosedError(LaterError):
    """The bot may not write to this chat, as when it is blocked, until someone there writes."""


class UnconfirmedError(LaterError, UnknownOutcomeError):
    """The request may have reached the service, and its answer did not come."""
