"""/openapi.json is true of real requests and replies, and Idempotency-Key is the same as `key`."""
import json
import re

import jsonschema
import pytest

from rig.daemon import pkseed

TOKEN = "an-application-0123456789"
ACME = {"type": "invoice", "scope": "acme"}
TREE = {"type": "dept", "scope": "acme"}
REQUESTS = [
    ("ping", {"tag": [1]}), ("id", {"count": 2}), ("decode", {"id": "72059337460328103"}),
    ("serial", {"type": "plain"}), ("serial.last", {"type": "plain"}), ("serial.last", {"type": "unused"}),
    ("serial.start", {"type": "other", "after": 5}), ("serial.lease", {"type": "plain", "count": 10}),
    ("scope.add", {"scope": "acme"}), ("serial.define", {**ACME, "format": "A{yyyy}-{seq}", "zone": "Asia/Tokyo"}),
    ("serial.define", {**ACME, "format": "B{yyyy}-{seq}", "effective": "2090-01-01"}),
    ("serial", {**ACME, "key": "k", "count": 3, "date": "2025-03-01"}), ("serial.peek", ACME),
    ("serial.void", {**ACME, "value": "A2025-1", "to": "A2025-2", "reason": "spoiled", "dry_run": True}),
    ("serial.void", {**ACME, "key": "k", "reason": "spoiled"}),
    ("serial", {**ACME, "key": "k", "count": 3, "date": "2025-03-01"}), ("serial.lookup", {**ACME, "key": "k"}),
    ("serial.unvoid", {**ACME, "value": "A2025-1", "reason": "a slip"}),
    ("serial.lookup", {"type": "invoice", "value": "A2025-1"}),
    ("serial.skip", {**ACME, "next": "A2025-9", "reason": "a new till", "confirm": "A2025-9"}),
    ("serial.audit", {**ACME, "period": "2025"}), ("serial.audit", {**ACME, "period": "2025", "after": 1}),
    ("serial.audit", {"type": "invoice", "from": "2025-01-01", "to": "2025-12-31"}),
    ("serial.close", {**ACME, "before": "2025-04-01"}),
    ("range.add", {"type": "granted", "first": 5, "last": 9, "reference": "R1", "valid_until": "2090-01-01"}),
    ("serial", {"type": "granted", "key": "k"}), ("serial.audit", {"type": "granted"}),
    ("code", {**TREE, "label": "Sales"}), ("code", TREE), ("code", {**TREE, "parent": "01"}),
    ("code.claim", {**TREE, "code": "07"}), ("code.label", {**TREE, "code": "02", "label": "Stores"}),
    ("code.move", {**TREE, "code": "0101", "parent": "02"}), ("code.explain", {**TREE, "code": "0101"}),
    ("code.explain", {"type": "loose", "rule": "2|2", "code": "01"}), ("code.children", TREE),
    ("code.find", {**TREE, "text": "0"}), ("code.find", {"type": "dept", "text": "s", "all_scopes": True}),
    ("code.retire", {**TREE, "code": "07"}), ("code.restore", {**TREE, "code": "07"}), ("code.export", TREE),
    ("scope.show", {"scope": "acme"}),
    *((op, {}) for op in "seeds segments rules serials layouts closings scopes scope.serials ranges daemons log events"
      " status stats doctor".split())]


def closed(schema):
    """Later releases may add fields, but this one must describe all of its own."""
    if not isinstance(schema, dict):
        return schema

    schema = {name: closed(value) for name, value in schema.items()}
    return {"additionalProperties": False, **schema} if schema.get("type") == "object" else schema


@pytest.fixture
def served(web, store, folder):
    (folder / "tokens").write_text(f"{TOKEN} issue+read+manage+configure app\n")
    daemon = web(store, "--tokens-file", f"{folder}/tokens")
    daemon.ok("serial.define", type="invoice", format="{yyyy}-{seq}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="granted", mode="gapless", ranges=True)
    daemon.ok("rule.define", type="dept", rule="2|2", register=True)
    return daemon


def test_real_requests_and_replies_fit_the_description(served):
    assert served.fetch("/openapi.json")[0] == 401
    description = json.loads(served.fetch("/openapi.json", Authorization=f"Bearer {TOKEN}")[1])
    assert served.headers["Content-Type"] == "application/json"
    assert description["openapi"] == "3.1.0" and description == json.loads(pkseed("--openapi").stdout)

    def check(value, body):
        name = body["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        jsonschema.validate(value, closed(description["components"]["schemas"][name]), jsonschema.Draft202012Validator)

    def send(op, fields):
        status, text = served.fetch(f"/v1/{op}", "POST", json.dumps(fields), Authorization=f"Bearer {TOKEN}")
        responses = description["paths"][f"/v1/{op}"]["post"]["responses"]
        check(json.loads(text), responses.get(str(status), responses["default"]))
        return status, text

    for op, fields in REQUESTS:
        check(fields, description["paths"][f"/v1/{op}"]["post"]["requestBody"])
        assert send(op, fields)[0] == 200, op

    assert {f"/v1/{op}" for op, _ in REQUESTS} == set(description["paths"])
    assert [send("serial", fields)[0] for fields in ({}, {**ACME, "key": "k"})] == [400, 409]


def test_every_operation_that_needs_no_admin_is_described():
    sections = re.findall(r"(?ms)^### `(.*?)`$(.*?)(?=^#|\Z)", pkseed("--reference").stdout)
    for_applications = {name for name, text in sections if re.search("`(issue|read|manage|configure)`", text)}

    assert {f"/v1/{name}" for name in for_applications} == set(json.loads(pkseed("--openapi").stdout)["paths"])


def test_the_idempotency_key_is_the_key(web):
    daemon = web(None)
    daemon.ok("serial.define", type="t", mode="gapless")

    def post(op, header, **fields):
        reply = json.loads(daemon.fetch(f"/v1/{op}", "POST", json.dumps(fields), **{"Idempotency-Key": header})[1])
        return reply.get("ids") or reply.get("message") or reply["ok"]

    first = daemon.ids("serial", type="t", key='a "b" \\c')
    assert post("serial", 'a "b" \\c', type="t") == post("serial", r'"a \"b\" \\c"  ', type="t") == first
    assert post("serial", "k", type="t", key="k") == ["000002"]
    assert daemon.fetch("/getSerialNum?type=t", **{"Idempotency-Key": '"k"'}) == (200, "000002")
    assert [daemon.fetch("/getCode?type=d&rule=2", **{"Idempotency-Key": "k"})[1] for _ in range(2)] == ["01", "01"]

    assert "differs" in post("serial", "k", type="t", key="other")
    for header in '"k', '"k"x', r'"\k"', '"k\\':
        assert "not quoted rightly" in post("serial", header, type="t")
    assert "is empty" in post("serial", '""', type="t")
    assert "longer than 128" in post("serial", "k" * 129, type="t")
    assert "not UTF-8" in post("serial", "\xff", type="t")
    assert "cached" in post("serial", "k", type="plain")
    assert "takes no Idempotency-Key" in post("id", "k")

    assert post("serial.peek", "k", type="t") is True
    assert daemon.fetch("/getId", **{"Idempotency-Key": "k"})[0] == 200
    assert daemon.ok("serial.audit", type="t")["issued"] == 2


def test_a_retry_key_counts_only_on_a_strict_type(daemon):
    for mode in "strict", "gapless":
        daemon.ok("serial.define", type=mode, mode=mode)

    assert [daemon.one("serial", type="strict", retry_key=key) for key in "aab"] == ["000001", "000001", "000002"]
    assert daemon.one("serial", type="strict", key="c", retry_key="a") == "000003"
    assert [daemon.one("serial", type="cached", retry_key="a") for _ in range(2)] == ["000001", "000002"]
    assert "needs 'key'" in daemon.refused("bad_request", "serial", type="gapless", retry_key="a")
