"""The one error type, which keeps its code across the wire, HTTP and the command line."""

from enum import StrEnum


class Code(StrEnum):
    INVALID = "invalid"
    UNAUTHORIZED = "unauthorized"
    DENIED = "denied"
    NOT_FOUND = "not_found"
    CONFLICT = "conflict"
    TOO_LARGE = "too_large"
    TOO_MANY = "too_many"
    UNAVAILABLE = "unavailable"
    TIMEOUT = "timeout"
    INTERNAL = "internal"


class Problem(Exception):
    """A failure that a person or a model can act on. The message says what to do next."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
