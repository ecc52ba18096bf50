"""Web pages, retries and large bodies take no number that they should not."""
import http.client

import pytest

from rig.common import free_port

NEXT = "/getSerialNum?type=t"


def test_a_browser_takes_nothing_for_another_site(web):
    daemon = web(None)
    foreign = [{"Origin": "https://shop.example"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
               {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"},
               {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch"},
               *({"Host": host} for host in ("shop.example", "0.0.0.0:80", "localhost.shop.example",
                                             "127.0.0.1.shop.example", "[::]:80", ""))]
    for headers in foreign:
        assert daemon.fetch("/v1/serial", "POST", '{"type":"t"}', **headers)[0] == 403, headers
        for path in NEXT, "/api/segment/get/t", "/tinyid/id/nextId?bizType=t", "/metrics":
            assert daemon.fetch(path, **headers)[0] == 403, (path, headers)
        assert daemon.fetch("/healthz", **headers)[0] == 200

    own = [{"Sec-Fetch-Site": "none"}, {"Origin": f"http://127.0.0.1:{daemon.port}", "Sec-Fetch-Site": "same-origin"},
           *({"Host": host} for host in ("LocalHost:8080", "127.0.0.2", "[::1]:80"))]
    assert [int(daemon.fetch(NEXT, **headers)[1]) for headers in own] == [1, 2, 3, 4, 5]


def test_http_hosts_lists_further_names(web):
    daemon = web(None, "--http-hosts", "ids.example, Proxy:80", "--http-hosts", "third")
    assert [daemon.fetch(NEXT, Host=host)[1] for host in ("IDS.example:8080", "proxy", "third")] == [
        "000001", "000002", "000003"]

    status, message = daemon.fetch(NEXT, Host="fourth")
    assert status == 403 and "http_hosts" in message
    assert daemon.fetch(NEXT, Host="third", Origin="http://shop.example")[0] == 403


def test_a_token_is_good_from_any_site(web, folder):
    (folder / "token").write_text("0123456789abcdef")
    daemon = web(None, "--http-token-file", f"{folder}/token")
    headers = {"Host": "ids.example", "Origin": "https://shop.example", "Authorization": "Bearer 0123456789abcdef"}
    assert daemon.fetch(NEXT, **headers) == (200, "000001")


def test_off_loopback_any_host_will_do_but_no_other_site(start):
    port = free_port()
    start(None, "--http", f"0.0.0.0:{port}", "--http-open", "yes")
    for status, headers in (200, {"Host": "ids.example"}), (403, {"Origin": "https://shop.example"}):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        connection.request("GET", NEXT, headers=headers)
        assert connection.getresponse().status == status


@pytest.mark.parametrize("chunked", [True, False])
def test_a_body_that_is_too_large_gets_413(web, chunked):
    daemon = web(None)
    for size, status in (256 << 10, 200), ((256 << 10) + 1, 413), (20 << 20, 413):
        body = b'{"type":"t"}'.ljust(size)
        assert daemon.fetch("/v1/serial", "POST", iter([body]) if chunked else body)[0] == status
    assert daemon.fetch(NEXT) == (200, "000002")


def test_a_connection_serves_on_after_a_large_chunked_body(web):
    connection = http.client.HTTPConnection("127.0.0.1", web(None).port, timeout=30)
    connection.request("POST", "/v1/serial", iter([bytes(300000)]))
    assert b"too large" in connection.getresponse().read()

    connection.request("GET", NEXT)
    assert connection.getresponse().read() == b"000001"


def test_a_key_is_found_after_its_type_has_become_cached(web, store):
    daemon = web(store)
    daemon.ok("serial.define", type="t", format="{scope}-{seq}", mode="strict", unique="scope")
    daemon.one("serial", type="t", scope="a", key="pair", count=1)
    daemon.ids("serial", type="t", scope="b", key="pair", count=2)
    daemon.ok("serial.define", type="t", mode="cached")

    replies = [daemon.fetch(f"{NEXT}&scope=a&key={key}")[1] for key in ("new", "pair", "new", "pair")]
    assert replies == ["a-2", "a-1", "a-3", "a-1"]
    assert daemon.fetch(f"{NEXT}&scope=b&key=pair")[0] == 409


def test_a_type_that_has_no_keys_needs_no_store_to_pass_one_over(web, freezable):
    daemon = web(freezable, "--deadline-ms", "3000")
    daemon.ok("serial.define", type="t", format="T{seq}")
    assert daemon.fetch(f"{NEXT}&key=k") == (200, "T1")
    with freezable.frozen():
        assert daemon.fetch(f"{NEXT}&key=k") == (200, "T2")

    daemon.ok("serial.define", type="t", mode="strict")
    first = daemon.fetch(f"{NEXT}&key=k")
    daemon.ok("serial.define", type="t", mode="cached")
    assert daemon.fetch(f"{NEXT}&key=other")[1] != first[1] and daemon.fetch(f"{NEXT}&key=k") == first
