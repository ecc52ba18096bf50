"""Runs until both the values and the faults have reached their number."""
import argparse
import sys
import tempfile
from pathlib import Path

from .checker import Verdict, check
from .faults import COMMON, FAULTS, Faults
from .site import Site


def suffer(site: Site, faults: Faults, values: int, count: int) -> None:
    site.start()
    deck = FAULTS
    while faults.done.total() < count or site.shared.total.value < values:
        for name in faults.rng.sample(deck, len(deck)):
            faults.inject(name)
        print(f"{faults.done.total()} faults, {site.shared.total.value:,} values", file=sys.stderr)
        deck = FAULTS + 3 * COMMON  # the others are slow

    site.stop_clients()
    site.use_every_counter("last")  # which shows any hole at the end of a series


def torture(values: int, faults: int, seed: int, database: str) -> tuple[Verdict, dict[str, int]]:
    with tempfile.TemporaryDirectory(prefix="pk") as folder:
        site = Site(Path(folder), database)
        try:
            injector = Faults(site, seed)
            suffer(site, injector, values, faults)
            verdict = check(site.folder.glob("client-*"), injector.restores)
            for daemon in site.daemons:
                daemon.stop()
            return verdict, dict(injector.done)
        finally:
            site.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, default=100_000_000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", choices=["mysql", "postgresql"], default="mysql")
    result, injected = torture(**vars(parser.parse_args()))
    print(f"values: {result.values.total():,} in {len(result.values)} spaces", result.values.most_common(12))
    print("through:", dict(result.doors), "moves:", result.values["moves"])
    print(f"faults: {sum(injected.values())}", injected)
    print("refusals:", dict(result.refusals))
    print(f"violations: {len(result.violations)}", *result.violations[:20], sep="\n")
    sys.exit(bool(result.violations))
