"""The Redis port, through real clients and against a real Redis."""
import contextlib
import random
import socket
import subprocess
import threading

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
def start_real(folder):
    with contextlib.ExitStack() as stack:
        def serve(*flags):
            port = free_port()
            process = stack.enter_context(subprocess.Popen(
                ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder, *flags],
                stdout=subprocess.DEVNULL))
            stack.callback(process.kill)
            ping = ["redis-cli", "-p", str(port), "ping"]
            eventually(lambda: subprocess.run(ping, capture_output=True).returncode == 0)
            client = redis.Redis("127.0.0.1", port)
            client.port = port
            return client
        yield serve


@pytest.fixture
def real(start_real):
    return start_real()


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


def replies(daemon, *lines):
    """Each reply's first word."""
    return [line.split()[0].decode() for line in talk(daemon.port, b"".join(map(encode, lines))).splitlines()]


def take_over(daemon, source, *flags, status=0):
    return daemon.command("take-over", "redis", "--from", f"127.0.0.1:{source.port}", "--match", "id:*", *flags,
                          status=status)


def test_replies_are_those_of_a_real_redis(door, real, store):
    daemon, rng = door(store), random.Random(1)
    lines = ["PING", "ping hello", "ECHO 订单", "CLIENT GETNAME", "CLIENT SETNAME app", "CLIENT GETNAME", "SELECT 0",
             "INCR", "INCRBY a x", "GET a b", "EXEC", "DISCARD", "MULTI", "MULTI", "INCR m", "GET m", "EXEC",
             "MULTI", "INCR m", "INCR", "EXEC", "MULTI", "INCR m", "DISCARD", "MULTI", "EXEC", "TTL m", "SETNX z 0",
             "SET y 1 NX EX", "SET y 1 NX EX junk", "SET y 1 NX PX 0", "SET y 1 EX 5 PX 5", "SET y 1 EX 5 KEEPTTL",
             "SET y 1 SOON", "SETEX y junk 1", "EXPIRE m junk", "EXPIRE y 5", "GET y", "SET x 5", "SET x 9", "INCR x",
             *(f"SETNX {key} 50" for key in "abc"), *(f"SET {key} 7 NX" for key in "def")]
    for _ in range(1500):
        key = rng.choice("abcdefghijkz")
        lines.append(rng.choice([f"INCR {key}"] * 4 + [
            f"incrby {key} {rng.choice([1, 2, 150, 700])}", f"GET {key}", f"EXISTS {key} m none", f"SETNX {key} 0",
            f"SET {rng.choice('abcdef')} 7 NX"]))
    script = b"".join(map(encode, [*lines, "QUIT"]))
    assert talk(daemon.port, script).split(b"\r\n") == talk(real.port, script).split(b"\r\n")


def test_a_pipeline_that_repeats_an_incr_gets_a_reply_for_each(door, real, store):
    daemon, rng = door(store, "--step", "20"), random.Random(2)
    daemon.ok("serial.define", type="exact", mode="strict")
    lines = []
    for _ in range(60):
        run = [f"INCR {rng.choice(['a', 'b', 'ab', 'exact'])}"] * rng.choice([1, 2, 19, 130, 300])
        lines += rng.choice([run, run, ["MULTI", *run, "EXEC"]]) + rng.choice([[], ["GET a"]])

    script = b"".join(map(encode, [*lines, "QUIT"]))
    assert talk(daemon.port, script).split(b"\r\n") == talk(real.port, script).split(b"\r\n")
    asked = sum(line not in ("MULTI", "EXEC") for line in lines)
    assert daemon.ok("stats")["requests_by_listener"]["redis"] == asked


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


def test_setnx_raises_a_counter_that_is_lower(door, store):
    daemon, other = door(store), door(store)
    assert replies(daemon, "INCR id", "SELECT 1", "SETNX id 50", "INCR id", "SET id 60 NX", "INCR id", "SETNX id 9",
                   "INCR id") == [":1", "+OK", ":0", ":51", "$-1", ":61", ":0", ":62"]
    assert other.redis.incr("id") >= 261  # higher if a further segment was reserved ahead
    assert replies(daemon, "SETNX id 5000", "INCR id") == [":0", ":5001"]
    eventually(lambda: int(other.ok("serial.last", type="id")["last"]) > 5000 and not other.ok("segments")["rows"][0][
        "remaining"])
    assert other.redis.incr("id") >= 5201
    assert len(daemon.ok("log", filter="serial.start")["rows"]) == 3


def test_setnx_reaches_lower_numbers_in_another_daemons_cache(door, store):
    daemon, other = door(store), door(store)
    for _ in "before", "after a reset":
        assert other.redis.incr("id") == 1
        assert not daemon.redis.setnx("id", 150)

        # It leaves its segment, whose size follows the traffic, and does not just count on to 151.
        assert eventually(lambda: (number := other.redis.incr("id")) > 150 and number) > 200
        other.ok("seed.reset", type="id", confirm="id")


def test_setnx_goes_no_further_than_incrby_and_leaves_a_gapless_series_alone(door):
    daemon = door(None)
    assert replies(daemon, "INCR n", "SETNX n 100000002", "INCR n", "SETNX n 100000002", "INCR n") == [
        ":1", "-CONFLICT", ":2", ":0", ":100000003"]
    daemon.ok("serial.define", type="inv", mode="gapless")
    daemon.one("serial", type="inv", key="a")
    assert replies(daemon, "SETNX inv 1", "SETNX inv 2", "SET inv 2") == [":0", "-CONFLICT", "-CONFLICT"]
    assert daemon.one("serial", type="inv", key="b") == "000002"


def test_setnx_before_every_incr_needs_no_store(door, freezable):
    daemon = door(freezable)
    assert replies(daemon, "INCR id", "SETNX id 1000", "INCR id") == [":1", ":0", ":1001"]
    with freezable.frozen():
        assert replies(daemon, *["SETNX id 1000", "INCR id"] * 2, "SETNX id 1003") == [
            ":0", ":1002", ":0", ":1003", ":0"]


def test_set_gives_an_initial_value_but_never_the_same_one_twice(door, store):
    """What Spring's RedisAtomicLong sends, with and without an initial value."""
    daemon = door(store)
    assert replies(daemon, "SET a 1000", "INCRBY a 1", "SET a 1000", "SET a 1001", "SET a 1050", "INCRBY a 1",
                   "WATCH a") == ["+OK", ":1001", "-CONFLICT", "-CONFLICT", "+OK", ":1051", "-ERR"]
    assert replies(daemon, "GET b", "SET b 0", "INCRBY b 1", "SETNX b 0") == ["$-1", "+OK", ":1", ":0"]
    outcomes = flat(in_parallel(6, lambda _: replies(daemon, "SET a 2000")))
    assert sorted(outcomes) == ["+OK", *["-CONFLICT"] * 5]


TRY_INIT, NEXT_ID = "3c1028765bf9c80606aa6fce12132bf9e3d5a9a1", "e57ac7b74498ebd39874c49d73184be9513f8789"


def test_redissons_id_generator_gets_blocks_and_other_scripts_fail(door, store):
    daemon = door(store)

    def run(digest, name, *values):
        return daemon.redis.evalsha(digest, 2, name, f"{{{name}}}:allocation", *values)
    assert [run(TRY_INIT, "a", 12, 300), run(NEXT_ID, "a"), run(TRY_INIT, "a", 12, 300), run(NEXT_ID, "a")] == [
        1, [12, 300], 0, [312, 300]]
    assert [run(NEXT_ID, "b"), daemon.redis.incr("b")] == [[1, 5000], 5001]
    blocks = flat(in_parallel(4, lambda _: [run(NEXT_ID, "a") for _ in range(10)]))
    assert_unique([number for first, size in blocks for number in range(first, first + size)])

    daemon.ok("serial.define", type="f", format="F{seq}")
    assert replies(daemon, f"EVALSHA {TRY_INIT} 2 f g 1 1", "EXISTS g", f"EVALSHA {TRY_INIT} 2 c d 1 0",
                   f"EVALSHA {NEXT_ID} 1 c", "EVALSHA 00 0", "EVAL return 0", "SCRIPT LOAD return", "MULTI",
                   f"EVALSHA {NEXT_ID} 2 c d", "INCR c", "EXEC") == [
        "-CONFLICT", ":0", "-BAD_REQUEST", "-ERR", "-NOSCRIPT", "-ERR", "-ERR", "+OK", "+QUEUED", "+QUEUED", "*2",
        "*2", ":1", ":5000", ":5001"]


def test_only_a_key_with_a_date_may_have_a_timeout(door):
    daemon = door(None)
    for key in ["o:20250131", "o:2025-12-15:42", "o:202501", "o250131", "o:2025013123", "31.01.2025",
                "o:20250131:1230"]:
        assert replies(daemon, f"SET {key} 5 NX EX 60", f"INCR {key}", f"EXPIRE {key} 60", f"SETEX {key} 60 9",
                       f"EXPIRE {key} 0") == ["+OK", ":6", ":0", "+OK", "-FORBIDDEN"], key
    for key in ["daily", "rate:user:17", "o:1738281600", "o:20250131120000", "o:202501311200", "o:2025-01-31T12:00",
                "o:2025:01:31:12:00:00"]:
        assert replies(daemon, f"SET {key} 1 NX EX 60", f"SETEX {key} 60 1", f"INCR {key}", f"EXPIRE {key} 60",
                       f"PEXPIREAT {key} 4000000000000 NX") == ["-FORBIDDEN"] * 2 + [":1"] + ["-FORBIDDEN"] * 2, key


def test_what_a_browser_sends_runs_no_command(door):
    daemon = door(None)
    for first in [b"POST / HTTP/1.1\r\n", b"GET /a HTTP/1.1\r\n", b"OPTIONS * HTTP/1.1\r\n", b"\x16\x03\x01\x02\n"]:
        assert talk(daemon.port, first + b"INCR a\r\n").startswith(b"-ERR Protocol error: "), first
    assert daemon.redis.incr("a") == 1


def test_inline_escapes_are_those_of_a_real_redis(door, real):
    script = rb"""ECHO "\x41\n\t\q\x4\\" """ + b"\n" + rb"""ECHO '\n\'\x41'""" + b"\n"
    assert talk(door(None).port, script) == talk(real.port, script)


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


def test_a_take_over_reads_every_database_and_names_keys_that_expire(door, real):
    daemon = door(None)
    for db, values in (0, {"id:a": 10, "id:b": 900}), (1, {"id:a": 5000, "id:b": 3}), (15, {"id:c": 7}):
        redis.Redis("127.0.0.1", real.port, db).mset(values)
    real.set("id:daily", 40, ex=600)
    assert "counters: 2" in take_over(daemon, real, "--db", "1", "--dry-run").stdout
    said = take_over(daemon, real).stderr
    assert said.count("has an expiry") == said.count("'id:daily' has an expiry") == 1
    assert [daemon.redis.incr(f"id:{key}") for key in ("a", "b", "c", "daily")] == [5001, 901, 8, 41]


def test_a_take_over_reads_every_primary_of_a_cluster(door, start_real):
    buses = free_port(), free_port()
    nodes = [start_real("--cluster-enabled", "yes", "--cluster-port", str(bus), "--cluster-config-file", f"{bus}.conf")
             for bus in buses]
    for node, slots in zip(nodes, [(0, 8191), (8192, 16383)]):
        node.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
    nodes[0].execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
    eventually(lambda: all(b"cluster_state:ok" in node.execute_command("CLUSTER", "INFO") for node in nodes))
    nodes[0].set("id:{b}", 10)
    nodes[1].set("id:{a}", 20)
    daemon = door(None)
    take_over(daemon, nodes[0])
    assert [daemon.redis.incr("id:{b}"), daemon.redis.incr("id:{a}")] == [11, 21]


def test_a_take_over_fails_while_a_writer_outruns_its_margin(door, real):
    daemon, done = door(None), threading.Event()
    real.set("id:a", 1)

    def write():
        while not done.is_set():
            real.incr("id:a")
    writer = threading.Thread(target=write)
    writer.start()
    try:
        take_over(daemon, real, "--margin", "100000000")
        command = [BUILD / "pkseed", "--endpoint", daemon.endpoint, "take-over", "redis", "--from",
                   f"127.0.0.1:{real.port}", "--match", "id:*"]
        eventually(lambda: b"still counting" in subprocess.run(command, capture_output=True).stderr)
    finally:
        done.set()
        writer.join()


def test_a_take_over_refuses_a_source_that_it_cannot_read_whole(door, real):
    daemon = door(None)
    real.set("id:a", 1)
    for address in "127.0.0.1:0", "127.0.0.1:65536", f":{real.port}":
        said = daemon.command("take-over", "redis", "--from", address, "--match", "*", status=1).stderr
        assert "HOST:PORT" in said
    assert "REDISCLI_AUTH" in take_over(daemon, real, "--user", "app", status=1).stderr
    real.execute_command("REPLICAOF", "127.0.0.1", free_port())
    assert "replica" in take_over(daemon, real, status=1).stderr
    real.execute_command("ACL", "SETUSER", "default", "-info")
    assert "--db" in take_over(daemon, real, status=1).stderr
    assert daemon.ok("seeds")["rows"] == []
    take_over(daemon, real, "--db", "0")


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
