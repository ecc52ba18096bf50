"""What the operator is told: forecasts, groups, metrics for each type, and help."""
import datetime
import json
import re
import shlex
import subprocess
import urllib.parse
import urllib.request

import pytest

from rig.common import BUILD, ROOT, eventually, free_port
from rig.daemon import pkseed

HOUR = 3600


def ends_in(daemon):
    return daemon.ok("seeds")["rows"][0]["ends_in_seconds"]


def test_a_forecast_needs_history_and_counts_every_daemon(start, store):
    daemon, other = start(store, clock=True), start(store)
    daemon.ids("code", type="c", rule="3", count=3)
    assert ends_in(daemon) is None

    other.ids("code", type="c", rule="3", count=99)
    assert ends_in(daemon) is None
    daemon.shift_clock(10 * HOUR)
    daemon.one("code", type="c", rule="3")
    assert ends_in(daemon) == pytest.approx(89.6 * HOUR, rel=0.01)
    eventually(lambda: "counter_near_end" in daemon.alerts())
    assert "ends in about 90 hours" in daemon.command("status").stdout


@pytest.mark.parametrize("day, ends", [(1, True), (28, False)])
def test_a_counter_that_outlasts_its_period_has_no_end_and_no_alert(start, day, ends):
    daemon = start(None, clock=True)
    begin = datetime.datetime(2030, 12, day, tzinfo=datetime.timezone.utc).timestamp()
    daemon.set_clock(begin)
    daemon.ok("serial.define", type="y", format="{yyyy}{seq:3}", mode="strict")
    daemon.ids("serial", type="y", count=820)
    eventually(lambda: daemon.alerts() == ["counter_near_end"])

    daemon.set_clock(begin + 24 * HOUR)
    daemon.ids("serial", type="y", count=20)
    assert (ends_in(daemon) is not None) == ends
    eventually(lambda: ("counter_near_end" in daemon.alerts()) == ends)


def test_many_counters_of_a_type_are_one_row_that_opens(console, daemon):
    daemon.ok("serial.define", type="inv", format="{scope}-{seq:3}")
    for n in range(10, 22):
        daemon.one("serial", type="inv", scope=f"t-{n}")
        daemon.one("code", type="dept", rule="2|2", parent=str(n))
    daemon.one("serial", type="inv2")

    for listing in "seeds", "segments":
        rows = daemon.ok(listing, grouped=True)["rows"]
        assert sorted((row.get("group", row["type"]), row.get("counters")) for row in rows) == [
            ("dept-2", 12), ("inv", 12), ("inv2", None)]
        assert len(daemon.ok(listing, within="inv")["rows"]) == 12 and len(daemon.ok(listing)["rows"]) == 25

    terminal = console(daemon)
    screens = ("2", "ENDS IN", "dept-2 > 12", "2|2-15"), ("3", "LASTS", "> 12 counters", " 15 ")
    for screen, heading, group, member in screens:
        terminal.press(screen)
        assert "t-15" not in terminal.shows(group, "inv2", heading)
        terminal.press("Enter")
        assert "inv2" not in terminal.shows(member, "row 1 of 12")
        terminal.press("Escape")
        terminal.shows(group, "inv2")


def test_types_have_metrics_up_to_a_bound(web):
    daemon = web(None)
    daemon.ok("rule.define", type='a"b\\c', rule="2")
    daemon.ids("code", type='a"b\\c', count=33)
    daemon.refused("exhausted", "code", type='a"b\\c', count=99)
    daemon.one("serial", type="undefined")
    eventually(lambda: 'pkseed_type_used_ratio{type="a\\"b\\\\c"} 0.333333\n' in daemon.fetch("/metrics")[1])
    text = daemon.fetch("/metrics")[1]
    assert 'issued_total{type="a\\"b\\\\c"} 33\n' in text and 'errors_total{type="a\\"b\\\\c"} 1\n' in text
    assert "undefined" not in text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)

    daemon.ok("definitions.apply", rows=[{"op": "rule.define", "type": f"t{n}", "rule": "1"} for n in range(1005)])
    for n in range(1005):
        daemon.refused("last_level", "code", type=f"t{n}", parent="x")
    assert daemon.fetch("/metrics")[1].count("pkseed_type_errors_total{") == 1000


def test_every_query_of_the_dashboard_has_an_answer_in_prometheus(web, folder):
    daemon, port = web(None), free_port()
    daemon.ok("serial.define", type="t", mode="strict")
    (folder / "conf").write_text(json.dumps({"scrape_configs": [{
        "job_name": "pkseed", "scrape_interval": "200ms",
        "static_configs": [{"targets": [f"127.0.0.1:{daemon.port}"]}]}]}))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def answers(query):
        daemon.one("serial", type="t")
        try:
            with opener.open(f"http://127.0.0.1:{port}/api/v1/query?query={urllib.parse.quote(query)}") as reply:
                return [each for each in json.load(reply)["data"]["result"] if each["value"][1] != "NaN"]
        except OSError:
            return None
    panels = json.loads((ROOT / "docs/prometheus/dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    server = subprocess.Popen(["prometheus", f"--config.file={folder}/conf", f"--storage.tsdb.path={folder}/data",
                               f"--web.listen-address=127.0.0.1:{port}"], stderr=subprocess.DEVNULL)
    try:
        assert queries and all(eventually(lambda: answers(query), 60) for query in queries)
    finally:
        server.kill()
        server.wait()


def test_every_command_is_in_a_group_with_an_example_that_parses(folder):
    names = re.findall(r"^  ([a-z][a-z-]*)  ", pkseed("--help").stdout, re.M)
    tables = (ROOT / "common/protocol/operations.c").read_text()
    tables += (ROOT / "console/cli/command_table.c").read_text()
    assert sorted(names) == sorted({*re.findall(r'\[OP_\w+\] = \{"[a-z.]+", "([a-z-]+)"', tables),
                                    *re.findall(r'\{"([a-z-]+)", run_', tables)})
    for name in names:
        example = pkseed(name, "--help").stdout.split("Example:\n  pkseed ")[1].split(" > ")[0]
        words = [*shlex.split(example), "--endpoint", f"ipc://{folder}/none", "--timeout", "1"]
        done = subprocess.run([BUILD / "pkseed", *words], capture_output=True, text=True, cwd=folder)
        assert words[0] == name and "--help" not in done.stderr


def test_mistakes_are_named_as_they_were_typed(local):
    assert "did you mean 'segments'?" in pkseed("segmnets", status=2).stderr
    assert "did you mean" not in pkseed("frobnicate", status=2).stderr
    assert "did you mean --dry-run?" in pkseed("recover", "--dryrun", status=2).stderr
    assert "TYPE is missing" in pkseed("serial", status=2).stderr
    assert "--max-step" in local.command("define-serial", "t", "--max-step", 0, status=1).stderr
    local.ok("serial.define", type="count", format="{seq:1}")
    assert "'count'" in local.command("serial", "count", "-n", 50, status=1).stderr
