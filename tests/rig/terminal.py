"""The console in a real terminal: a private tmux server."""
import os
import shlex
import signal
import subprocess
from pathlib import Path

from .common import BUILD, eventually


class Terminal:
    def __init__(self, folder: Path, command: str) -> None:
        self.socket = str(folder / "tmux")
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24",
                  f"sh -c {shlex.quote(command + '; echo exit=$?; stty -a; sleep 600')}",
                  ";", "set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0")
        self.resize(80, 24)

    @classmethod
    def console(cls, folder: Path, endpoint: str, flags: str = "", env: str = "") -> "Terminal":
        return cls(folder, f"{env} {BUILD}/pkseed --endpoint {endpoint} {flags}")

    def tmux(self, *words: str) -> str:
        env = {**os.environ, "LC_ALL": "C.UTF-8"}
        env.pop("NO_COLOR", None)
        return subprocess.run(["tmux", "-u", "-S", self.socket, *words], check=True, env=env,
                              capture_output=True, encoding="utf-8").stdout

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)
            if key == "Escape":  # or it would begin a sequence with the next key
                self.tmux("run-shell", "sleep 0.15")

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def resize(self, columns: int, lines: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(lines))

    def screen(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []))

    def shows(self, *texts: str, without: str = "\0") -> str:
        def look() -> str:
            screen = self.screen()
            return screen if all(text in screen for text in texts) and without not in screen else ""
        try:
            return eventually(lambda: look() and look())  # twice, since a large frame arrives in parts
        except TimeoutError:
            raise AssertionError(f"no {texts} on:\n{self.screen()}") from None

    def close(self) -> None:
        # Killed outright: a hangup in the middle of a sanitizer's check at exit leaves it spinning.
        os.killpg(int(self.tmux("display", "-p", "#{pane_pid}")), signal.SIGKILL)
        subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True)
