"""What the blocking and the asyncio client have in common."""
import copy
import logging
import math
import ssl
from collections.abc import Sequence
from typing import Optional, TypeVar, Union

from ._endpoints import Endpoints

ABANDONED = "abandoned by the application"

_Client = TypeVar("_Client", bound="Settings")


def _checked(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise ValueError("the deadline must be a number of seconds above 0")

    return seconds


def true_or_false(answer: object) -> bool:
    """A coroutine or a cursor would count as true, and void a number that is in use."""
    if not isinstance(answer, bool):
        raise TypeError(f"discard_draft must return True or False, not a {type(answer).__name__}")

    return answer


def log_not_voided(number: str) -> None:
    logging.getLogger("pkseed").exception("%r may be unused and is not void: 'pkseed reconcile' will find it", number)


class Settings:
    def __init__(self, urls: Union[str, Sequence[str]], token: Optional[str], deadline: float,
                 tls: Optional[ssl.SSLContext]) -> None:
        self._endpoints = Endpoints(urls, token, tls)
        self._deadline = _checked(deadline)

    def with_deadline(self: _Client, seconds: float) -> _Client:
        """A client that shares this one's connections, and gives each call that long."""
        other = copy.copy(self)
        other._deadline = _checked(seconds)
        return other
