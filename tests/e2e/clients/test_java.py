"""What the Java client does beyond the cases that every client shares. Scenes.java acts, and this judges."""
import signal
import subprocess

from helpers import assert_unique
from rig.clients import QUICK_JAVA, make_certificate


def scene(name, daemon, *more):
    return subprocess.check_output([*QUICK_JAVA, "Scenes", name, daemon.url, daemon.token, *more],
                                   encoding="utf-8", timeout=120).splitlines()


def test_threads_share_a_client_and_a_lease(serve):
    daemon = serve()
    daemon.ok("serial.define", type="t", format="N{seq:9}x")
    values = scene("threads", daemon)

    assert_unique(values)
    assert len(values) == 8000 and {len(value) for value in values} == {11}
    assert daemon.ok("stats")["totals"]["serial"]["requests"] == 160 + -(-8000 // 97)


def test_those_who_wait_for_a_refill_share_its_failure(serve):
    daemon = serve()
    daemon.signal(signal.SIGSTOP)
    failures = scene("silence", daemon)
    assert len(failures) == 6 and len(set(failures)) == 1


def test_the_gapless_helper_voids_only_once_the_draft_is_discarded(serve):
    daemon = serve()
    daemon.ok("serial.define", type="invoice", format="I{seq}", mode="gapless", unique="scope")

    assert scene("gapless", daemon) == ["I1", "I2 0", "I3 0", "I4 1", "[I2]"]
    rows = daemon.ok("serial.audit", type="invoice", scope="acme")["rows"]
    assert [row["state"] for row in rows] == ["issued", "void", "issued", "issued"]


def test_operations_replies_and_errors(serve):
    daemon = serve()
    daemon.ok("serial.define", type="dated", format="{yyyy}-{seq}", mode="gapless", unique="scope")
    daemon.ok("layout.define", layout="sharded", fields="time:41,shard:4,node:7,sequence:11", epoch="2025-01-01")
    daemon.ok("seed.raise", type="top", value=2**63 - 3)
    lines = scene("operations", daemon)

    assert lines[:5] == ["[2025-1, 2025-2]", "2025-03-01 2 null", "true", "5", str(2**63 - 2)]
    assert [line.split()[0] for line in lines[5:]] == ["BadRule", "BadRequest", "Conflict", "BadRequest",
                                                       *["IllegalArgumentException"] * 4]
    assert "secret" not in "".join(lines)


def test_https_is_verified(serve, folder):
    trusted, untrusted = scene("https", serve(None, *make_certificate(folder)), folder / "own.pem")
    assert trusted == "000001" and untrusted.startswith("Unreachable")


def test_the_spring_bean(serve):
    snowflake, serial, code = " ".join(scene("spring", serve())).split()
    assert (int(snowflake) >> 56, serial, code) == (1, "000001", "0101")
