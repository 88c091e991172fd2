"""A failed request, in TF Serving's terms."""

from grpc import StatusCode

from ..schemas.errors import DiaboloError, InputError

MAX_MESSAGE_BYTES = 1024


class ServingError(DiaboloError):
    """Carries the status code that TF Serving gives for the same mistake."""

    def __init__(self, code: StatusCode, message: str) -> None:
        encoded = message.encode(errors="replace")
        message = encoded[:MAX_MESSAGE_BYTES].decode(errors="ignore")
        if len(encoded) > MAX_MESSAGE_BYTES:
            message += "...TRUNCATED"
        super().__init__(message)
        self.code = code
        self.message = message

    def __reduce__(self) -> tuple[type, tuple[StatusCode, str]]:
        return type(self), (self.code, self.message)


class DamagedModelError(ServingError, InputError):
    """A version's files cannot be loaded."""


class TooLargeError(ServingError):
    """A REST body that is refused before it is parsed."""


def too_large(limit: int, things: str) -> TooLargeError:
    """The error for a body with over `limit` bytes, values or other `things`."""
    message = f"The body has over {limit:,} {things}. Send fewer rows."
    return TooLargeError(StatusCode.RESOURCE_EXHAUSTED, message)


def invalid_argument(message: str) -> ServingError:
    """The error for a malformed request."""
    return ServingError(StatusCode.INVALID_ARGUMENT, message)


def is_unavailable(error: BaseException) -> bool:
    """Whether this error, or its cause, is of a server that is away or lacks the model."""
    codes = StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED, StatusCode.NOT_FOUND
    return any(isinstance(e, ServingError) and e.code in codes for e in (error, error.__cause__))
