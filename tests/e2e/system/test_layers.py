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


def test_lint_finds_an_upward_include_stray_sql_and_a_cycle(folder):
    layered = {"daemon/engine/e.h": "", "daemon/store/s.h": "", "daemon/store/s.c": "void low(void) {}",
               "daemon/engine/e.c": '#include "daemon/store/s.h"\nvoid high(void) { low(); }'}
    assert check(folder, layered).returncode == 0
    for name, text, cause in [("daemon/store/s.h", '#include "daemon/engine/e.h"\n', "above it"),
                              ("daemon/engine/e.h", "/* db_query(db, x) */", "has SQL"),
                              ("daemon/store/s.c", "void low(void) { high(); }", "cycle")]:
        done = check(folder, {**layered, name: text})
        assert done.returncode == 1 and cause in done.stderr
