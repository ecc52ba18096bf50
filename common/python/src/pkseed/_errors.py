"""A class for each of the protocol's errors, and for three that arise in the client."""
from collections.abc import Sequence


class Error(Exception):
    """`code` is the protocol's name for it. `retry` says whether a later try may succeed."""
    code = "error"
    retry = False


class BadRequestError(Error):
    """A field is unknown, of the wrong kind, or past a limit."""
    code = "bad_request"


class BadRuleError(Error):
    """The rule of a grade code cannot be read."""
    code = "bad_rule"


class BadParentError(Error):
    """The parent fits no level of the rule."""
    code = "bad_parent"


class LastLevelError(Error):
    """The parent is at the last level, so it can have no children."""
    code = "last_level"


class ExhaustedError(Error):
    """No number is left."""
    code = "exhausted"


class NotFoundError(Error):
    """There is no such type, tenant, layout, parent or number."""
    code = "not_found"


class ConflictError(Error):
    """The request clashes with what is stored."""
    code = "conflict"


class ForbiddenError(Error):
    """The token is wrong, or lacks the right."""
    code = "forbidden"


class StoreRewoundError(Error):
    """The store has lost what was issued, and waits for an operator."""
    code = "store_rewound"


class UnavailableError(Error):
    """The store could not be used in time. A change may have been made all the same."""
    code = "unavailable"
    retry = True


class BusyError(Error):
    """The daemon has too much to do, and did nothing."""
    code = "busy"
    retry = True


class ClockError(Error):
    """The daemon's clock is too far back."""
    code = "clock"
    retry = True


class UnreachableError(Error):
    """No daemon took the request, so nothing was done."""
    code = "unreachable"
    retry = True


class NoReplyError(Error):
    """A daemon took the request, and the outcome is unknown."""
    code = "no_reply"
    retry = True


class VoidNumberError(Error):
    """The key's number has been voided, and must not go on a document. `values` has all of the key's numbers."""
    code = "void"

    def __init__(self, message: str, values: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.values = list(values)


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def error_for(code: str, message: str) -> Error:
    """An error from a later release is a plain Error, which is never retried."""
    error = _BY_CODE.get(code, Error)(message)
    error.code = code
    return error
