"""Reads what clients received and when the store was restored, and nothing of pkseed's own."""
import collections
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple

# Clients aim at dates that are being closed, and at a parent that is being moved.
MAY_CONFLICT = "dated", "moving"
SHARED_SECONDS = 1  # a request shares the answer of a query that began before it


class Run(NamedTuple):
    first: int
    last: int
    sent: float
    received: float


class Restore(NamedTuple):
    began: float
    ended: float
    margin: int


@dataclass
class Verdict:
    values: "collections.Counter[str]" = field(default_factory=collections.Counter)
    doors: "collections.Counter[str]" = field(default_factory=collections.Counter)
    refusals: "collections.Counter[str]" = field(default_factory=collections.Counter)
    violations: list[str] = field(default_factory=list)


def check_repeats(space: str, runs: list[Run]) -> Iterator[str]:
    reached = 0
    for run in runs:
        if run.first <= reached:
            yield f"repeat: {space} {run.first}"
        reached = max(reached, run.last)


def check_holes(space: str, runs: list[Run], restores: list[Restore]) -> Iterator[str]:
    """Only a recovery's margin may leave one."""
    for before, run in zip([Run(0, 0, 0, 0), *runs], runs):
        skipped = sum(each.margin for each in restores if before.received < each.began < run.received)
        if run.first > before.last + 1 + skipped:
            yield f"hole: {space} {before.last + 1}"


def check_order(space: str, runs: list[Run]) -> Iterator[str]:
    """No strict number may have been received before a lower one was even asked for."""
    latest_sent = 0.0
    for run in runs:
        if run.received < latest_sent:
            yield f"order: {space} {run.first}"
        latest_sent = max(latest_sent, run.sent)


def is_excused(refusal: dict[str, Any], restores: list[Restore]) -> bool:
    if refusal["error"] == "store_rewound":
        return any(each.began < refusal["received"] and refusal["sent"] < each.ended + SHARED_SECONDS
                   for each in restores)
    return bool(refusal["retry"] or refusal["error"] == "conflict" and refusal["space"] in MAY_CONFLICT)


def replies_in(files: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in files:
        with open(path) as lines:
            yield from map(json.loads, lines)


def check(files: Iterable[Path], restores: list[Restore]) -> Verdict:
    verdict, by_key = Verdict(), dict[str, Any]()
    spaces: dict[str, list[Run]] = collections.defaultdict(list)
    for reply in replies_in(files):
        if "error" in reply:
            verdict.refusals[reply["error"]] += 1
            if not is_excused(reply, restores):
                verdict.violations.append(f"refusal: {reply['space']}: {reply['message']}")
        elif reply["key"] in by_key:
            if by_key[reply["key"]] != reply["runs"]:
                verdict.violations.append(f"key: {reply['key']} got other values")
        else:
            if reply["key"]:
                by_key[reply["key"]] = reply["runs"]
            spaces[reply["space"]] += (Run(first, last, reply["sent"], reply["received"])
                                       for first, last in reply["runs"])
            verdict.doors[reply["door"]] += sum(last - first + 1 for first, last in reply["runs"])

    for space, runs in spaces.items():
        runs.sort()
        verdict.values[space] = sum(run.last - run.first + 1 for run in runs)
        verdict.violations += check_repeats(space, runs)
        if space.startswith("gapless"):
            verdict.violations += check_holes(space, runs, restores)
        if space.startswith("strict"):
            verdict.violations += check_order(space, runs)
    return verdict
