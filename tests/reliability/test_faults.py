"""One trial of each fault in each operation. `python -m benchmarks.faults` runs many more."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the trials read /proc"),
]


@pytest.mark.parametrize(
    ("options", "trials"), [("--faults 40", 40), ("--no-mount --only 32 33 34 35 36 37 38 39", 8)]
)
def test_a_fault_leaves_the_store_as_before_or_as_after(options, trials):
    # In a process of its own, which is safe to fork.
    command = [sys.executable, "-m", "benchmarks.faults", *options.split()]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"\n{trials} trials" in result.stdout
