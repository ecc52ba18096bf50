"""Network and mount namespaces of a test's own, inside a user namespace."""
import subprocess
from pathlib import Path
from typing import Optional

import pytest

TOOLS = ["env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin"]


class Space:
    """Lasts until it is closed. `prefix` runs a program in it."""

    def __init__(self, parent: Optional["Space"] = None) -> None:
        enter = [*parent.prefix, "unshare", "-nm"] if parent else ["unshare", "-rnm"]
        self.holder = subprocess.Popen([*enter, "sh", "-c", "echo in; exec cat"], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE)
        assert self.holder.stdout
        if not self.holder.stdout.readline():
            pytest.skip("this machine does not let the tests make namespaces")

        self.prefix: list[str] = ["nsenter", "-t", str(self.holder.pid), "-U", "-n", "-m", "--preserve-credentials"]
        self.children: list[Space] = []
        self.address = self.gateway = ""
        self.run("ip link set lo up")

    def run(self, script: str) -> None:
        subprocess.run([*self.prefix, *TOOLS, "sh", "-ec", script], check=True)

    def prepare(self, script: str) -> None:
        try:
            self.run(script)
        except subprocess.CalledProcessError:
            pytest.skip(f"this machine does not allow: {script}")

    def small_disk(self, folder: Path, megabytes: int) -> Path:
        """Returns the folder as it is reached from outside."""
        folder.mkdir(parents=True)
        self.prepare(f"mount -t tmpfs -o size={megabytes}m,mode=0700 none {folder}")
        return Path(f"/proc/{self.holder.pid}/root{folder}")

    def add_host(self) -> "Space":
        """A host on a link of its own, for which this space is the router."""
        host, n = Space(self), len(self.children)
        self.children.append(host)
        host.address, host.gateway = f"10.9.{n}.2", f"10.9.{n}.1"
        self.prepare(f"ip link add link{n} type veth peer name up0 netns {host.holder.pid};"
                     f"ip addr add {host.gateway}/24 dev link{n}; ip link set link{n} up;"
                     "echo 1 >/proc/sys/net/ipv4/ip_forward")
        host.run(f"ip addr add {host.address}/24 dev up0; ip link set up0 up; ip route add default via {host.gateway}")
        return host

    def cut(self, host: "Space", to_it: bool, from_it: bool) -> None:
        """Packets vanish without a word, by going to a hardware address that nobody has."""
        for space, neighbour, lost in ((self, f"{host.address} dev link{self.children.index(host)}", to_it),
                                       (host, f"{host.gateway} dev up0", from_it)):
            space.run(f"ip neigh replace {neighbour} lladdr 02:00:00:00:00:99" + (
                "" if lost else f"; ip neigh del {neighbour}"))

    def part_from_other_hosts(self, host: "Space") -> None:
        """This space still reaches it."""
        for other in self.children:
            if other is not host:
                self.run(f"ip rule add from {host.address} to {other.address} blackhole;"
                         f"ip rule add from {other.address} to {host.address} blackhole")

    def close(self) -> None:
        for child in self.children:
            child.close()
        self.holder.communicate()
