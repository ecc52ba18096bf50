"""python3 client.py ENDPOINT"""
import json
import sys

import zmq

socket = zmq.Context().socket(zmq.REQ)
socket.setsockopt(zmq.RCVTIMEO, 5000)
socket.setsockopt(zmq.LINGER, 0)
# These two keep the socket usable after a timeout, and drop the late reply.
socket.setsockopt(zmq.REQ_RELAXED, 1)
socket.setsockopt(zmq.REQ_CORRELATE, 1)
socket.connect(sys.argv[1])


def issue(**request: object) -> list[str]:
    socket.send_json(request)
    reply = json.loads(socket.recv())
    if not reply["ok"]:
        raise RuntimeError(f"{reply['error']}: {reply['message']}")
    return list(reply["ids"])


print(*issue(op="id"))
print(*issue(op="serial", type="user", count=3))
print(*issue(op="code", type="dept", rule="2|2|2"))
