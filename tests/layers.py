"""layers.py BUILD: fails on an upward include, on SQL outside the store, and on a cycle between the
linked objects of different folders."""
import graphlib
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

# From the top down. A file includes only from its own layer and those below it.
LAYERS = ["daemon", "daemon/listeners", "daemon/engine", "daemon/admin", "daemon/generators", "daemon/counters",
          "daemon/requests", "daemon/runtime", "daemon/store", "daemon/store/drivers",
          "common/client", "common/protocol", "common/model", "common/model/serial", "common/model/codes",
          "common/model/printing", "common/base", "common"]
SQL = re.compile(r"\bdb_(later|query|change|value|add|begin|commit)\(")


def height(path: str) -> int:
    """The console stands beside the daemon, on `common`."""
    if path.startswith("console/"):
        return LAYERS.index("common/client")
    return LAYERS.index(max((layer for layer in LAYERS if path.startswith(layer + "/")), key=len))


def source_faults(root: Path) -> Iterator[str]:
    for file in sorted(path for top in ("common", "console", "daemon") for path in (root / top).rglob("*.[ch]")):
        name, text = str(file.relative_to(root)), file.read_text()
        for included in re.findall(r'^#include "((?:common|console|daemon)/[^"]+)"', text, re.M):
            crosses = included.startswith("console/") and not name.startswith("console/")
            if crosses or height(included) < height(name):
                yield f"{name} includes {included}, which is above it"
        if SQL.search(text) and not name.startswith("daemon/store/"):
            yield f"{name} has SQL, which belongs in daemon/store"


def link_faults(root: Path, build: Path) -> Iterator[str]:
    owners: dict[str, str] = {}
    needs: dict[str, set[str]] = {}
    for source in (path.relative_to(root) for top in ("common", "daemon") for path in (root / top).rglob("*.c")):
        symbols = subprocess.check_output(["nm", "-gP", build / source.with_suffix(".o")], text=True)
        for symbol, kind, *_ in map(str.split, symbols.splitlines()):
            if kind == "U":
                needs.setdefault(str(source.parent), set()).add(symbol)
            else:
                owners[symbol] = str(source.parent)

    uses = {folder: {owners.get(symbol, folder) for symbol in symbols} - {folder} for folder, symbols in needs.items()}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        yield "these folders' objects form a cycle: " + " <- ".join(cycle.args[1])


if __name__ == "__main__":
    sys.exit("\n".join([*source_faults(Path.cwd()), *link_faults(Path.cwd(), Path(sys.argv[1]))]) or 0)
