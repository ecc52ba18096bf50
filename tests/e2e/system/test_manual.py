"""Runs the commands that the manual shows.

In a ```console block, a line that starts with `$ ` is a command, and the lines under it are its output. Each page has a
new store, and its blocks run in order, on 31 March 2025.

- `pkseedd FLAGS &` starts the page's daemon, and `kill %1; wait` stops it. Any other page is given one.
- Some pages start from what their reader already has, such as an old server: see `STARTS`.
- `cat FILE`, of a file that is not there, makes it.
- `...` stands for any text. Times, snowflake IDs, the user's name and the widths of columns are not compared.
- A command must succeed, unless it shows an error or `echo $?` follows it.

A ```sh block is for what cannot run here. Its `pkseed` commands are only parsed.
"""
import contextlib
import difflib
import getpass
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from datetime import datetime, timezone

import pytest

from rig.common import BUILD, ROOT, eventually, free_port
from rig.daemon import pkseed
from rig.database import Server
from rig.stores import NARROW, Sqlite
from rig.terminal import Terminal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MONTH_END = datetime(2025, 3, 31, 12, tzinfo=timezone.utc).timestamp()
YEARS_LATER = datetime(2031, 8, 9, 12, tzinfo=timezone.utc).timestamp()
READER = "anna"


@dataclass
class Example:
    command: str
    output: str


def blocks(text, language):
    found = re.findall(rf"^( *)```{language}\n(.*?)^ *```$", text, re.M | re.S)
    return [re.sub(rf"(?m)^{indent}", "", body) for indent, body in found]


def examples(text):
    for block in blocks(text, "console"):
        assert block.startswith("$ "), f"a console block starts with a command:\n{block}"
        for command, output in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            yield Example(command, output)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page.read_text(), language)]


def steady(output):
    output = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", "TIME", output)
    output = re.sub(r"(?m)^\d{17,19}$", "SNOWFLAKE", output)
    output = re.sub(rf"\b{re.escape(getpass.getuser())}\b", READER, output)
    return [" ".join(line.split()) for line in output.strip().splitlines()]


def matches(shown, printed):
    pattern = ".*".join(map(re.escape, "\n".join(steady(shown)).split("...")))
    return re.fullmatch(pattern, "\n".join(steady(printed)), re.S) is not None


class Shell:
    """A reader's terminal. The manual's ports stand for free ones."""

    def __init__(self, make, folder, now):
        self.make = make
        self.daemon = make(None, clock=True)
        self.daemon.set_clock(now)
        self.own_flags = self.daemon.flags
        self.ports = {port: str(free_port()) for port in ("8080", "6379", "6380", "5555")}
        self.database = None
        self.status = 0

        self.home = folder / "home"
        (self.home / ".local/state").mkdir(parents=True)
        (self.home / ".local/state/pkseed").symlink_to(self.daemon.folder / "state")
        (self.home / "build").symlink_to(BUILD.resolve())
        self.daemon.prefix = ["env", "-C", str(self.home)]
        self.env = {"PATH": f"{BUILD.resolve()}:{os.environ['PATH']}", "HOME": str(self.home), "LC_ALL": "C.UTF-8",
                    "PKSEED_ENDPOINT": self.daemon.endpoint}
        self.env.update({name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")})

    def run(self, example):
        command = re.sub(rf"(?:(?<=:)|(?<=-p ))({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]],
                         example.command)
        if self.database:
            command = command.replace("@db/", f"@127.0.0.1:{self.database.port}/")
        command = command.replace("\\\n", "").replace("$PWD", str(self.home))

        if starts := re.fullmatch(r"(?:build/)?pkseedd(.*) &", command):
            self.daemon.flags = [*self.own_flags, *shlex.split(starts[1])]
            self.daemon.start()
            return ""

        if command == "kill %1; wait":
            self.daemon.stop()
            return ""

        if (shows := re.fullmatch(r"cat ([\w.-]+)", command)) and not (self.home / shows[1]).exists():
            (self.home / shows[1]).write_text(example.output)

        done = subprocess.run(["bash", "-c", f"(exit {self.status}); {command}"], cwd=self.home, env=self.env,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              timeout=60)
        self.status = done.returncode
        return done.stdout


@contextlib.contextmanager
def old_redis(shell, folder):
    """The Redis on port 6379."""
    port = shell.ports["6379"]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
    seed = ["redis-cli", "-p", port, "SET", "id:order", "5000"]

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: subprocess.run(seed, capture_output=True).stdout == b"OK\n", 60)
            yield
        finally:
            server.kill()


@contextlib.contextmanager
def old_database(shell, folder):
    """The host `db`, with the tables of the Java service, Leaf and Tinyid."""
    shell.database = Server(folder / "db")
    try:
        shell.database.sql(
            "CREATE DATABASE ids CHARACTER SET utf8mb4", "USE ids", NARROW,
            "INSERT INTO pk_seed VALUES ('user', 41, 41)",
            "CREATE DATABASE leaf", "CREATE TABLE leaf.leaf_alloc (biz_tag varchar(128), max_id bigint, step int)",
            "INSERT INTO leaf.leaf_alloc VALUES ('order', 2001, 1000)",
            "CREATE DATABASE tinyid",
            "CREATE TABLE tinyid.tiny_id_info (biz_type varchar(63), max_id bigint, delta int, remainder int)",
            "INSERT INTO tinyid.tiny_id_info VALUES ('ticket', 300000, 1, 0)")
        yield
        if shell.daemon.running():
            shell.daemon.stop()
    finally:
        shell.database.kill()


@contextlib.contextmanager
def daemon_gone(shell, folder):
    """A restored store. Of its two daemons, the one that issued tickets 2 to 6 since the backup is gone."""
    store = Sqlite(folder / "store.db")
    shell.run(Example(f"pkseedd --store {store.url} &", ""))
    survivor, gone = shell.daemon, shell.make(store).start()
    survivor.ok("serial.define", type="ticket", mode="strict")
    survivor.one("serial", type="ticket")

    store.back_up()
    gone.ids("serial", type="ticket", count=5)
    gone.kill()

    beats = "SELECT SUM(beat) FROM pk_daemon"
    before = store.sql(beats)[0][0]
    eventually(lambda: store.sql(beats)[0][0] > before + 1, 60)
    store.restore()

    survivor.refused("store_rewound", "serial", type="ticket")
    store.sql("UPDATE pk_daemon SET seen_ms = seen_ms - 20000")  # as if it had been silent for a while
    yield


STARTS = {"redis.md": old_redis, "moving-in.md": old_database, "guarantees.md": daemon_gone}


def start_of(page, shell, folder):
    return STARTS[page.name](shell, folder) if page.name in STARTS else contextlib.nullcontext()


def faults_of(text, shell):
    shown = list(examples(text))
    starts_its_own = any(re.match(r"(build/)?pkseedd\b", example.command) for example in shown)
    if not starts_its_own and not shell.daemon.running():
        shell.run(Example("pkseedd --http 127.0.0.1:8080 &", ""))

    for example, following in zip(shown, [*shown[1:], None]):
        printed = shell.run(example)
        may_fail = re.search("(?m)^pkseed: ", example.output) or following and following.command == "echo $?"

        if not matches(example.output, printed):
            lines = difflib.ndiff(example.output.splitlines(), printed.splitlines())
            yield "\n".join([f"$ {example.command}", *(line for line in lines if line[0] != "?")])
        elif shell.status and not may_fail:
            yield f"$ {example.command}\nexits with {shell.status}"


def pkseed_commands(block):
    """The arguments of each, wherever it stands in a line."""
    for line in block.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True

        commands = [[]]
        for word in lexer:
            if word and not word.strip("();<>|&"):
                commands.append([word] if word[0] in "<>" else [])
            else:
                commands[-1].append(word)

        for words in commands:
            while words and re.fullmatch(r"sudo|[A-Z_]+=.*", words[0]):
                words = words[1:]
            if words and words[0] in ("pkseed", "build/pkseed"):
                yield words[1:]


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_print_what_the_page_shows(page, make, folder):
    shell = Shell(make, folder, MONTH_END)
    with start_of(page, shell, folder):
        faults = list(faults_of(page.read_text(), shell))

    assert not faults, f"{page.name} shows (-) what is not printed (+):\n\n" + "\n\n".join(faults)


def test_the_tutorial_can_be_followed_on_any_day(make, folder):
    assert list(faults_of((ROOT / "docs/tutorial.md").read_text(), Shell(make, folder, YEARS_LATER))) == []


def test_wrong_output_and_silent_failure_are_noticed(make, folder):
    page = "```console\n$ pkseed serial a\n000002\n$ pkseed serial a\n0...2\n$ false\n$ pkseed serial a\n```\n"
    assert list(faults_of(page, Shell(make, folder, MONTH_END))) == [
        "$ pkseed serial a\n- 000002\n+ 000001", "$ false\nexits with 1", "$ pkseed serial a\n+ 000003"]


@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_that_cannot_run_here_parse(page):
    for block in blocks(page.read_text(), "sh"):
        for words in pkseed_commands(block):
            pkseed("--parse", *words)


def test_commands_are_found_and_judged_without_being_run(folder):
    block = "sudo pkseed id >out; A=b pkseed serial 'x y' # pkseed no\necho pkseed $(pkseed ping)\n"
    assert list(pkseed_commands(block)) == [["id"], ["serial", "x y"], ["ping"]]

    assert "TYPE is missing" in pkseed("--parse", "serial", status=2).stderr
    assert "unknown flag" in pkseed("--parse", "id", "--scoop", status=2).stderr
    pkseed("--parse", "keygen", folder / "k")
    assert list(folder.iterdir()) == []


def test_the_reference_is_made_from_the_table_of_operations():
    is_fresh = (ROOT / "docs/reference.md").read_text() == pkseed("--reference").stdout
    assert is_fresh, "docs/reference.md is stale: run `make reference`"


def test_the_protocol_page_has_every_operations_reply():
    names = re.findall(r"(?m)^### `(.*)`$", pkseed("--reference").stdout)
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/protocol.md").read_text())
    assert len(names) > 50
    assert [name for name in names if f"`{name}`" not in " ".join(rows)] == []


def test_help_leads_with_ten_commands():
    first_screen = pkseed("--help").stdout.splitlines()[:23]
    lines = [line.split("  ")[1] for line in first_screen if line.startswith("  pkseed ")]
    assert len(lines) == 10
    assert max(map(len, first_screen[:14])) <= 80

    for line in lines:
        pkseed("--parse", *line.split()[1:])


def choices(daemon, line, end=None):
    end = line.split(" ")[-1] if end is None else end
    done = pkseed("--complete", f"pkseed --endpoint {daemon.endpoint} --timeout 30000 {line}", end)
    assert done.stderr == ""
    return sorted(done.stdout.splitlines())


def test_completion_knows_commands_flags_and_types(local):
    local.ok("serial.define", type="invoice", format="{yyyy}{seq}")
    local.ok("serial", type="invoice")
    local.ok("serial", type="in_plain")
    local.ok("rule.define", type="industry", rule="2|2")
    local.ok("serial.define", type="main", mode="strict")

    assert choices(local, "clos") == ["close", "closings"]
    assert choices(local, "serial invoice --s") == ["--scope", "--server-key"]
    assert choices(local, "serial in") == choices(local, "reconcile in") == ["in_plain", "invoice"]
    assert choices(local, "closings --type inv") == choices(local, "closings --type=inv", "inv") == ["invoice"]
    assert choices(local, "children --json ") == ["industry"]
    assert choices(local, "retire-type in") == ["in_plain", "industry", "invoice"]
    assert choices(local, "id --layout tw") == ["twitter"]
    assert choices(local, "serial invoice in") == choices(local, "serial --key in") == []

    local.ok("type.retire", type="main", confirm="main")
    assert (choices(local, "serial ma"), choices(local, "restore-type ma")) == ([], ["main"])


def test_completion_is_quiet_without_a_daemon(folder):
    for last in "serial ", "serial t --scope ", "nonsense '", "serial \\", "serial \udcff":
        done = pkseed("--complete", f"pkseed --endpoint ipc://{folder}/none {last}", "")
        assert done.stdout + done.stderr == ""


def test_bash_takes_completed_names_as_text(local, folder):
    names = ["a $(touch made) `touch made`", "b it's \"x\" !! \\ * ~;", "c:d=e", "f 发票'", 'g"']
    for name in names:
        local.ok("serial.define", type=name, mode="strict")

    (folder / "rc").write_text(f"cd {folder}; PS1='ready> '; HISTFILE=; PATH={BUILD.resolve()}:$PATH\n"
                               f". {ROOT}/daemon/packaging/completion.bash\n"
                               f"export PKSEED_ENDPOINT={local.endpoint}\n"
                               "show() { clear; printf '<%s>' \"${@:5}\"; echo; }\n")
    typed = [(quote + name[0], name) for name in names for quote in ("", "'", '"')] + [("c:", "c:d=e")]

    with contextlib.closing(Terminal(folder, f"LC_ALL=C.UTF-8 INPUTRC=/dev/null bash --rcfile {folder}/rc")) as bash:
        bash.shows("ready>")
        for turn, (start, name) in enumerate(typed):
            bash.type(f"pkseed --timeout 30000 serial {start}\t{turn}\x01show \n")
            bash.shows(f"<{name}><{turn}>\nready>")

    assert not (folder / "made").exists()


def test_completion_knows_scopes(local):
    for scope in "acme", "acorn ltd", "beta":
        local.ok("scope.add", scope=scope)

    assert choices(local, "serial invoice --scope ac") == ["acme", r"acorn\ ltd"]
    assert choices(local, "show-scope b") == ["beta"]


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {path}#{anchor}")

    assert broken == []
