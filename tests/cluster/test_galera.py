"""Two MariaDB servers in a Galera cluster, which both take writes."""
import contextlib
import subprocess
import tempfile
from pathlib import Path

from helpers import assert_unique, load
from rig.common import eventually, free_port
from rig.daemon import Daemon
from rig.database import Server


def shut_down(server):
    server.sql("SHUTDOWN")
    server.process.wait()


def start_in_cluster(server, port, seed=""):
    server.options = [
        "--wsrep-on=ON", "--wsrep-provider=/usr/lib/galera/libgalera_smm.so", "--binlog-format=ROW",
        f"--wsrep-cluster-address=gcomm://{seed}", f"--wsrep-node-address=127.0.0.1:{port}",
        f"--wsrep-sst-receive-address=127.0.0.1:{free_port()}",
        f"--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{port};ist.recv_addr=127.0.0.1:{free_port()}"]
    server.start()


def form_cluster(folder, first, second):
    port = free_port()
    shut_down(first)
    shut_down(second)

    # Under root, the second is filled by an rsync that runs as nobody.
    subprocess.run(["chmod", "-R", "a+rwX", folder], check=True)
    start_in_cluster(first, port)
    start_in_cluster(second, free_port(), f"127.0.0.1:{port}")
    eventually(lambda: second.sql("SHOW STATUS LIKE 'wsrep_ready'")[0][1] == "ON", 60)
    first.sql("CREATE DATABASE ids")


def test_daemons_that_write_to_two_nodes_stop_until_they_are_sent_to_one():
    with tempfile.TemporaryDirectory(prefix="pk") as name, contextlib.ExitStack() as running:
        folder = Path(name)
        first, second = Server(folder / "db1"), Server(folder / "db2")
        running.callback(first.kill)
        running.callback(second.kill)
        form_cluster(folder, first, second)

        def start_daemon(name, server):
            daemon = Daemon(folder / name, f"mysql://app@127.0.0.1:{server.port}/ids", "--deadline-ms", "300")
            running.callback(lambda: daemon.running() and daemon.kill())
            return daemon.start(ready=False)
        a = start_daemon("a", first)
        eventually(lambda: a.ask("serial.define", type="strict", mode="strict")["ok"])
        assert "Galera" in a.command("doctor").stdout

        with load(a.endpoint, "serial", type="strict") as (values, _):
            b = start_daemon("b", second)
            with load(b.endpoint, "serial", type="strict") as (others, _):
                eventually(lambda: "several_writers" in a.alerts(), 60)
                b.stop()
                start_daemon("b", first)
                eventually(lambda: len(others) > 100 and a.alerts() == [], 60)
        assert_unique(values + others)
