import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import assert_unique
from rig.common import ROOT, eventually, free_port


def test_the_reference_and_leaf_routes(web, store):
    daemon = web(store)
    assert int(daemon.fetch("/getId")[1]) >> 56 == 1
    assert daemon.fetch("/getSerialNum?type=%E8%AE%A2+x&_=1") == (200, "000001")
    assert daemon.headers["Content-Type"].startswith("text/plain")
    assert daemon.one("serial", type="订 x") == "000002"
    assert daemon.fetch("/getCode?type=d&parentCode=&rule=2|2|2") == (200, "01")
    assert daemon.fetch("/getCode?type=d&parentCode=01&rule=2%7C2%7C2") == (200, "0101")
    assert daemon.fetch("/api/segment/get/leaf-segment-test") == (200, "1")
    assert int(daemon.fetch("/api/snowflake/get/any")[1]) >> 12 & 1023 == 1
    status, body = daemon.fetch("/v1/serial", "POST", '{"type":"j","count":2,"tag":1}')
    assert (status, json.loads(body)) == (200, {"ok": True, "ids": ["000001", "000002"], "tag": 1})
    assert daemon.fetch("/v1/id", "POST")[0] == 200


def test_errors_have_fitting_statuses_and_head_uses_nothing(web):
    daemon = web(None)
    daemon.ids("code", type="full", rule="1", count=9)
    for status, error, request in [
            (400, "bad_request", ["/getSerialNum"]), (400, "bad_request", ["/getSerialNum?type=%FF"]),
            (400, "bad_request", ["/getSerialNum?type=a%0D%0AX:%20y"]),
            (400, "bad_request", ["/api/segment/get/a%00b"]),
            (400, "bad_rule", ["/getCode?type=d&rule=2,2"]), (404, "not_found", ["/getCode?type=d"]),
            (409, "exhausted", ["/getCode?type=full&rule=1"]), (404, "not_found", ["/nowhere"]),
            (405, "bad_request", ["/getId", "DELETE"]), (405, "bad_request", ["/v1/id"]),
            (400, "bad_request", ["/v1/id", "POST", "{"]),
            (400, "bad_request", ["/v1/id", "POST", '{"op":"seeds"}']),
            (403, "forbidden", ["/v1/seed.raise", "POST", '{"type":"t","value":9}']),
            (403, "forbidden", ["/v1/seeds", "POST"])]:
        got, body = daemon.fetch(*request)
        assert got == status and error in body, (request, got, body)
    assert daemon.fetch("/getSerialNum?type=t", "HEAD") == (200, "")
    assert [row["type"] for row in daemon.ok("seeds")["rows"]] == ["full-1-"]


def test_ab_with_100_clients(web, store):
    daemon = web(store)
    report = subprocess.run(["ab", "-v", "2", "-c", "100", "-n", "10000",
                             f"http://127.0.0.1:{daemon.port}/getSerialNum?type=t"],
                            capture_output=True, text=True, check=True).stdout
    assert re.search(r"Failed requests: +0\n", report) and "Non-2xx" not in report
    values = re.findall(r"^\d{6}$", report, re.M)
    assert len(values) == 10000
    assert_unique(values)


def test_a_waiting_request_holds_up_no_other(web, freezable):
    daemon = web(freezable, "--outage-seconds", "1", "--deadline-ms", "4000")
    daemon.fetch("/getSerialNum?type=t")
    assert daemon.fetch("/readyz") == (200, "ready\n")
    with freezable.frozen(), ThreadPoolExecutor() as pool:
        waiting = pool.submit(daemon.fetch, "/getCode?type=d&rule=2")
        eventually(lambda: daemon.ok("status")["waiting"])
        assert daemon.fetch("/getSerialNum?type=t") == (200, "000002") and not waiting.done()
        assert waiting.result()[0] == 503 and daemon.headers["Retry-After"] == "1"
        eventually(lambda: daemon.fetch("/readyz")[0] == 503)
        assert daemon.fetch("/healthz") == (200, "alive\n")
        with socket.create_connection(("127.0.0.1", daemon.port)) as leaver:
            leaver.sendall(b"GET /getCode?type=d&rule=2 HTTP/1.1\r\n\r\n")
            eventually(lambda: daemon.ok("status")["waiting"])
    daemon.stop()


def test_slow_idle_and_oversized_requests_are_bounded(web):
    daemon = web(None, "--http-idle-seconds", "1")

    def connect():
        return socket.create_connection(("127.0.0.1", daemon.port), timeout=20)
    with connect() as idle, connect() as slow:
        slow.sendall(b"GET /getId HTTP/1.1\r\nX: ")
        with pytest.raises(ConnectionError):
            eventually(lambda: slow.sendall(b"x"))
        assert idle.recv(1) == b""
    for request, status in [(b"POST /v1/id HTTP/1.1\r\nContent-Length: 999999\r\n\r\n", b"413"),
                            (b"GET /getId HTTP/1.1\r\nX: " + b"x" * 9000 + b"\r\n\r\n", b"431")]:
        with connect() as large:
            large.sendall(request)
            assert large.recv(100).split()[1] == status


def test_off_loopback_needs_a_token_or_a_waiver(web, make, folder):
    assert "http_token_file" in make(None, "--http", f"0.0.0.0:{free_port()}").fails_to_start()
    (folder / "token").write_text("short")
    flags = "--http-token-file", f"{folder}/token"
    assert "16 characters" in make(None, "--http", f"127.0.0.1:{free_port()}", *flags).fails_to_start()
    (folder / "token").write_text("0123456789abcdef\n")
    daemon = web(None, *flags)
    for headers in {}, {"Authorization": "Bearer 0123456789abcdeX"}, {"Authorization": "Bearer 0"}:
        assert daemon.fetch("/getId", **headers)[0] == daemon.fetch("/metrics", **headers)[0] == 401
    assert daemon.fetch("/getId", Authorization="Bearer 0123456789abcdef")[0] == 200
    assert daemon.fetch("/healthz")[0] == 200 and "0123456789abcdef" not in daemon.log()


def test_metrics_are_clean_and_their_series_fixed(web):
    daemon = web(None)
    before = daemon.fetch("/metrics")[1]
    for number in range(30):
        daemon.ids("serial", type=f'"t{number}\\', count=2)
    daemon.ask("nope")
    after = daemon.fetch("/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=after, text=True, check=True)
    assert before.count("\n") == after.count("\n")
    for line in ('pkseed_values_issued_total{generator="serial"} 60', 'pkseed_errors_total{error="bad_request"} 1',
                 'pkseed_request_duration_seconds_bucket{generator="serial",le="+Inf"} 30'):
        assert line in after.splitlines()
    rules, manual = (ROOT / "docs/prometheus/alerts.yml").read_text(), (ROOT / "docs/operations.md").read_text()
    for name in re.findall(r'pkseed_alert\{name="(\w+)"', after):
        assert f'name="{name}"' in rules and f"`{name}`" in manual
    for name in re.findall(r"# TYPE (\w+)", after):
        assert f"`{name}`" in manual


def test_the_alert_rules():
    done = subprocess.run(["promtool", "test", "rules", ROOT / "tests/e2e/alerts_test.yml"],
                          capture_output=True, text=True)
    assert done.returncode == 0 and "SUCCESS" in done.stdout, done.stdout + done.stderr


def ask_raw(connection, request):
    connection.sendall(request)
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read().decode()


@pytest.mark.parametrize("pool", [5, 300])
def test_at_the_limit_health_is_answered_and_afterwards_everything(web, pool):
    daemon = web(None, "--http-connections", "5")
    for _ in range(3):
        held = [socket.create_connection(("127.0.0.1", daemon.port), timeout=20) for _ in range(pool)]
        assert all(ask_raw(each, b"GET /getId HTTP/1.1\r\nHost: localhost\r\n\r\n")[0] == 200 for each in held[:5])
        assert daemon.fetch("/healthz") == (200, "alive\n") and daemon.alerts() == ["limit_near"]
        daemon.signal(signal.SIGSTOP)  # so that they close together
        for each in held:
            each.close()
        daemon.signal(signal.SIGCONT)
        assert daemon.fetch("/getId")[0] == 200


def test_headers_are_served_up_to_8_kb_and_no_number_goes_without_its_reply(web):
    daemon, served = web(None), 0
    start = b"GET /getSerialNum?type=t HTTP/1.1\r\nHost: localhost\r\n"
    for name in b"X: ", b"Cookie: a=", b"Cookie: " + b"c=1; " * 90 + b"a=":
        for size in [4000, 7800, 8192, 8193, *range(8500, 40000, 1500)]:
            with socket.create_connection(("127.0.0.1", daemon.port), timeout=20) as connection, \
                    contextlib.suppress(*([ConnectionError] if size > 16000 else [])):
                status, _ = ask_raw(connection, (start + name).ljust(size - 4, b"x") + b"\r\n\r\n")
                assert status == (200 if size <= 8192 else 431), (name[:12], size)
                served += status == 200
    assert int(daemon.one("serial", type="t")) == served + 1


def test_a_request_may_name_its_whole_url(web):
    assert web(None).fetch("http://localhost/getSerialNum?type=t") == (200, "000001")


def test_two_tenants_keys_never_share_a_number_on_a_plain_route(web):
    daemon = web(None)
    daemon.ok("serial.define", type="t", mode="strict")
    assert daemon.fetch("/getSerialNum?type=t&scope=a") == (200, "000001")
    assert daemon.fetch("/getSerialNum?type=t&scope=a&key=k")[0] == 400
