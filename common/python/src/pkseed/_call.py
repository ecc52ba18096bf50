"""One call's way through the endpoints: what may be sent again, where to, and until when. It does no I/O."""
import datetime
import json
import os
import random
import time
import uuid
from typing import Any, NamedTuple, Optional, Union

from ._endpoints import Endpoint, Endpoints
from ._errors import BusyError, Error, NoReplyError, UnreachableError, VoidNumberError, error_for
from ._traits import KEYED, REPEATABLE, SLOW

Reply = dict[str, Any]
Day = Union[str, datetime.date]
Key = Union[str, uuid.UUID]

FIRST_PAUSE = 0.02
LONGEST_PAUSE = 0.5

_jitter = random.SystemRandom()  # the application's own seeded generator is left alone


def _as_text(value: object) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)

    raise TypeError(f"a field cannot be of type {type(value).__name__}")


_encoder = json.JSONEncoder(separators=(",", ":"), default=_as_text)


class Attempt(NamedTuple):
    """The times are those of time.monotonic."""
    endpoint: Endpoint
    request: bytes
    connect_by: float
    reply_by: float

    def __repr__(self) -> str:
        return f"Attempt({self.endpoint.url})"  # the request has the token, and tracebacks may show locals


class Call:
    def __init__(self, endpoints: Endpoints, seconds: float, op: str, fields: dict[str, Any]) -> None:
        given = {name: value for name, value in fields.items() if value is not None}
        if op in KEYED and "key" not in given:
            # A gapless number needs a key that outlives this call, so a serial's is marked as the client's own.
            given["retry_key" if op == "serial" else "key"] = os.urandom(16).hex()

        self._op = op
        self._body = _encoder.encode(given).encode()
        self._is_repeatable = op in REPEATABLE or op in KEYED

        self._endpoints = endpoints
        self._endpoint = endpoints.current
        self._deadline = time.monotonic() + seconds
        self._share = seconds / max(len(endpoints.all), 2)

        self._failures = 0
        self._outcome: Optional[Error] = None

    def attempt(self) -> Attempt:
        """A silent daemon may use only its share of the time, if there can be another try."""
        share_ends = min(time.monotonic() + self._share, self._deadline)
        reply_by = share_ends if self._is_repeatable and self._op not in SLOW else self._deadline

        return Attempt(self._endpoint, self._endpoint.request(self._op, self._body), share_ends, reply_by)

    def read(self, status: int, body: bytes) -> Reply:
        try:
            reply = json.loads(body.decode())
        except ValueError:
            reply = None

        if not isinstance(reply, dict) or "ok" not in reply:
            raise self._foreign_reply(status)
        if not reply["ok"]:
            raise error_for(reply["error"], reply["message"])
        if "ids" in reply and reply.get("state") == "void":
            raise VoidNumberError("this key's number has been voided: a new document needs a new key", reply["ids"])

        return reply

    def _foreign_reply(self, status: int) -> Error:
        message = f"{self._endpoint.url} answered with status {status}, and not as pkseedd does"
        if status in (401, 403):
            return error_for("forbidden", message)
        if status == 429:
            return BusyError(message)
        if status >= 500:  # a proxy has lost the daemon, perhaps after it passed the request on
            return NoReplyError(f"{message}; the outcome is unknown")

        return error_for("bad_request", f"{message}: check the URL")

    def pause_after(self, error: Error) -> float:
        """How long to wait before the next attempt. Raises the call's error if there is to be none."""
        if not error.retry:
            raise error

        self._endpoint = self._endpoints.move_on_from(self._endpoint)
        did_nothing = isinstance(error, (UnreachableError, BusyError))
        if not did_nothing and not self._is_repeatable:
            raise error

        if self._outcome is None or _weight(error) >= _weight(self._outcome):
            self._outcome = error

        self._failures += 1
        pause = self._pause()
        if time.monotonic() + pause + FIRST_PAUSE >= self._deadline:
            raise self._outcome

        return pause

    def _pause(self) -> float:
        """None until every endpoint has had its turn."""
        rounds, within_round = divmod(self._failures, len(self._endpoints.all))
        if within_round:
            return 0

        longest = min(FIRST_PAUSE * 2.0 ** min(rounds - 1, 10), LONGEST_PAUSE)
        return _jitter.uniform(longest / 2, longest)


def _weight(error: Error) -> int:
    """That an outcome is unknown must not be hidden by a later error that says nothing was done."""
    return {"unreachable": 0, "busy": 1, "clock": 1}.get(error.code, 2)


def unreachable(endpoint: Endpoint, cause: BaseException) -> Error:
    return UnreachableError(f"cannot connect to {endpoint.url}: {str(cause) or 'timed out'}")


def no_reply(endpoint: Endpoint, cause: BaseException) -> Error:
    return NoReplyError(f"no reply from {endpoint.url} ({str(cause) or 'timed out'}); the outcome is unknown")
