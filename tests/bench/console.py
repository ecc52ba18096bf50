"""How soon the console answers a key, in a real terminal, among many scopes."""
import statistics
import time

from rig.terminal import Terminal

from .peers import Bench
from .report import Report
from .tenants import SCOPES, platform, use_all


def answer_ms(terminal: Terminal, key: str) -> float:
    """It includes starting tmux twice, to send the key and to read the screen."""
    def selection() -> list[str]:
        return [line for line in terminal.screen().splitlines() if line.startswith(">")]
    before = selection()
    began = time.monotonic()
    terminal.press(key)
    while selection() == before:
        assert time.monotonic() < began + 10
    return (time.monotonic() - began) * 1000


def keys(bench: Bench, report: Report) -> None:
    daemon = platform(bench, None, SCOPES, ["gapless"], False)
    use_all(daemon, SCOPES, "gapless")
    terminal = Terminal.console(bench.place(), daemon.endpoint)
    try:
        for name, key in ("Tenants", "7"), ("Month end", "8"):
            terminal.press(key)
            if name == "Month end":  # it opens on last month
                terminal.shows("Nothing was issued")
                terminal.press(">")

            terminal.shows(name, "row 1 of")
            times = [answer_ms(terminal, "j") for _ in range(100)]
            report.note(f"The console's {name} screen among {SCOPES:,} scopes answered a key in"
                        f" {statistics.median(times):.0f} ms, and at worst {max(times):.0f} ms (target 100).")
    finally:
        terminal.close()
