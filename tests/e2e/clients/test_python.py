"""What the Python clients do beyond the cases that every client shares."""
import asyncio
import contextlib
import datetime
import json
import pickle
import signal
import socket
import ssl
import subprocess
import sys
import textwrap
import threading
import traceback
import uuid

import pytest

import pkseed
from helpers import assert_unique, flat, in_parallel
from rig.clients import PYTHON_ENV, make_certificate
from rig.common import ROOT
from rig.daemon import pkseed as command


def connect(daemon, kind=pkseed.Client, **settings):
    return kind([daemon.url], token=daemon.token, deadline=60, **settings)


def run_program(daemon, text):
    env = {**PYTHON_ENV, "PKSEED_URLS": daemon.url, "PKSEED_TOKEN": daemon.token}
    env["PYTHONPATH"] += f":{ROOT}/docs/examples"
    return subprocess.check_output([sys.executable, "-c", textwrap.dedent(text)], env=env, text=True,
                                   timeout=120).split()


def test_the_methods_are_made_from_the_table_of_operations(folder):
    (folder / "openapi.json").write_text(command("--openapi").stdout)
    subprocess.run([sys.executable, ROOT / "common/protocol/make_clients.py", folder / "openapi.json", folder / "made"],
                   check=True)
    made = [path.relative_to(folder / "made") for path in (folder / "made").rglob("*.*")]

    stale = [path for path in made if (folder / "made" / path).read_text() != (ROOT / "common" / path).read_text()]
    assert len(made) == 6 and stale == [], "run `make reference`"


def test_each_error_has_a_class_in_both_languages():
    codes = json.loads(command("--openapi").stdout)["components"]["schemas"]["Refusal"]["properties"]["error"]["enum"]
    java = (ROOT / "common/java/src/main/java/pkseed/PkseedException.java").read_text()

    assert len(codes) == 12
    assert set(codes) <= {kind.code for kind in pkseed.Error.__subclasses__()}
    assert all(f'case "{code}":' in java and f'super("{code}"' in java for code in codes)


def test_operations_replies_and_errors(serve):
    daemon = serve()
    daemon.ok("serial.define", type="invoice", format="{yyyy}-{seq}", mode="gapless", unique="scope")
    scope, key, day = 'ac"me 发票', uuid.uuid4(), datetime.date(2025, 3, 1)

    with connect(daemon) as client:
        assert client.serial_batch("invoice", 2, scope=scope, key=key, date=day) == ["2025-1", "2025-2"]
        assert client.serial_lookup("invoice", scope=scope, key=str(key))["date"] == "2025-03-01"
        assert client.serial_audit("invoice", scope=scope, from_=day, to=day)["issued"] == 2
        assert client.decode(str(client.id_batch(2)[1]))["node"] == 1

        client.serial_void("invoice", "spoiled", scope=scope, key=key)
        with pytest.raises(pkseed.VoidNumberError) as voided:
            client.serial_batch("invoice", 2, scope=scope, key=key, date=day)
        assert pickle.loads(pickle.dumps(voided.value)).values == ["2025-1", "2025-2"]

        with pytest.raises(pkseed.BadRuleError, match="write it as 2|2"):
            client.code("dept", rule="2,2")
        with pytest.raises(pkseed.ForbiddenError):
            client.call("seed.raise", type="t", value=5)
        with pytest.raises(TypeError):
            client.serial("invoice", key=object())


@pytest.mark.parametrize("urls, settings", [
    ([], {}), ("localhost:8080", {}), ("http://a:secret@localhost", {}), ("http://localhost?token=secret", {}),
    ("http://localhost", {"token": "secret\r\nX: y"}), ("http://localhost", {"deadline": 0})])
def test_bad_settings_are_refused_at_once_and_show_no_secret(urls, settings):
    with pytest.raises(ValueError) as refused:
        pkseed.Client(urls, **settings)
    assert "secret" not in str(refused.value)


def test_https_is_verified(serve, folder):
    daemon = serve(None, *make_certificate(folder))
    trust = ssl.create_default_context(cafile=folder / "own.pem")
    client, waiting = connect(daemon, tls=trust), connect(daemon, pkseed.AsyncClient, tls=trust)
    assert [client.serial("t"), client.serial("t"), asyncio.run(waiting.serial("t"))] == ["000001", "000002", "000003"]

    with pytest.raises(pkseed.UnreachableError, match="CERTIFICATE"):
        connect(daemon).with_deadline(3).serial("t")
    with pytest.raises(pkseed.UnreachableError, match="CERTIFICATE"):
        asyncio.run(connect(daemon, pkseed.AsyncClient).with_deadline(3).serial("t"))


def test_a_change_is_not_lost_on_a_connection_that_a_restart_has_closed(serve):
    daemon = serve()
    client, waiting = connect(daemon), connect(daemon, pkseed.AsyncClient)

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        assert client.ping()["ready"] and loop.run_until_complete(waiting.ping())["ready"]
        daemon.stop()
        daemon.start()
        assert client.scope_add("a")["changed"] and loop.run_until_complete(waiting.scope_add("b"))["changed"]
        loop.run_until_complete(waiting.close())


def test_threads_share_a_client_and_a_lease(serve):
    daemon = serve()
    daemon.ok("serial.define", type="t", format="N{seq:9}x")
    client = connect(daemon)
    lease = client.lease("t", 97)

    def take(_):
        return [*(lease.value() for _ in range(500)), *(f"N{lease.number():09}x" for _ in range(500)),
                *(client.serial("t") for _ in range(20))]
    assert_unique(flat(in_parallel(8, take)))
    assert daemon.ok("stats")["totals"]["serial"]["requests"] == 160 + -(-8000 // 97)


def test_tasks_share_a_client_and_a_lease_and_a_cancelled_call_leaves_no_reply_behind(serve, sqlite):
    daemon = serve(sqlite)
    daemon.ok("serial.define", type="late", format="LATE{seq}", mode="strict")
    client = connect(daemon, pkseed.AsyncClient)
    lease = client.lease("t", 100)

    async def take():
        with sqlite.frozen(), pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(client.serial("late"), 0.2)

        async with client:
            return await asyncio.gather(*(lease.value() for _ in range(950)), *(client.serial("t") for _ in range(50)))

    for _ in range(2):  # the second loop must not use the first one's connections
        values = asyncio.run(take())
        assert_unique(values)
        assert all(value.isdigit() for value in values)

    assert int(daemon.one("serial", type="t")) == 2001


@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"])
def test_forked_children_repeat_nothing(serve, fork):
    values = run_program(serve(), f"""
        import asyncio, ctypes, os, pkseed
        settings = dict(urls=os.environ["PKSEED_URLS"], token=os.environ["PKSEED_TOKEN"], deadline=60)
        client, waiting = pkseed.Client(**settings), pkseed.AsyncClient(**settings)
        lease, awaited = client.lease("t", 1000), waiting.lease("t", 1000)

        def take():
            for _ in range(20):
                values = [lease.value(), client.serial("t"), asyncio.run(awaited.value()), client.code("c", rule="3")]
                os.write(1, " ".join([*values, ""]).encode())

        take()
        for child in range(3):
            if {fork}() == 0:
                take()
                os._exit(0)
        take()
        assert [os.wait()[1] for child in range(3)] == [0, 0, 0]
    """)
    assert len(values) == 400
    assert_unique(values)


def test_those_who_wait_for_a_refill_share_its_failure(serve):
    daemon = serve()
    lease = connect(daemon).with_deadline(2).lease("t", 9)
    awaited = connect(daemon, pkseed.AsyncClient).with_deadline(2).lease("t", 9)

    def fail(_):
        with pytest.raises(pkseed.NoReplyError) as refused:
            lease.number()
        return refused.value

    async def fail_together():
        return await asyncio.gather(*(awaited.number() for _ in range(6)), return_exceptions=True)

    daemon.signal(signal.SIGSTOP)
    assert len(set(in_parallel(6, fail))) == len(set(asyncio.run(fail_together()))) == 1

    daemon.signal(signal.SIGCONT)
    assert daemon.ok("serial", type="t") and lease.number() > 0


def test_a_resolver_that_hangs_is_given_up_and_no_traceback_has_the_token(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *words, **more: released.wait() and [])

    with pytest.raises(pkseed.UnreachableError, match="not resolved in time") as refused:
        pkseed.Client("http://localhost", token="t" * 20, deadline=0.3).serial("t")
    released.set()
    shown = traceback.TracebackException.from_exception(refused.value, capture_locals=True)
    assert "t" * 20 not in "".join(shown.format())


def database_is_down():
    raise ConnectionError


@pytest.mark.parametrize("is_async", [False, True])
def test_the_gapless_helper_voids_only_once_the_draft_is_discarded(serve, caplog, is_async):
    daemon = serve()
    daemon.ok("serial.define", type="invoice", format="I{seq}", mode="gapless", unique="scope")

    def blocking(key, discard, work):
        with connect(daemon).gapless("invoice", scope="acme", key=key, discard_draft=discard) as number:
            return work(number)

    async def awaiting(key, discard, work):
        async def discard_draft():
            return discard()
        async with connect(daemon, pkseed.AsyncClient) as client:
            async with client.gapless("invoice", scope="acme", key=key, discard_draft=discard_draft) as number:
                return work(number)
    store = (lambda *words: asyncio.run(awaiting(*words))) if is_async else blocking

    assert store("kept", lambda: True, str) == "I1"
    for key, discard in ("abandoned", lambda: True), ("stored", bool), ("unknown", database_is_down), ("vague", object):
        with pytest.raises(ValueError):
            store(key, discard, int)

    rows = daemon.ok("serial.audit", type="invoice", scope="acme")["rows"]
    assert [row["state"] for row in rows] == ["issued", "void", "issued", "issued", "issued"]
    assert "'I4' may be unused" in caplog.text and "must return True or False" in caplog.text
    with pytest.raises(pkseed.VoidNumberError):
        store("abandoned", bool, str)


def test_the_django_model(serve):
    daemon = serve()
    daemon.ok("serial.define", type="invoice", format="I{seq}", mode="gapless", unique="scope")
    printed = run_program(daemon, """
        import django, django.conf
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
        django.conf.settings.configure(DATABASES={"default": database})
        django.setup()
        from django.db import connection, transaction
        from django_model import Invoice
        with connection.schema_editor() as editor:
            editor.create_model(Invoice)

        first, second, third = (Invoice.objects.create(tenant="acme") for _ in range(3))
        with transaction.atomic():
            first.finalize()
            transaction.set_rollback(True)
        with transaction.atomic():
            second.finalize()
            transaction.set_rollback(True)

        Invoice.objects.get(pk=first.pk).finalize()
        Invoice.objects.get(pk=second.pk).abandon()
        third.abandon()
        print(*Invoice.objects.values_list("number", flat=True))
        try:
            Invoice.objects.get().abandon()
        except ValueError:
            print("kept")
    """)

    assert printed == ["I1", "kept"]
    rows = daemon.ok("serial.audit", type="invoice", scope="acme")["rows"]
    assert [row["state"] for row in rows] == ["issued", "void"]


def test_the_sqlalchemy_column(serve):
    daemon = serve()
    daemon.ok("serial.define", type="order", format="{scope}-{seq}")
    printed = run_program(daemon, """
        import sqlalchemy, sqlalchemy.orm
        from sqlalchemy_column import Base, Order
        engine = sqlalchemy.create_engine("sqlite://")
        Base.metadata.create_all(engine)
        with sqlalchemy.orm.Session(engine) as session:
            session.add_all(Order(tenant=tenant) for tenant in "aab")
            session.commit()
            print(*(f"{order.id >> 56}:{order.number}" for order in session.query(Order).order_by(Order.id)))
    """)
    assert printed == ["1:a-1", "1:a-2", "1:b-1"]
