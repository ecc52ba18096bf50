"""Alternates between contenders, and writes their medians as a table and a chart."""
import html
import math
import os
import statistics
from typing import Optional

from .peers import Measure

FIELDS = "requests_per_second", "values_per_second", "p50_us", "p99_us", "p999_us"


class Report:
    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self.bars: list[tuple[str, float]] = []
        self.notes: list[str] = []
        print("| Work | Server | Requests/s | IDs/s | p50 µs | p99 µs | p99.9 µs | pkseed's ratio |"
              " Target |\n|---|---|--:|--:|--:|--:|--:|--:|---|", flush=True)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def compare(self, work: str, ours: Measure, *peers: tuple[str, Measure, Optional[float]],
                name: str = "pkseed") -> None:
        """The ratio is the median of each round's own, so that a slow moment counts for both."""
        os.sync()  # so that earlier work's writes do not land in this one
        rounds = [[measure() for measure in [ours, *(peer[1] for peer in peers)]]
                  for _ in range(self.rounds)]
        for index, (server, _, target) in enumerate([(name, ours, None), *peers]):
            cells = [f"{statistics.median(each[index][field] for each in rounds):,.0f}"
                     if field in rounds[0][index] else "" for field in FIELDS]
            ratios = [each[0]["values_per_second"] / each[index]["values_per_second"] for each in rounds]
            ratio = statistics.median(ratios)
            spread = f"{ratio:.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
            verdict = f"{target:.3g}, {'met' if ratio >= target else 'missed'}" if target else ""
            row = ["" if index else work, server, *cells, spread if index else "", verdict]
            print(f"| {' | '.join(row)} |", flush=True)
            if index and name == "pkseed":
                self.bars.append((f"{work}: {server}", ratio))

    def chart(self) -> str:
        def x(ratio: float) -> float:
            return 620 + 38 * math.log2(min(max(ratio, 0.2), 100))
        height = 22 * len(self.bars) + 50
        parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="940" height="{height}" font-size="13"'
                 ' font-family="sans-serif"><rect width="100%" height="100%" fill="white"/>',
                 '<text x="10" y="20" font-weight="bold">pkseed\'s rate over the peer\'s, on a log'
                 ' scale</text>',
                 f'<rect x="{x(1)}" y="30" width="1" height="{height - 40}" fill="#888"/>']
        for index, (label, ratio) in enumerate(self.bars):
            y, colour = 36 + 22 * index, "#c0504d" if ratio < 1 else "#3a7d44"
            parts += [f'<text x="520" y="{y + 12}" text-anchor="end">{html.escape(label)}</text>',
                      f'<rect x="{min(x(1), x(ratio)):.0f}" y="{y}" height="15" fill="{colour}"'
                      f' width="{abs(x(ratio) - x(1)) + 1:.0f}"/>',
                      f'<text x="{max(x(1), x(ratio)) + 8:.0f}" y="{y + 12}">{ratio:.2f}</text>']
        return "\n".join([*parts, "</svg>\n"])
