"""An installed package works away from the checkout, where sql/ and migrations/ are inside it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds and installs the package")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_runs_the_demo(origin, tmp_path):
    if origin == "wheel":
        run("uv", "build", "--out-dir", tmp_path, ROOT)
        [requirement] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    run("uv", "venv", "--no-project", "--python", sys.executable, tmp_path / "venv")
    run("uv", "pip", "install", "--python", tmp_path / "venv", requirement, cwd=tmp_path)
    command = tmp_path / "venv" / "bin" / "featurestore"
    environment = os.environ | {"FEATURESTORE_HOME": str(tmp_path / "home")}
    environment.pop("FEATURESTORE_URL", None)
    try:
        shown = run(command, "demo", cwd=tmp_path, env=environment)
    finally:
        run(command, "db", "stop", cwd=tmp_path, env=environment)
    assert "training.demo, version 1: 225 rows" in shown
    assert "wn_forward_*" in shown
