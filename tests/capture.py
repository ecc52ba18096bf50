"""Runs a daemon under load and saves each console screen as FOLDER/NAME.svg."""
import math
import sys
import tempfile
import threading
import time
from pathlib import Path

from rig.daemon import Client, Daemon
from rig.picture import to_svg
from rig.terminal import Terminal

SCREENS = {"issue": ["1", "s", "order", "Tab", "3", "Enter", "c", "dept", "Enter", "i", "Enter"],
           "seeds": ["2", "j"], "raise": ["+", "500", "Enter"], "segments": ["Escape", "3"],
           "rules": ["4"], "define": ["n", "region", "Tab", "2|2|2|3"],
           "tree": ["Escape", "Enter"], "monitor": ["5"], "log": ["6"], "help": ["?"],
           "tenants": ["Escape", "7"], "tenant": ["Enter", "j"], "own": ["o"], "month-end": ["Escape", "8", ">"],
           "numbers": ["Enter"], "recovery": ["Escape", "9"], "command": [":", "re"],
           "find": ["C-u", "find order-7", "Enter"]}


def prepare(daemon: Daemon) -> None:
    daemon.ok("serial.define", type="order", format="{yyyy}{MM}{dd}{seq:8}", zone="Asia/Shanghai")
    daemon.ok("serial.define", type="invoice", format="INV-{yyyy}-{seq:6}", mode="gapless", unique="scope")
    daemon.ok("serial.define", type="invoice", scope="acme", format="AC/{fy_start}/{seq:4}", fiscal_start="04-01")
    daemon.ok("serial.define", type="receipt", format="B01{seq:8}", mode="gapless", unique="scope", ranges=True)
    for first in 501, 9001:
        daemon.ok("range.add", type="receipt", scope="acme", first=first, last=first + 499, reference=f"G-{first}")
    daemon.ok("serial", type="receipt", scope="acme", key="till-1", count=212)
    daemon.ok("serial.close", type="invoice", before="2025-01-01")
    for number in range(300):
        daemon.ok("serial", type="invoice", scope=f"tenant-{number:03}", key=f"order-{number}", count=1 + number % 7)
    daemon.ok("rule.define", type="dept", rule="2|2|2")
    daemon.ok("rule.define", type="account", rule="4|2|2", start=[1001, 1, 1])
    daemon.ok("seed.raise", type="user", value=1684)
    daemon.ok("code", type="dept", count=6)
    daemon.ok("code", type="account", scope="acme", count=3)
    daemon.ok("code", type="dept", parent="01", count=12)


def load(endpoint: str, stop: threading.Event) -> None:
    client = Client(endpoint)
    for turn in range(10**9):
        if stop.wait(0.01):
            return
        wave = 1.1 + math.sin(time.monotonic() / 3)
        client.ok("id", count=int(30 * (2.3 - wave)))
        client.ok("serial", type="order", count=int(40 * wave))
        client.ok("serial", type=["user", "订单", "shipment"][turn % 3])
        if turn % 7 == 0:
            client.ok("serial", type="invoice", scope="acme", key=str(turn))
        if turn % 150 == 0:
            client.ok("code", type="account")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="pk") as scratch:
        daemon = Daemon(Path(scratch), None).start()
        prepare(daemon)
        stop = threading.Event()
        loader = threading.Thread(target=load, args=(daemon.endpoint, stop))
        loader.start()
        terminal = Terminal.console(Path(scratch), daemon.endpoint)
        try:
            time.sleep(22)
            for name, keys in SCREENS.items():
                for key in keys:
                    terminal.press(key)
                    time.sleep(0.1)
                time.sleep(0.3)
                (folder / f"{name}.svg").write_text(to_svg(terminal.screen(colours=True), 80))

            terminal.resize(200, 50)
            terminal.press("7")
            time.sleep(0.5)
            (folder / "wide.svg").write_text(to_svg(terminal.screen(colours=True), 200))
        finally:
            stop.set()
            loader.join()
            terminal.close()
            daemon.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
