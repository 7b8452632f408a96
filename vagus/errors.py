"""The one error that people are meant to read."""


class VagusError(Exception):
    """One line that names the cause and the fix. Shown without a traceback."""


class NotFoundError(VagusError):
    """What was named does not exist."""


class TooLargeError(VagusError):
    """What was sent is past a stated limit."""


class ConflictError(VagusError):
    """The request is well formed, but does not fit the present state."""


class TokenRefusedError(VagusError):
    """The brain does not take a body's token."""


class UndeliverableError(VagusError):
    """Raised by a body's message handler: the person cannot be reached there for now."""
