"""Each package is built, installed outside the checkout, and runs the manual's first example."""
import re
import shutil
import subprocess
import sys

import pytest

from rig.common import ROOT


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def first_example(language, daemon):
    text = re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.S)[1]
    assert len([line for line in text.splitlines() if line.strip()]) <= 5
    return text.replace("127.0.0.1:8080", f"127.0.0.1:{daemon.port}")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["folder", "git"])
def test_python(web, folder, source):
    shutil.copytree(ROOT / "common/python", folder / "checkout/common/python")
    where = folder / "checkout/common/python"
    if source == "git":
        for words in ["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "-m", "t"]:
            run("git", "-C", folder / "checkout", *words)
        where = f"git+file://{folder}/checkout#subdirectory=common/python"

    # With the system's setuptools and wheel, so that no network is needed.
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv")
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", where, env={"PATH": "/usr/bin"})
    shutil.rmtree(folder / "checkout")

    assert run(python, "-I", "-c", first_example("python", web(None)), cwd=folder) == "000001\n"
    assert len(list(folder.glob("venv/lib/*/site-packages/pkseed/py.typed"))) == 1


@pytest.mark.slow
def test_java(web, folder):
    run("make", "-C", ROOT, "jar", f"B={folder}/build", env={"PATH": "/usr/bin:/usr/sbin"})
    (folder / "First.java").write_text(first_example("java", web(None)))

    class_path = f"{folder}/build/pkseed.jar:/usr/share/java/gson.jar"
    assert run("java", "-cp", class_path, "First.java", cwd=folder) == "000001\n"
    assert "major version: 55" in run("javap", "-v", "-cp", class_path, "pkseed.Client")  # Java 11


def test_the_packages_have_the_daemons_version(local):
    version = local.ok("ping")["version"]
    assert f'version = "{version}"' in (ROOT / "common/python/pyproject.toml").read_text()
    assert f"<version>{version}</version>" in (ROOT / "common/java/pom.xml").read_text()
