import subprocess
import sys

from rig.common import ROOT


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        if name.endswith(".c"):
            subprocess.run(["cc", "-w", "-I.", "-c", name, "-o", name[:-1] + "o"], cwd=folder, check=True)
    return subprocess.run([sys.executable, ROOT / "tests/layers.py", "."], cwd=folder, capture_output=True, text=True)


def test_lint_finds_a_write_that_goes_round_the_gate(folder):
    gated = {"daemon/store/gate/writes/w.c": 'void put(void) { db_later(0, "UPDATE pk_seed SET value = 1"); }',
             "daemon/store/gate/g.c": "void gate(void) { put(); }", "daemon/store/records/r.c": "",
             "daemon/admin/t.c": "void task(void) { gate(); }"}
    assert check(folder, gated).returncode == 0
    for name, text in [("daemon/admin/t.c", "void task(void) { put(); }"),
                       ("daemon/store/records/r.c", 'void f(void) { db_later(0, "INSERT INTO"\n " pk_ledger"); }'),
                       ("daemon/store/records/r.c", 'void f(void) { db_change(0, "DELETE FROM %-s", 0); }'),
                       ("daemon/store/records/r.c", 'void f(void) { db_insert(0, 1,\n "pk_void"); }')]:
        assert "must go through daemon/store/gate" in check(folder, {**gated, name: text}).stderr


def test_lint_finds_a_cycle_of_three_objects_in_one_folder(folder):
    pair = {"console/a.c": "void a(void) { b(); }", "console/b.c": "void b(void) { a(); c(); }",
            "console/c.c": "void c(void) {}"}
    assert check(folder, pair).returncode == 0
    assert "cycle" in check(folder, {**pair, "console/c.c": "void c(void) { a(); }"}).stderr


def test_lint_finds_an_upward_include_stray_sql_and_a_cycle(folder):
    layered = {"daemon/engine/e.h": "", "daemon/store/s.h": "", "daemon/store/s.c": "void low(void) {}",
               "daemon/engine/e.c": '#include "daemon/store/s.h"\nvoid high(void) { low(); }'}
    assert check(folder, layered).returncode == 0
    for name, text, cause in [("daemon/store/s.h", '#include "daemon/engine/e.h"\n', "above it"),
                              ("daemon/engine/e.h", "/* db_query(db, x) */", "has SQL"),
                              ("daemon/store/s.h", '/* "REPLACE INTO t" */', "belongs in daemon/store/drivers"),
                              ("daemon/store/s.c", "void low(void) { high(); }", "cycle")]:
        done = check(folder, {**layered, name: text})
        assert done.returncode == 1 and cause in done.stderr
