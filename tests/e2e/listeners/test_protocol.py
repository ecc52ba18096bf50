import json
import random

import pytest
import zmq

from helpers import pipelined
from rig.daemon import dial


def test_a_plain_req_socket_gets_every_kind_of_value(daemon):
    with dial(daemon.endpoint) as socket:
        def ask(**request):
            socket.send_json(request)
            return socket.recv_json()
        assert ask(op="ping")["ok"] is True
        assert int(ask(op="id")["ids"][0]) >> 56 == 1
        assert ask(op="serial", type="user") == {"ok": True, "ids": ["000001"]}
        assert ask(op="serial", type="user", count=2, width=8)["ids"] == ["00000002", "00000003"]
        assert ask(op="code", type="dept", rule="2|2|2") == {"ok": True, "ids": ["01"]}
        assert ask(op="code", type="dept", rule="2|2|2", parent="01")["ids"] == ["0101"]
        refusal = ask(op="code", type="dept", rule="2|2|2", parent="010")
        assert refusal.keys() == {"ok", "error", "message", "retry"}
        assert (refusal["ok"], refusal["error"], refusal["retry"]) == (False, "bad_parent", False)


BAD = [
    (b"", "not valid JSON"), (b"{", "not valid JSON"), (b"\xff\xfe", "not valid JSON"),
    (b'{"op":"id"} x', "not valid JSON"), (b"[" * 100000, "depth"), (b"[]", "object"),
    (b"7", "object"), (b"{}", "'op'"), (b'{"op":7}', "'op'"), (b'{"op":"nope"}', "nope"),
    (b'{"op":"id","op":"id"}', "duplicate"), (b'{"op":"id","cuont":2}', "cuont"),
    (b'{"op":"id","count":"2"}', "'count'"), (b'{"op":"id","count":1.5}', "'count'"),
    (b'{"op":"id","count":0}', "'count'"), (b'{"op":"id","count":100001}', "100000"),
    (b'{"op":"id","count":[]}', "'count'"), (b'{"op":"id","count":1' + b"0" * 30 + b"}", "big"),
    (b'{"op":"serial"}', "'type' is missing"), (b'{"op":"serial","type":""}', "empty"),
    (b'{"op":"serial","type":"  "}', "empty"), (b'{"op":"serial","type":3}', "string"),
    (b'{"op":"serial","type":"a\\u001b"}', "control"), (b'{"op":"serial","type":"\\u0085"}', "control"),
    (b'{"op":"serial","type":"a\\u0000"}', "control"),
    (b'{"op":"serial","type":"' + b"x" * 192 + b'"}', "191"),
    (b'{"op":"serial","type":"a","width":0}', "'width'"),
    (b'{"op":"serial","type":"a","scope":"s"}', "{scope}"),
    (b'{"op":"serial","type":"a","date":"2025-02-25"}', "'date'"),
    (b'{"op":"serial","type":"a","key":"k"}', "strict"),
    (b'{"op":"serial","type":"dept-2|2-01"}', "grade-code"),
    (b'{"op":"code","type":"' + b"x" * 190 + b'","rule":"2"}', "191"),
    (b'{"op":"id","tag":"' + b"x" * 300 + b'"}', "'tag'"),
    (b'{"op":"id"}' + b" " * 5000000, "too large"),
    (b'{"op":"' + "长".encode() * 200 + b'"}', "unknown operation"),
]


def test_bad_requests_name_their_cause_and_move_no_counter(daemon, store):
    for request, cause in BAD:
        reply = daemon.raw(request)
        assert (reply["error"], reply["retry"]) == ("bad_request", False), request[:60]
        assert cause in reply["message"], reply
    assert store.seeds() == []


def test_mangled_requests_always_get_a_reply(local):
    rng = random.Random(1)
    seeds = [request for request, _ in BAD if 0 < len(request) < 300]
    for _ in range(3000):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice(b'"{}[]:,\\0123456789ae\xff\x00')
        reply = local.raw(bytes(data))
        assert reply["ok"] or reply["message"]


@pytest.mark.parametrize("tag", ["a", 7, None, {"k": [1, "订单"]}])
def test_a_tag_is_echoed_on_values_and_errors(local, tag):
    for op in "id", "ping", "nope", "seeds":
        assert local.ask(op, tag=tag)["tag"] == tag


def test_the_whole_envelope_comes_back(local):
    with dial(local.endpoint, zmq.DEALER) as socket:
        for envelope in [], [b""], [b"proxy", b"\x00\x01", b""]:
            socket.send_multipart([*envelope, b'{"op":"ping"}'])
            *returned, body = socket.recv_multipart()
            assert returned == envelope and json.loads(body)["ok"]
        socket.send_multipart([b"", b'{"op":"ping"}', b"more"])
        assert "one frame" in json.loads(socket.recv_multipart()[1])["message"]


def test_a_dealer_can_pipeline(daemon):
    replies = pipelined(daemon.endpoint, [{"op": "serial", "type": "p"}] * 3000)
    assert sorted(int(reply["ids"][0]) for reply in replies) == list(range(1, 3001))


def test_the_largest_batch_is_whole(daemon):
    for op, fields in ("id", {}), ("serial", {"type": "s"}), ("code", {"type": "c", "rule": "6"}):
        numbers = [int(value) for value in daemon.ids(op, count=100000, **fields)]
        assert numbers == list(range(numbers[0], numbers[0] + 100000))


def test_names_stay_text(daemon, store):
    names = ["a'); DROP TABLE pk_seed; --", "back\\slash\\", '"quoted"', "100%_!", "订单", "😀", "x" * 191,
             "é" * 191]
    for name in names:
        assert daemon.one("serial", type=name) == "000001"
    assert sorted(row[0] for row in store.seeds()) == sorted(names)
    assert [row["type"] for row in daemon.ok("seeds", filter="%_")["rows"]] == ["100%_!"]


def test_listings_are_paged_filtered_and_sorted(daemon):
    for number in range(25):
        daemon.ok("serial", type=f"t{number:02}", count=300 + number)
    for op in "seeds", "segments":
        def names(**fields):
            return [row["type"] for row in daemon.ok(op, **fields)["rows"]]
        assert names(limit=3, offset=2) == ["t02", "t03", "t04"]
        assert names(filter="T2", reverse=True, limit=2) == ["t24", "t23"]
        assert daemon.ok(op, limit=24)["more"] and not daemon.ok(op, limit=25)["more"]
        daemon.refused("bad_request", op, sort="1; DROP TABLE pk_seed")
    assert daemon.ok("seeds", after="t23")["rows"][0]["type"] == "t24"
    assert daemon.ok("segments", sort="rate", limit=1)["rows"][0]["type"] == "t24"
    values = [row["value"] for row in daemon.ok("seeds", sort="value")["rows"]]
    assert values == sorted(values)


def test_an_envelope_may_have_16_frames_and_1_kb(local):
    with dial(local.endpoint, zmq.DEALER, routing_id=b"r" * 255) as socket:
        for envelope in [b"x"] * 15 + [b""], [b"x" * 1024, b""]:
            socket.send_multipart([*envelope, b'{"op":"ping"}'])
            assert socket.recv_multipart()[:-1] == envelope


def test_a_client_with_a_fixed_routing_id_is_served_beside_its_old_connection(local):
    with dial(local.endpoint, routing_id=b"app-1") as old:
        old.send_json({"op": "ping"})
        old.recv()
        with dial(local.endpoint, timeout=10, routing_id=b"app-1") as new:
            new.send_json({"op": "serial", "type": "t"})
            assert new.recv_json()["ids"] == ["000001"]
