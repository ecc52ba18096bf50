"""What a client received, a line of JSON for each reply. Values are kept as runs of numbers."""
import json
import time
from pathlib import Path
from typing import Any, Iterator

Json = dict[str, Any]


def runs_of(numbers: list[int]) -> Iterator[tuple[int, int]]:
    if numbers and numbers[-1] - numbers[0] == len(numbers) - 1 and numbers == list(
            range(numbers[0], numbers[-1] + 1)):
        yield numbers[0], numbers[-1]
    elif len(numbers) > 1:
        yield from runs_of(numbers[:len(numbers) // 2])
        yield from runs_of(numbers[len(numbers) // 2:])


class Record:
    def __init__(self, path: Path, total: Any) -> None:
        """`total` is shared between processes, and tells the run when it has had enough."""
        self.file, self.total = open(path, "w", buffering=1), total

    def write(self, **fields: Any) -> None:
        print(json.dumps({**fields, "received": time.monotonic()}), file=self.file)

    def runs(self, space: str, door: str, runs: list[tuple[int, int]], sent: float = 0, key: str = "") -> None:
        self.write(space=space, door=door, runs=runs, sent=sent, key=key)
        if not key:  # which may be a retry
            with self.total.get_lock():
                self.total.value += sum(last - first + 1 for first, last in runs)

    def reply(self, space: str, door: str, reply: Json, sent: float, key: str = "") -> None:
        if not reply["ok"]:
            self.write(space=space, error=reply["error"], retry=reply["retry"], message=reply["message"], sent=sent)
        elif "ranges" in reply:
            self.runs(space, door, [(int(each["first"]), int(each["last"])) for each in reply["ranges"]], sent)
        else:
            values = reply["ids"] if "ids" in reply else [each["to"] for each in reply["map"]]
            self.runs(space, door, list(runs_of(list(map(int, values)))), sent, key)
