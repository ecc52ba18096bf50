"""What each release stored, kept in tests/fixtures as a store, a guard.db and an export for each back end.

`python3 -m rig.releases BUILD_DIR` has the release that is built there write its own."""
import contextlib
import sqlite3
import sys
import tempfile
from pathlib import Path

from .common import ROOT
from .daemon import Daemon
from .database import ORACLE, Server
from .stores import Mysql, Sqlite, Store

FIXTURES = ROOT / "tests/fixtures"
DECOMPOSED = "Cafe\u0301"
SCOPES = ["Müller", "MÜLLER", "Café", DECOMPOSED]


def fixture(format_number: int, store: Store) -> Path:
    return FIXTURES / f"format-{format_number}" / ("sqlite" if isinstance(store, Sqlite) else "mariadb")


def load_store(folder: Path, store: Store) -> None:
    script = (folder / "store.sql").read_text()
    if ORACLE:
        script = script.replace("utf8mb4_uca1400_as_ci", "utf8mb4_0900_as_ci")
    store.sql(*script.split(";\n")[:-1])


def load_guard(folder: Path, daemon: Daemon) -> None:
    state = daemon.folder / "state"
    state.mkdir(mode=0o700)
    with contextlib.closing(sqlite3.connect(state / "guard.db")) as guard:
        guard.executescript((folder / "guard.sql").read_text())


def use_format_1(daemon: Daemon) -> None:
    daemon.ok("serial.define", type="Inv", mode="gapless", format="发票-{scope}-{yyyy}-{seq:5}")
    for key in range(5):
        daemon.one("serial", type="inv", scope="Acme", date="2025-02-25", key=str(key))
    daemon.ok("serial.void", type="inv", value="发票-Acme-2025-00002", reason="spoiled")

    daemon.ok("serial.define", type="s", mode="strict")
    daemon.ids("serial", type="s", key="k", count=3)
    daemon.one("serial", type="user")

    daemon.ok("rule.define", type="d", rule="2|2", max=[90, 99])
    daemon.one("code.claim", type="d", code="99")
    daemon.ids("code", type="d", count=4, key="k")

    daemon.ok("layout.define", layout="own", fields="time:41,node:7,sequence:9", epoch="2025-01-01")
    daemon.ids("id", layout="own", count=10000)

    # Spellings that SQLite kept apart, and that MariaDB gave one counter.
    daemon.ok("serial.define", type="Note", mode="gapless", format="{scope}/{yyyy}/{seq:2}")
    daemon.one("serial", type="note", scope="ACME", date="2025-02-25", key="acme")
    for scope in SCOPES:
        daemon.one("serial", type="note", scope=scope, date="2025-02-25", key=f"note {scope}")
    daemon.one("serial", type="note", scope="MÜLLER", date="2026-02-25", key="next year")
    for name, code in ("Отдел", "A1"), ("отдел", "B1"):
        daemon.one("code", type=name, rule="2")
        daemon.one("code.claim", type=name, rule="2", code=code)


def use_format_2(daemon: Daemon) -> None:
    daemon.ok("serial.define", type="bill", mode="gapless", format="{yyyy}-{seq:2}", unique="scope", ordered=True)
    for scope in SCOPES:
        daemon.one("serial", type="bill", scope=scope, date="2025-02-25", key=f"bill {scope}")
        daemon.one("serial", type="bill", scope=scope, date="2025-02-25", key="shared")
    daemon.ok("serial.close", type="bill", scope="MÜLLER", before="2025-03-01")

    daemon.ok("serial.define", type="old", mode="strict", format="{scope}-{yyyy}-{seq:2}")
    daemon.one("serial", type="old", scope="aCmE", date="2024-02-25")
    daemon.ok("serial.close", type="old", before="2025-01-01")
    daemon.ok("serial.prune", type="old")

    daemon.ok("serial.define", type="secret", mode="strict", format="{seq:2}", scramble=True)
    daemon.ids("serial", type="secret", count=50, key="k")

    daemon.ok("rule.define", type="tree", rule="2|2", register=True, separator=".")
    daemon.one("code", type="tree", scope="Müller", label="Sales")
    daemon.one("code", type="tree", scope="MÜLLER", parent="01", label="Export")

    daemon.one("serial", type="gone")
    daemon.ok("type.retire", type="gone", confirm="gone")


def dump_sqlite(path: Path) -> str:
    with contextlib.closing(sqlite3.connect(path)) as connection:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        return "".join(f"{line}\n" for line in [*connection.iterdump(), f"PRAGMA user_version = {version};"])


def dump_mysql(store: Mysql) -> str:
    statements = []
    with store.server.connect(store.name) as connection:
        for table in store.tables():
            statements.append(store.sql(f"SHOW CREATE TABLE {table}")[0][1])
            for row in store.sql(f"SELECT * FROM {table}"):
                cells = tuple(cell.decode() if isinstance(cell, bytes) else cell for cell in row)
                statements.append(f"INSERT INTO {table} VALUES {connection.escape(cells)}")
    return "".join(f"{statement};\n" for statement in statements)


def write_fixture(build: Path, store: Store, scratch: Path) -> None:
    daemon = Daemon(scratch, store.url, "--key-days", "36500", build=build).start()
    format_number = store.sql("SELECT value FROM pk_meta WHERE name = 'format'")[0][0]
    for use in (use_format_1, use_format_2)[:format_number]:
        use(daemon)

    folder = fixture(format_number, store)
    folder.mkdir(parents=True)
    daemon.command("export", folder / "export.jsonl")
    daemon.stop()

    store.sql("UPDATE pk_daemon SET host = 'old-host'")
    if isinstance(store, Mysql):
        (folder / "store.sql").write_text(dump_mysql(store))
    elif isinstance(store, Sqlite):
        (folder / "store.sql").write_text(dump_sqlite(store.path))
    (folder / "guard.sql").write_text(dump_sqlite(scratch / "state/guard.db"))


def main(build: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="pk") as name:
        scratch = Path(name)
        write_fixture(build, Sqlite(scratch / "store.db"), scratch / "a")

        server = Server(scratch / "db")
        try:
            write_fixture(build, Mysql(server), scratch / "b")
        finally:
            server.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
