import pytest

DOCUMENTS = [("a", "2024-12-31"), ("a", "2025-01-31"), ("a", "2025-02-01"), ("a", "2025-01-15"), ("a", "2025-02-28"),
             ("b", "2025-02-10"), ("c", "2025-03-01")]


@pytest.fixture
def books(start, store):
    daemon = start(store, clock=True)
    daemon.ok("serial.define", type="inv", format="{yy}-{seq:3}", mode="gapless", unique="scope")
    for n, (scope, date) in enumerate(DOCUMENTS):
        daemon.one("serial", type="inv", scope=scope, date=date, key=f"order-{n}")
    return daemon
