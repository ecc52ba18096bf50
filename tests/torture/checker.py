"""Reads what clients received, and nothing of pkseed's own."""
import collections
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator

Run = tuple[int, int]


@dataclass
class Verdict:
    values: "collections.Counter[str]" = field(default_factory=collections.Counter)
    refusals: "collections.Counter[str]" = field(default_factory=collections.Counter)
    violations: list[str] = field(default_factory=list)


def runs_of(numbers: list[int]) -> Iterator[Run]:
    if numbers and numbers[-1] - numbers[0] == len(numbers) - 1 and numbers == list(
            range(numbers[0], numbers[-1] + 1)):
        yield numbers[0], numbers[-1]
    elif len(numbers) > 1:
        yield from runs_of(numbers[:len(numbers) // 2])
        yield from runs_of(numbers[len(numbers) // 2:])


def check_space(space: str, runs: list[Run]) -> Iterator[str]:
    reached = 0
    for first, last in sorted(runs):
        if first <= reached:
            yield f"repeat: {space} {first}"
        if space.startswith("gapless") and first > reached + 1:
            yield f"hole: {space} {reached + 1}"
        reached = max(reached, last)


def check_order(replies: list[tuple[int, float, float]]) -> Iterator[str]:
    """No strict number may have been received before a lower one was even asked for."""
    latest_sent = 0.0
    for number, sent, received in sorted(replies):
        if received < latest_sent:
            yield f"order: strict {number}"
        latest_sent = max(latest_sent, sent)


def check(files: Iterable[Path]) -> Verdict:
    verdict, by_key = Verdict(), dict[str, list[str]]()
    strict: dict[str, list[tuple[int, float, float]]] = collections.defaultdict(list)
    runs: dict[str, list[Run]] = collections.defaultdict(list)
    for path in files:
        with open(path) as lines:
            for space, key, sent, received, text in (line.split("\t") for line in lines):
                reply = json.loads(text)
                if not reply["ok"]:
                    verdict.refusals[reply["error"]] += 1
                    if not reply["retry"]:
                        verdict.violations.append(f"refusal: {reply['message']}")
                elif key in by_key:
                    if by_key[key] != reply["ids"]:
                        verdict.violations.append(f"key: {key} got other values")
                else:
                    if key:
                        by_key[key] = reply["ids"]
                    if space.startswith("strict"):
                        strict[space].append((int(reply["ids"][0]), float(sent), float(received)))
                    verdict.values[space] += len(reply["ids"])
                    runs[space] += runs_of(list(map(int, reply["ids"])))
    for space in runs:
        verdict.violations += check_space(space, runs[space])
        verdict.violations += check_order(strict[space])
    return verdict
