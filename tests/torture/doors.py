"""One request through each listener. Every reply takes the protocol's form, or is None if none came."""
import http.client
import json
from typing import NamedTuple, Optional, Union

import redis
import zmq

from rig.daemon import dial

from .record import Json

PATIENCE = 0.5


class Address(NamedTuple):
    endpoint: str
    http_port: int
    redis_socket: str


class Zeromq:
    name = "ZeroMQ"

    def __init__(self, address: Address, patience: float = PATIENCE) -> None:
        self.endpoint, self.patience = address.endpoint, patience
        self.socket = dial(self.endpoint, timeout=patience)

    def ask(self, request: Json) -> Optional[Json]:
        try:
            self.socket.send_json(request)
            return dict(json.loads(self.socket.recv()))
        except zmq.Again:
            self.socket.close()
            self.socket = dial(self.endpoint, timeout=self.patience)
            return None


class Http:
    name = "HTTP"

    def __init__(self, address: Address) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", address.http_port, timeout=PATIENCE)

    def ask(self, request: Json) -> Optional[Json]:
        fields = dict(request)
        try:
            self.connection.request("POST", f"/v1/{fields.pop('op')}", json.dumps(fields).encode())
            return dict(json.loads(self.connection.getresponse().read()))
        except (OSError, http.client.HTTPException):
            self.connection.close()
            return None


def refusal_of(error: Exception) -> Json:
    name, _, message = str(error).partition(" ")
    return {"ok": False, "error": name.lower(), "message": message, "retry": name in ("UNAVAILABLE", "BUSY", "CLOCK")}


class Redis:
    name = "Redis"

    def __init__(self, address: Address) -> None:
        self.client = redis.Redis(unix_socket_path=address.redis_socket, socket_timeout=PATIENCE)

    def ask(self, request: Json) -> Optional[Json]:
        fields = dict(request)
        words = [f"PK.{fields.pop('op')}", *([fields.pop("type")] if "type" in fields else [])]
        try:
            return {"ok": True, "ids": self.client.execute_command(*words, *sum(fields.items(), ()))}
        except redis.ResponseError as error:
            return refusal_of(error)
        except redis.RedisError:
            return None


Door = Union[Zeromq, Http, Redis]
