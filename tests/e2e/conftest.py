import contextlib
import http.client
import itertools
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from rig.common import SERVERS, STORES, free_port
from rig.daemon import Daemon
from rig.database import Server
from rig.postgres import Pooler, PostgresServer
from rig.proxy import Proxy
from rig.spaces import Space
from rig.stores import Mysql, OnServer, Postgresql, Sqlite
from rig.terminal import Terminal


def scratch():
    """Short, because socket paths end at 107 bytes."""
    path = Path(tempfile.mkdtemp(prefix="pk"))
    yield path
    shutil.rmtree(path)


folder = pytest.fixture(scratch)
session_folder = pytest.fixture(scope="session")(lambda: (yield from scratch()))


def pytest_collection_modifyitems(items):
    """The tests that take a minute start first, so that the run does not end by waiting for one."""
    items.sort(key=lambda item: not any(slow in item.name for slow in ("full_minute", "short_torture", "make_install")))


@pytest.fixture(scope="session")
def server(session_folder):
    """No test crashes this one, so it can make each test's tables without files of their own or flushes."""
    running = Server(session_folder, ["--innodb-file-per-table=0", "--innodb-flush-method=nosync",
                                      "--loose-debug-no-sync"])
    yield running
    running.kill()


@pytest.fixture
def own_server(folder):
    """For tests that stop it or change its global settings."""
    running = Server(folder / "db")
    yield running
    running.kill()


@pytest.fixture
def space():
    made = Space()
    yield made
    made.close()


@pytest.fixture
def mysql(server):
    store = Mysql(server)
    yield store
    if store.proxy:
        store.proxy.close()


@pytest.fixture
def sqlite(folder):
    return Sqlite(folder / "store.db")


@pytest.fixture(scope="session")
def postgres_server():
    with contextlib.closing(PostgresServer()) as running:
        yield running


@pytest.fixture
def own_postgres_server():
    with contextlib.closing(PostgresServer()) as running:
        yield running


@pytest.fixture
def postgresql(postgres_server):
    store = Postgresql(postgres_server)
    yield store
    if store.proxy:
        store.proxy.close()
    postgres_server.sql(f"DROP DATABASE {store.name} WITH (FORCE)")


@pytest.fixture(scope="session")
def pooler(postgres_server):
    with contextlib.closing(Pooler(postgres_server)) as running:
        yield running


@pytest.fixture
def pgbouncer(postgresql, pooler):
    postgresql.port = pooler.port
    postgresql.url = postgresql.url_at(pooler.port)
    return postgresql


@pytest.fixture(params=STORES)
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=SERVERS)
def database(request):
    """The name of a kind of server."""
    return request.param


@pytest.fixture
def remote(request, database):
    return request.getfixturevalue(database)


@pytest.fixture
def freezable(store):
    if isinstance(store, OnServer):
        store.behind_proxy()
    return store


@pytest.fixture
def make(folder):
    """Makes daemons without starting them. Each one left running must stop cleanly."""
    made, numbers = [], itertools.count()

    def make_one(store, *flags, **options):
        # A loaded machine must not fail a test, so only tests of the deadline have a short one.
        made.append(Daemon(folder / str(next(numbers)), store and store.url, "--deadline-ms", "20000", *flags,
                           **options))
        return made[-1]
    yield make_one
    try:
        for daemon in made:
            if daemon.running():
                daemon.stop()
            if daemon.process:
                assert "Sanitizer" not in daemon.log() and "runtime error" not in daemon.log()
    finally:
        for daemon in made:
            daemon.socket.close()
            if daemon.running():
                daemon.kill()


@pytest.fixture
def start(make):
    return lambda *args, **options: make(*args, **options).start()


@pytest.fixture
def daemon(start, store):
    return start(store)


@pytest.fixture
def local(start):
    """On the default store, for what does not depend on the store."""
    return start(None)


@pytest.fixture
def web(start):
    def serve(store, *flags):
        port = free_port()
        daemon = start(store, "--http", f"127.0.0.1:{port}", *flags)
        daemon.port = port

        def fetch(path, method="GET", body=None, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            assert response.headers["Cache-Control"] == "no-store"
            daemon.headers = response.headers
            return response.status, response.read().decode()
        daemon.fetch = fetch
        return daemon
    return serve


@pytest.fixture
def console(folder):
    """Its requests are late, so a test that types ahead of a reply fails on every machine, not only a busy one."""
    with contextlib.ExitStack() as opened:
        def open_one(daemon, *args, **options):
            listener = socket.create_server(f"{folder}/slow", family=socket.AF_UNIX)
            link = opened.enter_context(contextlib.closing(Proxy(f"{daemon.folder}/s", listener)))
            link.delay, link.delayed = 0.2, b'"op"'
            terminal = Terminal.console(folder, f"ipc://{folder}/slow", *args, **options)
            opened.callback(terminal.close)
            terminal.shows("[1 Issue]", "node 1")
            return terminal
        yield open_one
