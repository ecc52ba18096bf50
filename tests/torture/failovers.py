"""Fails a real primary over to a replica that is behind, again and again, under load from three daemons."""
import argparse
import collections
import contextlib
import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Iterator, Sequence

from rig.common import eventually
from rig.daemon import Client, Daemon, Json
from rig.replicas import AnyPair, make_pair

TENANTS = 50
REQUESTS: dict[str, Json] = {
    "id": {"op": "id", "count": 20},
    "cached": {"op": "serial", "type": "cached", "count": 20},
    "strict": {"op": "serial", "type": "strict", "count": 3},
    "code": {"op": "code", "type": "tree", "rule": "2|9", "parent": "01"},
    "gapless": {"op": "serial", "type": "busy"},
}


class Fleet:
    """Three daemons on a pair, each with one client that notes all it is given."""

    def __init__(self, folder: Path, pair: AnyPair, pause: float, step: int) -> None:
        self.pair, self.pause = pair, pause
        self.daemons = [Daemon(folder / f"daemon{number}", pair.store.url, "--step", str(step)) for number in range(3)]
        self.given: list[tuple[str, str]] = []
        self.keys: list[tuple[Json, str]] = []
        self.refusals: collections.Counter[tuple[str, str]] = collections.Counter()
        self.lost_keys = 0
        self.stop = threading.Event()

    def _work(self, number: int) -> None:
        client, rng = Client(self.daemons[number].endpoint), random.Random(number)
        for turn in itertools.takewhile(lambda _: not self.stop.wait(self.pause), itertools.count()):
            kind = space = rng.choice(list(REQUESTS))
            request = dict(REQUESTS[kind])
            if kind == "gapless":
                request.update(scope=f"t{rng.randrange(TENANTS)}", key=f"{number}-{turn}")
                space = request["scope"]

            reply = client.ask(**request)
            if not reply["ok"]:
                self.refusals[kind, reply["error"]] += 1
                continue

            self.given += [(space, value) for value in reply["ids"]]
            if kind == "gapless":
                self.keys.append((request, reply["ids"][0]))

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        threads = [threading.Thread(target=self._work, args=[number]) for number in range(3)]
        try:
            for daemon in self.daemons:
                daemon.start()
            self.daemons[0].ok("serial.define", type="strict", mode="strict")
            self.daemons[0].ok("serial.define", type="busy", mode="gapless", unique="scope")
            self.daemons[0].ok("serial.define", type="quiet", mode="gapless")
            eventually(lambda: all(each.ok("serials")["total"] == 3 for each in self.daemons))
            for daemon in self.daemons:  # so that each has a segment
                self.given.append(("cached", daemon.one("serial", type="cached")))
            for thread in threads:
                thread.start()
            yield
            assert all(thread.is_alive() for thread in threads)
        finally:
            self.stop.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
            for daemon in filter(Daemon.running, self.daemons):
                daemon.kill()

    def _take_quiet(self, key: str) -> None:
        """From a gapless series that is not used in the lost time, and so must need no command."""
        def attempt() -> Any:
            reply = self.daemons[1].ask("serial", type="quiet", key=key)
            assert reply["ok"] or reply["retry"], reply
            return reply.get("ids")
        values: list[str] = eventually(attempt, 60)
        self.given.append(("quiet", values[0]))

    def _enter_lost_numbers(self) -> None:
        """As an operator does from the application's own records. Until then, no key gets another number."""
        unchecked, self.keys = self.keys, []
        for request, value in unchecked:
            reply = self.daemons[2].ask(**request)
            assert reply.get("ids") == [value] or reply.get("error") == "store_rewound", (request, value, reply)
            self.lost_keys += not reply["ok"]

        for request, value in unchecked:
            self.daemons[2].ok("serial.restore", type="busy", scope=request["scope"], key=request["key"], value=value)

    def fail_over(self, name: str, behind_seconds: float) -> float:
        """Returns the seconds from the promotion to the next gapless number."""
        self._take_quiet(f"before {name}")
        self.pair.catch_up()
        if behind_seconds:
            self.pair.stop_replication()
        time.sleep(behind_seconds or 0.5)

        self.pair.fail_over()
        promoted = time.monotonic()
        self._take_quiet(f"after {name}")
        waited = time.monotonic() - promoted

        self._enter_lost_numbers()
        return waited

    def repeats(self) -> list[tuple[str, str]]:
        return [value for value, count in collections.Counter(self.given).items() if count > 1]


def run(database: str, lags: Sequence[float], synchronous: bool = False,
        pause: float = 0.01, step: int = 200) -> tuple[Fleet, list[float]]:
    """A lag of 0 kills the primary while replication runs. `step` is the size of the first segments."""
    with tempfile.TemporaryDirectory(prefix="pk") as folder:
        with contextlib.closing(make_pair(database, Path(folder), synchronous)) as pair:
            fleet, waits = Fleet(Path(folder), pair, pause, step), list[float]()
            with fleet.running():
                for turn, lag in enumerate(lags):
                    if turn > 0:
                        pair.bring_old_primary_back()
                    waits.append(fleet.fail_over(str(turn), lag))

                assert fleet.daemons[0].ok("serial.audit", type="quiet")["whole"]
            return fleet, waits


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failovers", type=int, default=100)
    parser.add_argument("--database", choices=["mysql", "postgresql"], default="mysql")
    parser.add_argument("--synchronous", action="store_true", help="on MariaDB, semi-synchronous")
    options = parser.parse_args()

    lags = [60 if turn == 50 else 5 if turn % 10 == 5 else 0.1 for turn in range(options.failovers)]
    if options.synchronous:
        lags = [0] * options.failovers

    fleet, waits = run(options.database, lags, options.synchronous)
    print(f"{len(waits)} failovers, {len(fleet.given):,} values, {len(fleet.repeats())} repeats,"
          f" {fleet.lost_keys} keys lost and entered again")
    print(f"issuing resumed after {statistics.median(waits):.1f} s, and at worst {max(waits):.1f} s")
    print("refusals:", dict(fleet.refusals))
    return not fleet.repeats()


if __name__ == "__main__":
    sys.exit(not main())
