"""layers.py BUILD: fails on an upward include, on SQL outside the store, on a write that goes round the gate,
on one database's words outside its driver, and on a cycle between linked objects."""
import graphlib
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

# From the top down. A file includes only from its own layer and those below it.
DAEMON = ["daemon", "daemon/listeners", "daemon/engine", "daemon/admin", "daemon/generators", "daemon/counters",
          "daemon/requests", "daemon/runtime", "daemon/store", "daemon/store/drivers"]
CONSOLE = ["console", "console/tui", "console/tui/screens", "console/tui/rules", "console/tui/services",
           "console/tui/widgets", "console/cli", "console/transfer", "console/bench", "console/reconcile",
           "console/commands", "console/files", "console/base"]
COMMON = ["common/client", "common/protocol", "common/model", "common/model/serial", "common/model/formats",
          "common/model/codes", "common/model/printing", "common/base", "common"]
LAYERS = DAEMON + CONSOLE + COMMON

SQL = re.compile(r"\bdb_(later|query|change|value|add|insert|begin|commit)\(")

# The statements that move a counter or record a value are all in WRITES, for PAST_THE_GATE alone to call.
WRITES = "daemon/store/gate/writes/"
PAST_THE_GATE = ("daemon/store/gate/", "daemon/store/reserve/", "daemon/store/schema/")
GUARDED_WRITE = re.compile(
    r"\b(INTO|UPDATE( IGNORE)?|DELETE FROM|TRUNCATE( TABLE)?) (%-?s|pk_(seed|mark|ledger|latest|void|claim|code)\b)"
    r'|\bdb_insert\([^;]*"pk_(seed|mark|ledger|latest|void|claim|code)"')
OTHER_WRITERS = {
    "daemon/store/schema/": "a migration, behind its fence",
    "daemon/store/high_water/": "its own file, not the store",
    "daemon/store/drivers/": "another layer's write, in one database's words",
}

# guard.db is SQLite whatever the store is.
KNOW_THEIR_DATABASE = ("daemon/store/drivers/", "daemon/store/high_water/")
ONE_DATABASES_OWN = re.compile(r"\bdb_(mysql|sqlite|postgresql)\b|\b(REPLACE INTO|(INSERT|UPDATE)( OR)? IGNORE|INSTR|"
                               r"ON CONFLICT|ON DUPLICATE|FORCE INDEX|FOUND_ROWS|ROW_COUNT|FOR UPDATE|AS SIGNED)\b")

Uses = dict[str, set[str]]


def height(path: str) -> int:
    return LAYERS.index(max((layer for layer in LAYERS if path.startswith(layer + "/")), key=len))


def sources(root: Path, pattern: str) -> list[str]:
    return sorted(str(path.relative_to(root)) for top in ("common", "console", "daemon")
                  for path in (root / top).rglob(pattern))


def joined_strings(text: str) -> str:
    return re.sub(r'"\s+"', "", text)


def source_faults(root: Path) -> Iterator[str]:
    for name in sources(root, "*.[ch]"):
        text = (root / name).read_text()
        for included in re.findall(r'^#include "((?:common|console|daemon)/[^"]+)"', text, re.M):
            crosses = included.startswith("console/") and not name.startswith("console/")
            if crosses or height(included) < height(name):
                yield f"{name} includes {included}, which is above it"

        if SQL.search(text) and not name.startswith("daemon/store/"):
            yield f"{name} has SQL, which belongs in daemon/store"

        own = ONE_DATABASES_OWN.search(joined_strings(text))
        if own and not name.startswith(KNOW_THEIR_DATABASE):
            yield f"{name} has '{own[0]}', which belongs in daemon/store/drivers"

        may_write = name.startswith((WRITES, *OTHER_WRITERS))
        write = GUARDED_WRITE.search(joined_strings(text))
        if write and SQL.search(text) and not may_write:
            yield f"{name} has '{write[0]}', which must go through daemon/store/gate"


def read_uses(root: Path, build: Path) -> Uses:
    """For each source, the others whose symbols its object needs."""
    owners: dict[tuple[str, str], str] = {}
    needs: Uses = {}
    for source in sources(root, "*.c"):
        symbols = subprocess.check_output(["nm", "-gP", (build / source).with_suffix(".o")], text=True)
        needs[source] = set()
        for symbol, kind, *_ in map(str.split, symbols.splitlines()):
            if kind == "U":
                needs[source].add(symbol)
            else:
                owners[source.split("/")[0], symbol] = source

    return {source: {owners[program, symbol] for symbol in symbols for program in (source.split("/")[0], "common")
                     if (program, symbol) in owners} for source, symbols in needs.items()}


def reached_from(start: str, uses: Uses) -> set[str]:
    reached: set[str] = set()
    waiting = [start]
    while waiting:
        new = uses[waiting.pop()] - reached
        reached |= new
        waiting += new
    return reached


def cycle_faults(uses: Uses) -> Iterator[str]:
    reach = {source: reached_from(source, uses) for source in uses}
    cycles = {frozenset(other for other in reach[source] if source in reach[other]) for source in uses}
    for cycle in cycles:
        if len(cycle) > 2:
            yield "these objects form a cycle: " + ", ".join(sorted(cycle))

    folders: Uses = {}
    for source, used in uses.items():
        folder = str(Path(source).parent)
        folders.setdefault(folder, set()).update({str(Path(other).parent) for other in used} - {folder})
    try:
        graphlib.TopologicalSorter(folders).prepare()
    except graphlib.CycleError as error:
        yield "these folders' objects form a cycle: " + " <- ".join(error.args[1])


def gate_faults(uses: Uses) -> Iterator[str]:
    for source, used in uses.items():
        for other in sorted(used):
            if other.startswith(WRITES) and not source.startswith(PAST_THE_GATE):
                yield f"{source} calls {other}, and must go through daemon/store/gate"


if __name__ == "__main__":
    linked = read_uses(Path.cwd(), Path(sys.argv[1]))
    sys.exit("\n".join([*source_faults(Path.cwd()), *gate_faults(linked), *cycle_faults(linked)]) or 0)
