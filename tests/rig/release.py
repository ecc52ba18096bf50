"""The last release, built from the project's history."""
import fcntl
import os
import subprocess
from pathlib import Path
from typing import Optional

from .common import ROOT

COMMIT = "c2adf09"


def build() -> Optional[Path]:
    """The folder with its programs, or None where there is no history."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], capture_output=True)
    if archive.returncode != 0:
        return None

    folder = ROOT / "build" / f"release-{COMMIT}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "Makefile").exists():
            subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        subprocess.run(["make", "-sj2", "-C", folder, "CFLAGS=-O1", "build/pkseedd", "build/pkseed"], check=True,
                       env={"PATH": os.environ["PATH"]})
    return folder / "build"
