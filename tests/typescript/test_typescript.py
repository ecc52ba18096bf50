"""A client that a stock generator makes from /openapi.json compiles, and issues a number. It needs npm's registry."""
import shutil
import subprocess
import tempfile
from pathlib import Path

from rig.common import ROOT, free_port
from rig.daemon import Daemon


def test_a_generated_client_compiles_and_issues_a_number():
    with tempfile.TemporaryDirectory(prefix="pk") as folder:
        project = shutil.copytree(ROOT / "docs/examples/typescript", Path(folder, "project"))
        address = f"127.0.0.1:{free_port()}"
        daemon = Daemon(Path(folder, "daemon"), None, "--http", address).start()

        def run(*words, succeeds=True):
            done = subprocess.run(words, cwd=project, capture_output=True, text=True, timeout=300)
            assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
            return done.stdout

        try:
            daemon.ok("serial.define", type="invoice", format="INV-{seq:4}", mode="gapless", unique="scope")
            run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
            run("npx", "openapi-typescript", f"http://{address}/openapi.json", "-o", "pkseed.d.ts")
            run("npx", "tsc")
            assert [run("node", "first.js", f"http://{address}") for _ in range(2)] == ["INV-0001\n"] * 2

            program = project / "first.ts"
            program.write_text(program.read_text().replace('type: "invoice"', "type: 7"))
            assert "'number' is not assignable to type 'string'" in run("npx", "tsc", succeeds=False)
        finally:
            daemon.kill()
