"""A limited token, on every route, finds no way to reach or learn of what is another's."""
import json
import re

import redis

from rig.common import ROOT

TOKEN = "a-limited-token-0123456789"
TABLE = (ROOT / "common/protocol/operations.c").read_text()
OPERATIONS = re.findall(r'\[OP_\w+\] = \{"([a-z.]+)"', TABLE)
SAMPLES = {"code": "01", "text": "x", "label": "x", "value": "1", "reason": "x", "last": "1", "key": "k",
           "before": "2020-01-01", "after": 1, "to": "x", "rule": "2", "id": "1", "rows": [], "codes": [],
           "source": "leaf", "layout": "x", "fields": "x", "epoch": "x"}


def limited(web, folder, limits):
    (folder / "tokens").write_text(f"{TOKEN} admin app {limits}\n")
    daemon = web(None, "--tokens-file", str(folder / "tokens"), "--redis", f"{folder}/redis")

    def send(op, **fields):
        """Adds each field that is said to be missing."""
        while True:
            text = daemon.fetch(f"/v1/{op}", "POST", json.dumps(fields), Authorization=f"Bearer {TOKEN}")[1]
            missing = re.match(r"'(\w+)' is missing", json.loads(text).get("message", ""))
            if not missing or missing[1] not in SAMPLES:
                return text
            fields[missing[1]] = 1 if (op, missing[1]) == ("seed.raise", "value") else SAMPLES[missing[1]]
    return daemon, send


def test_no_route_tells_another_s_type_from_one_that_does_not_exist(web, folder):
    daemon, send = limited(web, folder, "billing-*")
    daemon.ok("serial.define", type="secret", format="secret-{seq}", mode="gapless")
    daemon.ok("rule.define", type="secret", rule="2", register=True)
    daemon.one("serial", type="secret", key="k")
    daemon.one("code", type="secret", label="secret")
    before = daemon.ok("seeds")["rows"]
    door = redis.Redis(unix_socket_path=f"{folder}/redis", password=TOKEN)

    def through_redis(*words):
        try:
            return str(door.execute_command(*words))
        except redis.ResponseError as error:
            return str(error)

    def everything(name):
        paths = [f"/getSerialNum?type={name}", f"/getCode?type={name}&rule=2", f"/api/segment/get/{name}", "/metrics",
                 *(f"/tinyid/id/{route}?bizType={name}" for route in ("nextId", "nextSegmentIdSimple"))]
        commands = [("INCR", name), ("GET", name), ("SETNX", name, 1), ("EXISTS", name), ("TYPE", name), ("KEYS", "*")]
        return [*(send(op, **fields) for op in OPERATIONS for fields in ({}, {"type": name}, {"filter": name})
                  if op not in ("id", "ping")),
                *(daemon.fetch(path, Authorization=f"Bearer {TOKEN}")[1] for path in paths),
                *(through_redis(*words) for words in commands)]
    replies = everything("secret")
    assert len(OPERATIONS) > 50 and replies == everything("absent") and "secret" not in "".join(replies)
    assert "secret" not in through_redis("INFO")
    assert [(row["type"], row["value"]) for row in daemon.ok("seeds")["rows"]] == [
        (row["type"], row["value"]) for row in before]
    assert json.loads(send("serial", type="billing-a"))["ids"] == ["000001"]


def test_a_scope_reaches_no_other_scope_s_numbers(web, folder):
    daemon, send = limited(web, folder, "scope=acme")
    daemon.ok("serial.define", type="inv", format="old{seq}", mode="gapless")
    daemon.one("serial", type="inv", key="secret-key")
    daemon.ok("serial.define", type="inv", format="{scope}-{seq:3}")
    daemon.one("serial", type="inv", scope="bolt", key="secret-key-2")

    assert json.loads(send("serial", type="inv", scope="acme", key="own"))["ids"] == ["acme-001"]
    replies = [send(op, type="inv", **scope, **fields) for op in OPERATIONS if op.startswith("serial")
               for scope in ({}, {"scope": "acme"}, {"scope": "bolt"})
               for fields in ({}, {"value": "bolt-001"}, {"value": "old1"}, {"period": "2020"})]
    assert [each for each in replies if "secret" in each or '"ok":true' in each and "bolt" in each] == []
    assert "bolt" not in send("serial.lookup", type="inv", scope="acme", key="secret-key-2")
    assert "bolt" not in send("serial", type="inv", scope="acme", key="secret-key-2")
    assert [daemon.ok("serial.lookup", type="inv", value=value)["state"] for value in ("old1", "bolt-001")] == [
        "issued", "issued"]


def test_a_lookup_without_a_scope_keeps_to_the_token_s_own(web, folder):
    daemon, send = limited(web, folder, "scope=ACME scope=beta")
    daemon.ok("serial.define", type="inv", format="{seq}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="all", format="{scope}-{seq}", mode="gapless")
    for scope in "acme", "beta", "secret":
        daemon.one("serial", type="inv", scope=scope, key="k")
        daemon.one("serial", type="all", scope=scope, key=scope)

    for fields in {"value": "1"}, {"key": "k"}:
        rows = json.loads(send("serial.lookup", type="inv", **fields))["rows"]
        assert [row["scope"] for row in rows] == ["acme", "beta"]
    assert json.loads(send("serial.lookup", type="all", value="secret-1"))["error"] == "forbidden"
