"""The client of pkseed, which issues IDs, serial numbers and codes that never repeat."""
from ._async_client import AsyncClient
from ._call import Reply
from ._client import Client
from ._errors import (
    BadParentError, BadRequestError, BadRuleError, BusyError, ClockError, ConflictError, Error, ExhaustedError,
    ForbiddenError, LastLevelError, NoReplyError, NotFoundError, StoreRewoundError, UnavailableError,
    UnreachableError, VoidNumberError,
)
from ._lease import AsyncLease, Lease

__all__ = [
    "AsyncClient", "AsyncLease", "BadParentError", "BadRequestError", "BadRuleError", "BusyError", "Client",
    "ClockError", "ConflictError", "Error", "ExhaustedError", "ForbiddenError", "LastLevelError", "Lease",
    "NoReplyError", "NotFoundError", "Reply", "StoreRewoundError", "UnavailableError", "UnreachableError",
    "VoidNumberError",
]
