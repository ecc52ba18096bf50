"""The Redis port, through real clients and against a real Redis."""
import contextlib
import random
import socket
import subprocess

import pytest
import redis

from helpers import assert_unique, flat, in_parallel
from rig.common import BUILD, eventually, free_port


@pytest.fixture
def door(start):
    def serve(store, *flags):
        port = free_port()
        daemon = start(store, "--redis", f"127.0.0.1:{port}", *flags)
        daemon.port, daemon.redis = port, redis.Redis("127.0.0.1", port)
        return daemon
    return serve


@pytest.fixture
def real(folder):
    port = free_port()
    with subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder],
                          stdout=subprocess.DEVNULL) as process:
        client = redis.Redis("127.0.0.1", port)
        client.port = port
        eventually(lambda: subprocess.run(["redis-cli", "-p", str(port), "ping"], capture_output=True).returncode == 0)
        yield client
        process.kill()


def dial(port):
    return socket.create_connection(("127.0.0.1", port), timeout=30)


def rest(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def talk(port, *pieces):
    with dial(port) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            connection.sendall(piece)
        connection.shutdown(socket.SHUT_WR)
        return rest(connection)


def encode(line):
    words = line.encode().split()
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


def test_replies_are_those_of_a_real_redis(door, real, store):
    daemon, rng = door(store), random.Random(1)
    lines = ["PING", "ping hello", "ECHO 订单", "CLIENT GETNAME", "CLIENT SETNAME app", "CLIENT GETNAME", "SELECT 0",
             "INCR", "INCRBY a x", "GET a b", "EXEC", "DISCARD", "MULTI", "MULTI", "INCR m", "GET m", "EXEC",
             "MULTI", "INCR m", "INCR", "EXEC", "MULTI", "INCR m", "DISCARD", "MULTI", "EXEC", "TTL m", "SETNX z 0",
             "SET y 1 NX EX", "GET y"]
    for _ in range(1500):
        key = rng.choice("abcdefghijkz")
        lines.append(rng.choice([f"INCR {key}"] * 4 + [
            f"incrby {key} {rng.choice([1, 2, 150, 700])}", f"GET {key}", f"EXISTS {key} m none", f"SETNX {key} 50",
            f"SET {key} 7 NX"]))
    script = b"".join(map(encode, [*lines, "QUIT"]))
    assert talk(daemon.port, script).split(b"\r\n") == talk(real.port, script).split(b"\r\n")


def test_real_clients_at_their_defaults(door, start, folder):
    daemon = door(None)
    client = redis.Redis("127.0.0.1", daemon.port, db=1, client_name="shop", password="an old one")
    assert [client.incr("订单"), client.incrby("订单", 10), client.get("订单"), client.info()["role"]] == [
        1, 11, b"11", "master"]
    for transaction in True, False:
        pipeline = client.pipeline(transaction)
        for _ in range(20000):
            pipeline.incr(f"p{transaction}")
        assert pipeline.expire("p", 60).ttl("p").execute() == [*range(1, 20001), False, -1]

    def run(*words):
        return subprocess.run([*words[:1], "-p", str(daemon.port), *words[1:]],
                              capture_output=True, text=True, check=True)
    assert run("redis-cli", "-3", "INCR", "cli").stdout == "1\n"
    assert run("redis-cli", "-3", "GET", "none").stdout == "\n"
    assert not run("redis-benchmark", "-q", "-n", "6400", "-P", "16", "INCR", "load").stderr
    assert int(client.get("load")) >= 6400

    start(None, "--redis", f"{folder}/redis")
    assert subprocess.check_output([BUILD / "hiredis_driver", folder / "redis"], text=True).split() == [
        "1", "42", "50", "FORBIDDEN"]
    assert daemon.ok("stats")["requests_by_listener"]["redis"] > 46000


def test_nothing_lowers_a_counter_and_it_outlives_a_crash(door, store):
    daemon = door(store)
    assert daemon.redis.incrby("n", 5) == 5
    for command in "SET n 0", "DEL n", "DECR n", "FLUSHALL", "INCRBY n -1", "INCRBY n 0", "GETSET n 1", "SET n 1 XX":
        assert b"nothing lowers a counter" in talk(daemon.port, encode(command))
    daemon.kill()
    daemon.start()
    again = redis.Redis("127.0.0.1", daemon.port)
    assert not again.setnx("n", 0) and 5 <= int(again.get("n")) < again.incr("n")


def test_every_generator_and_its_errors(door):
    daemon = door(None)
    daemon.ok("serial.define", type="inv", format="I{scope}-{seq:1}", mode="gapless")
    daemon.ok("rule.define", type="d", rule="1|1", register=True, fill=True)
    daemon.ok("layout.define", layout="own", fields="time:41,node:7,sequence:9,shard:4", epoch="2025-01-01")
    ask = daemon.redis.execute_command
    assert ask("PK.SERIAL", "inv", "scope", "a", "KEY", "k", "count", 2) == [b"Ia-1", b"Ia-2"]
    assert ask("pk.code", "d", "count", 2, "label", "x") == [b"1", b"2"]
    assert [int(value) % 16 for value in ask("PK.ID", "layout", "own", "fields", '{"shard":3}', "count", 2)] == [3, 3]
    daemon.ok("serial.void", type="inv", value="Ia-1", reason="r")
    for line, starts in [("INCR inv", b"-BAD_REQUEST"), ("GET inv", b"-CONFLICT"), ("PK.CODE d count 8", b"-EXHAUSTED"),
                         ("PK.SERIAL inv scope", b"-BAD_REQUEST"), ("PK.ID colour red", b"-BAD_REQUEST"),
                         ("PK.SERIAL inv scope a key k count 2", b"-CONFLICT"), ("HSET a b c", b"-ERR unknown")]:
        assert talk(daemon.port, encode(line)).startswith(starts), line
    daemon.ok("serial.define", type="order", format="O{seq}")
    assert b"has a format" in talk(daemon.port, encode("INCR order")) and daemon.one("serial", type="order") == "O1"


def test_incrby_is_consecutive_when_daemons_share_a_key(door, store):
    daemons = [door(store, "--step", "7", "--outage-seconds", "0") for _ in range(3)]

    def take(n):
        client, numbers = redis.Redis("127.0.0.1", daemons[n % 3].port), []
        for size in random.Random(n).choices([1, 3, 20], k=60):
            last = client.incrby("n", size)
            numbers += range(last - size + 1, last + 1)
            assert int(daemons[(n + 1) % 3].redis.get("n")) >= last
        return numbers
    assert_unique(flat(in_parallel(6, take)))


def test_a_waiting_command_delays_only_its_own_connection(door, freezable):
    daemon = door(freezable)
    daemon.redis.incr("warm")
    with dial(daemon.port) as waiting, dial(daemon.port) as leaving:
        with freezable.frozen():
            waiting.sendall(b"INCR warm\r\nINCR cold\r\nPING\r\nQUIT\r\n")
            assert waiting.recv(100) == b":2\r\n"
            leaving.sendall(b"INCR other\r\nGET warm\r\n")
            leaving.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1, 0, 0, 0, 0, 0, 0, 0]))
            leaving.close()
            assert daemon.redis.incr("warm") == 3
        assert rest(waiting) == b":1\r\n+PONG\r\n+OK\r\n"


def test_split_inline_and_malformed_input(door):
    port = door(None).port
    whole = encode("INCR a") + b"\r\n*0\r\nincr   'a'\nECHO \"x \\\" y\"\r\n" + encode("INCRBY a 10")
    assert talk(port, *(whole[i:i + 1] for i in range(len(whole)))) == b':1\r\n:2\r\n$5\r\nx " y\r\n:12\r\n'
    for bad in [b"*1\r\n+PING\r\n", b"*x\r\n\r\n", b"*1\r\n$-1\r\n", b"*1\r\n$2\r\nPING\r\n", b"*999\r\n", b'ECHO "a\n',
                b"*2\r\n$4\r\nECHO\r\n$300000\r\n", b"a" * 16384, b"POST / HTTP/1.1\r\n\r\nINCR a\r\n"]:
        assert talk(port, b"PING\r\n" + bad).startswith(b"+PONG\r\n-ERR Protocol error: "), bad
    hostile = talk(port, b"*2\r\n$4\r\nINCR\r\n$3\r\na\0b\r\n*1\r\n$7\r\nx\r\n+OK\xff\r\nGET a\r\n").split(b"\r\n")
    assert [line[:4] for line in hostile] == [b"-BAD", b"-ERR", b"$2", b"12", b""]


def test_connections_and_unread_replies_are_bounded(door):
    daemon = door(None, "--redis-connections", "3")
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(dial(daemon.port)) for _ in range(4)]
        assert rest(held[3]) == b"-ERR max number of clients reached\r\n"
        eventually(lambda: "limit_near" in daemon.alerts())
        with pytest.raises(ConnectionError):
            for _ in range(2000):
                held[0].sendall(encode("ECHO " + "x" * 200000))
    assert "redis_client_cut" in daemon.log()
    assert eventually(lambda: talk(daemon.port).strip() == b"") and daemon.redis.ping()


def test_tokens_guard_the_port(door, make, folder):
    assert "tokens_file" in make(None, "--redis", "0.0.0.0:1").fails_to_start()
    (folder / "tokens").write_text(f"a-token-for-the-shop issue shop shop:*\n{'long' * 300} issue other\n")
    port = door(None, "--tokens-file", str(folder / "tokens")).port
    replies = talk(port, b"INCR shop:a\nHELLO 3\nAUTH wrong\nAUTH me a-token-for-the-shop\nINCR shop:a\nGET bank:a\n")
    assert [line.split()[0] for line in replies.splitlines()] == [
        b"-NOAUTH", b"-NOAUTH", b"-WRONGPASS", b"+OK", b":1", b"-FORBIDDEN"]
    assert talk(port, encode("AUTH " + "long" * 300) + b"PING\n") == b"+OK\r\n+PONG\r\n"
    assert talk(port, b"HELLO 3 AUTH default a-token-for-the-shop\nGET shop:b\n").endswith(b"*0\r\n_\r\n")


def test_counters_are_taken_over_from_a_real_redis(door, real, store):
    daemon = door(store)
    real.mset({**{f"id:{n}": n for n in range(3000)}, "id:name": "1.2E+11", "ID:7": 900, "other": 5})
    real.lpush("id:list", 1)
    command = ["take-over", "redis", "--from", f"127.0.0.1:{real.port}", "--match", "[iI][dD]:*", "--margin", "100"]
    assert "counters: 3001" in daemon.command(*command, "--dry-run").stdout and store.seeds() == []
    daemon.ok("serial.define", type="id:1500", format="{scope}-{seq}")
    said = daemon.command(*command).stderr
    assert (said.count("passed over"), said.count("'id:1500' counts by period or scope")) == (2, 1)
    real.flushall()
    assert [daemon.redis.incr(key) for key in ("id:0", "id:2999", "id:7", "other")] == [101, 3100, 1001, 1]
    assert "no counter" in daemon.command(*command, status=1).stderr


@pytest.mark.parametrize("flag", ["--redis", "--http"])
def test_connections_leave_descriptors_for_the_store_and_the_console(make, flag):
    port = free_port()
    daemon = make(None, flag, f"127.0.0.1:{port}")
    daemon.prefix = ["prlimit", "--nofile=256:256"]
    daemon.start()
    held = [dial(port) for _ in range(300)]
    assert rest(held[-1]) in (b"", b"-ERR max number of clients reached\r\n")
    assert daemon.command("serial", "t").stdout == "000001\n"
    for each in held:
        each.close()
